"""The examples in the README and in docs/, as they stand there."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_GPU = re.compile(r"gpuprim-tune|saxpy|\[custom\]|\[search\]|inspect(?!.*--arch)")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text())]


# make, pip and cc are for tests/package; the stand-in is slow on so much data.
COMMANDS = [
    line
    for block in blocks("sh")
    for line in block.splitlines()
    if re.search(r"gpuprim-\w+ ", line.split("#")[0]) and "standin" not in line
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has every file that an example names."""
    path = tmp_path_factory.mktemp("docs")
    shutil.copytree(ROOT / "configs", path / "config")
    shutil.copy(ROOT / "configs/saxpy.cu", path)
    shutil.copy(ROOT / "configs/count3.ini", path / "job.ini")
    (path / "build").symlink_to(ROOT / "build")
    (path / "shots").mkdir()
    values = np.linspace(1, 9, 600, dtype="f4")
    for name in ("FILE", "capture.bin", "run7.bin"):
        values.tofile(path / name)
    subprocess.run(["gzip", "-k", path / "run7.bin"], check=True)
    np.save(path / "x.npy", values)
    (path / "orders.csv").write_text(
        "# exported in May\norder,total\n#1001,10\n#1002,20\n#1003,30\n"
    )
    np.save(path / "times.npy", 1700000000000000000 + np.int64([1, 50, 150, 199]))
    safetensors.numpy.save_file({"w": values}, path / "model-1.safetensors")
    safetensors.numpy.save_file({"w": values.round()}, path / "rounded.safetensors")
    subprocess.run(["gzip", "-k", path / "orders.csv"], check=True)
    (path / "model").mkdir()
    shutil.copy(path / "model-1.safetensors", path / "model")
    np.savez_compressed(path / "arrays.npz", w=values)
    with h5py.File(path / "scan.h5", "w") as file:
        file["entry/data"] = values
    first, *rest = map(Image.fromarray, values.reshape(3, 10, 20))
    first.save(path / "stack.tif", save_all=True, append_images=rest)
    np.save(path / "rounded.npy", values.round())
    np.save(path / "ends.npy", [0, 0, 100, 600])
    (path / "sales.csv").write_text("shop,price,amount\n1,2.5,4\n0,3,1\n1,1,2\n")
    (path / "requests.csv").write_text(
        "time,endpoint,region,latency\n2026-03-01 14:05,/a,eu,100\n"
        "2026-03-01 14:30,/a,eu,200\n2026-03-01 15:00,/b,us,7\n"
    )
    for name in ("a.png", "shots/a.png"):
        Image.new("RGB", (4, 3)).save(path / name)
    return path


# What the output of an example must show, by what its text holds. The files have 600 values from 1
# to 9 in 2,400 bytes, and the images 12 black pixels.
FACTS = {
    r"histo256.ini FILE --verify": r"(?s)of 2400 u8 .*input +FILE\n.*equal to the CPU reference",
    r"compare.ini": r"\nw +f32 +600 +0\.499\d* +0\.05\d* +0\.998",
    r"(?s)\[fields\].*cosine": r"worst +0\.499\d*\ncosine +0\.998",
    r"by = shop": r"(?s)shop +sum +count\n0 +3 +1\n1 +12 +2",
    r"offsets=ends": r"mean +3 groups; least 1\.661\d* at \[1\]",
    r"events\.(ini|csv)": r"(?s)eta +10 bins from -2.5 to 2.5.*pt +5 bins",
    r"stats.ini x.npy --": r"(?s)reduce of 600 f32 .*mean +5\.0.*equal to the CPU reference",
    r"checkpoint.ini": r"\nw +f32 +600 +5 +2\.313\d* +1 +9 +0\n",
    r"audit model": r"(?s)w +0 +f32 +600 +5 .*finite holds",
    r"wild = ": r"(?s)wild +0\n.*finite holds",
    r"--list model": r":w +f32 +\[600\]",
    r"histogram model": r"(?s)of 600 f32.*above +0\n",
    r"--print max": r"\A9\.0\n\Z",
    r"p99 = ": r"/a +199\n",
    r"by=endpoint": r"/a +2 +100 +125 +150 ",
    r"every=1h": r"(?s)T14:00:00Z +2 +100 .*T15:00:00Z +1 +7 ",
    r"inspect.*normalise": r"kernel +normalise.* for sm_90",
    r"block-scales.ini": r"\bw +f32 +600 +5 +2\.696\d* to 9\n",
    r"clipping.ini": r"(?s)50% +99% +99.9% +100%\n\S*w +f32 +600 +5 +8\.92 +8\.992 +9\n",
    r"outliers.ini": r"\n +0 +9\.0 +599\n",
    r"quantiles = 0.25": r"median +5\.0\nquantiles +0\.25 +2\.99999\d*\n +0\.75 +7\.00000",
    r"non-finite.ini": r"count\n\S*w +f32 +600 +600 +0\n",
    r"cumsum.ini": r"(?s)total +3000\.0\n.*\n +1 +2\.0133",
    r"\[scan\]": r"total +4\.9933",
    r"scan.h5": r"(?s)of 600 f32 .*mean +5\.0",
    r"pixels.ini stack": r"mean +10 x 20 groups; least 3\.671",
    r"pixels.ini shots": r"mean +3 x 4 x 3 groups; least 0 ",
    r"axis = 1": r"(?s)mean +6 groups; least 1\.661\d* at \[0\].*argmax +6 groups; least 99 ",
    r"images.ini": r"(?s)36 u8.*channel 2\n[^\n]*\n +0 +16 +12 ",
    r"capture.ini run7": r"(?s)of 944 i16 .*input +run7.bin\n",
    r"capture.ini - ": r"(?s)of 1200 i16 .*input +stdin\n",
    r"sobol.ini": r"points +1048576\ndimensions +8\n",
    r"inspect.*--ptx": r"\.entry histogram\(",
    r"inspect.*sm_89": r"#define SLOW_F64 1\n",
    r"inspect.*sm_80": r"(?s)count for sm_80.*count for sm_90",
    r"NVRTC=none": r"count +8[34]\d{4}\n",
    r"--watch": r"custom of \d+ f32 on ",
    r"\[custom\]": r"(?s)custom of \d+ f32 on .*kernel +saxpy",
    r"gpuprim-tune|\[search\]": r"(?s)tuning on .*tried +[1-9]",
    r"file = capture.bin": r"(?s)of 2400 u8 .*input +capture.bin\n",
    r"(?s)\A(?!.*(sales|requests)).*\[reduce\]": r"(?s)reduce of 600 f32.*input +x.npy.*\d",
    r"(?s)\[integrate\](?!.*lookback)": r"estimate +-0\.13634\d+\n",
    r"lookback": r"(?s)lookback +13\.[89]\d.*barrier +3\.6\d",
    r"orders.csv": r"sum +60\.0\n",
    r"edges = 17": r"1700000000000000100 1700000000000000200 +2 ",
}
STARTS = {".svg": b"<svg ", ".csv": b"low,high,count\n", ".npy": b"\x93NUMPY"}


