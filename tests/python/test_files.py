"""Files that the real NumPy, safetensors, Pillow and pandas write."""

import json
import math
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from PIL import Image

ROOT = Path(__file__).parents[2]
DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]


def run(config, *arguments):
    command = [ROOT / "build/bin/gpuprim-run", ROOT / "configs" / config, "--json"]
    done = subprocess.run([*command, *arguments], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def sample(dtype, shape=(7, 9)):
    values = np.random.default_rng(1).uniform(0, 100, shape)
    return values > 50 if dtype == "?" else values.astype(dtype)


def check_statistics(report, array):
    values = array[~np.isnan(array)].tolist()
    got = report["result"]
    assert (report["n"], got["nan_count"]) == (array.size, array.size - len(values))
    assert (got["min"], got["max"]) == (min(values), max(values))
    assert got["mean"] == math.fsum(values) / len(values)


def test_numpy(tmp_path):
    arrays = [sample(dtype) for dtype in DTYPES]
    arrays += [sample(">f8"), sample(">u2"), sample("f4").T, sample("f8", ())]
    paths = [tmp_path / f"{i}.npy" for i in range(len(arrays))]
    for i, (path, array) in enumerate(zip(paths, arrays)):
        with path.open("wb") as file:
            np.lib.format.write_array(file, np.asarray(array), (1 + i % 3, 0))
    reports = run("checkpoint.ini", "--each", *paths)
    for report, array in zip(reports, arrays, strict=True):
        check_statistics(report, np.asarray(array))


def test_safetensors(tmp_path):
    tensors = {f'层."{dtype}"': sample(dtype, (3, 5)) for dtype in DTYPES}
    path = tmp_path / "model.safetensors"
    safetensors.numpy.save_file(tensors, path, {"format": "np"})
    reports = {each["input"]: each for each in run("checkpoint.ini", "--each", path)}
    assert len(reports) == len(tensors)
    for name, array in tensors.items():
        check_statistics(reports[f"{path}:{name}"], array)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA", "P", "I;16"])
def test_pillow(tmp_path, mode):
    noise = np.random.default_rng(1).integers(0, 1 << 16, (13, 11, 4), dtype="u2")
    image = Image.fromarray(noise[..., 0] if mode == "I;16" else noise.astype("u1"))
    image = image.convert("RGB").quantize(9) if mode == "P" else image.convert(mode)
    image.save(tmp_path / "a.png")
    samples = np.asarray(image.convert("RGB") if mode == "P" else image).astype(int)
    bins = 1 << 16 if mode == "I;16" else 256
    channels = samples.reshape(13 * 11, -1).T
    wanted = np.squeeze([np.bincount(each, minlength=bins) for each in channels])
    assert (
        run("images.ini", tmp_path / "a.png")[0]["result"]["counts"] == wanted.tolist()
    )


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"index": False, "na_rep": "NA"},
        {"sep": ";", "decimal": ",", "encoding": "utf-8-sig", "lineterminator": "\r\n"},
        {"sep": "\t"},
        {"decimal": ","},
        {"quoting": 1},
    ],
    ids=str,
)
def test_pandas(tmp_path, style):
    prices = np.append(sample("f8", 40) * 10.0 ** np.arange(-20, 20), [np.nan, -1.5])
    names = ['a, "b"', "two\nlines", "é; x"] * 14
    pd.DataFrame({"name": names, "price": prices}).to_csv(tmp_path / "a.csv", **style)
    (report,) = run("checkpoint.ini", tmp_path / "a.csv", "--set", "input.column=price")
    check_statistics(report, prices)


def test_an_animated_png_is_warned_of(tmp_path):
    first, second = (Image.new("L", (4, 3), shade) for shade in (1, 2))
    first.save(tmp_path / "a.png", save_all=True, append_images=[second])
    (report,) = run("stats.ini", tmp_path / "a.png")
    assert report["result"]["sum"] == 12
    assert "it is animated" in report["warning"]