def run_example(command, folder, example):
    facts = [fact for key, fact in FACTS.items() if re.search(key, example)]
    assert facts, "FACTS says nothing of this example"
    if NEEDS_GPU.search(example) and not os.environ.get("GPUPRIM_TEST_BIG"):
        pytest.skip("it needs a GPU")
    outputs = [folder / name for name in re.findall(r" -o (\S+)", command)]
    for output in outputs:
        output.unlink(missing_ok=True)
    with subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": f"{ROOT}/build/bin:{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        if "--watch" in command:
            out = process.stdout.readline()
            os.killpg(process.pid, signal.SIGTERM)
        else:
            out, err = process.communicate()
            assert (process.returncode, "warning" in err) == (0, False), err
    for fact in facts:
        assert re.search(fact, out), out
    for output in outputs:
        if output.suffix == ".safetensors":
            assert safetensors.numpy.load_file(output)["w.absmax"][-1] == 9
        else:
            assert output.read_bytes().startswith(STARTS[output.suffix])


@pytest.mark.parametrize("command", COMMANDS)
def test_command(command, folder):
    quick = command.replace("gpuprim-tune ", "gpuprim-tune --budget 12 ")
    run_example(quick, folder, command)


@pytest.mark.parametrize("text", blocks("ini"), ids=lambda text: text.split()[0])
def test_config(text, folder):
    is_search = text.startswith("[search]")
    saxpy = (ROOT / "configs/saxpy.ini").read_text().split("[search]")[0]
    (folder / "a.ini").write_text(saxpy + text if is_search else text)
    command = "gpuprim-tune a.ini --budget 12" if is_search else "gpuprim-run a.ini"
    needs_file = (
        "[reduce]" in text or "[scan]" in text
    ) and "[input]\nfile" not in text
    run_example(command + " x.npy" * needs_file, folder, text)


def test_python(torch_on_gpu, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    exec("".join(blocks("python")), names)
    assert names["counts"].sum() > 0.999 * names["x"].numel()
    assert (names["scales"].shape, names["norms"].shape) == ((128, 128), (3,))
    assert names["outliers"] == (names["x"].abs() > 4.99).sum()
    assert names["worst"] == (names["x"] - names["rounded"]).abs().max()
    assert names["by_key"].sum().item() == pytest.approx(names["total"].item())
    assert names["largest"][0] == names["x"].abs().max()
    assert names["high"].item() == pytest.approx(3.09, abs=0.01)
    assert names["running"][:, -1].tolist() == pytest.approx(names["row_sums"].tolist())
    assert names["values"].max() == names["peaks"][-1]
    assert float(names["moments"].result().mean) == pytest.approx(
        names["batch"].mean().item(), abs=1e-6
    )
    assert (names["y"] == names["batch"] / 2).all()
    assert names["area"] == pytest.approx(8, rel=1e-4)


def test_the_c_excerpt_is_from_the_example_that_is_built():
    program = re.sub(r"\s", "", (ROOT / "docs/examples/histogram.c").read_text())
    excerpt, *_ = blocks("c")
    calls = re.findall(r"gpuprim_\w+\(.*\)", excerpt)
    assert calls
    assert [call for call in calls if call.replace(" ", "") not in program] == []


def test_the_other_c_excerpts_compile():
    names = "gpuprim_plan *plan, void *stream, float *values, float *matrix, uint64_t count, void *outliers, void *sums, void *keys, void *positions"
    _, *excerpts = blocks("c")
    source = f'#include "host/gpuprim.h"\nvoid use({names}) {{\n{"".join(excerpts)}}}\n'
    command = ["cc", "-fsyntax-only", "-Wall", "-Werror", f"-I{ROOT}", "-xc", "-"]
    assert excerpts
    subprocess.run(command, input=source, text=True, check=True)


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", each.lower()) for each in headings]
                assert anchor in [each.replace(" ", "-") for each in slugs], anchor
