"""Groups from files and into files, which the real NumPy, safetensors and pandas write and read."""

import math
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from PIL import Image


X = np.random.default_rng(1).standard_normal((4, 6, 5)).astype("f4")


@pytest.fixture
def run(run):
    np.save("x.npy", X)
    return run


def result(reports):
    return reports[0]["result"]


def test_fortran_order_gives_what_c_order_gives(run):
    ties = np.round(X)
    np.save("c.npy", ties)
    np.save("f.npy", np.asfortranarray(ties))
    for keys in (
        "axis = 1",
        "axis = 0, 2",
        "block = 4, 2",
        "axis = 1\n[input]\nshape = -1, 8",
        "axis = 2\n[input]\njoin = stack",
    ):
        config = f"[reduce]\nops = sum, argmax\n{keys}\n"
        wanted = result(run(config, "c.npy"))
        assert result(run(config, "f.npy", "--set", "input.chunk=100")) == wanted
        assert result(run(config, "f.npy", "c.npy")) == result(
            run(config, "c.npy", "c.npy")
        )
    assert (
        result(run("[reduce]\nops = argmax\naxis = 1\n", "f.npy"))["argmax"]
        == ties.argmax(1).tolist()
    )


def test_files_are_joined_or_stacked(run):
    frames = np.random.default_rng(2).integers(0, 256, (3, 4, 5, 3), "u1")
    for i, frame in enumerate(frames):
        Image.fromarray(frame).save(f"{i}.png")
    names = "0.png", "1.png", "2.png"
    stacked = run("[input]\njoin = stack\n[reduce]\naxis = 0\nops = mean\n", *names)
    assert result(stacked)["mean"] == frames.mean(0).tolist()
    assert (
        result(run("[reduce]\naxis = 1\n", *names))["sum"]
        == frames.reshape(12, 5, 3).sum(1).tolist()
    )
    counts = result(
        run("[input]\njoin = stack\n[histogram]\nbins = 256\naxis = 1, 2\n", *names)
    )["counts"]
    assert (
        counts[2][1] == np.bincount(frames[2, ..., 1].ravel(), minlength=256).tolist()
    )


def test_pipes_and_text_take_a_shape(run):
    data = np.arange(600, dtype="u2")
    config = "[input]\ntype = u16\nshape = -1, 3\nchunk = 64\n[reduce]\naxis = 0\n"
    assert (
        result(run(config, "-", stdin=data.tobytes()))["sum"]
        == data.reshape(-1, 3).sum(0).tolist()
    )
    rows = data.reshape(-1, 3).sum(1).tolist()
    for known in ("input.shape=200, 3", "input.chunk=2K"):
        assert (
            result(
                run(
                    config,
                    "-",
                    "--set",
                    "reduce.axis=1",
                    "--set",
                    known,
                    stdin=data.tobytes(),
                )
            )["sum"]
            == rows
        )
    with pytest.raises(AssertionError, match="the groups need the input's length"):
        run(config, "-", "--set", "reduce.axis=1", stdin=data.tobytes())
    with pytest.raises(AssertionError, match="599 elements do not fill the shape"):
        run(config, "-", stdin=data[1:].tobytes())
    np.savetxt("x.csv", data, header="v", comments="")
    assert result(run("[reduce]\nblock = 3\n", "x.csv"))["sum"] == rows


def test_arrays_and_tables(run):
    config = "[reduce]\naxis = 2\nwhere = x > 0.5\nops = "
    run(config + "max", "x.npy", "-o", "one.npy")
    run(
        config + "max, argmax, count",
        "x.npy",
        "-o",
        "all.npy",
        "-o",
        "all.safetensors",
        "-o",
        "all.csv",
    )
    greatest = np.where(X.max(2) > 0.5, X.max(2), np.nan)
    assert np.isnan(greatest).any()
    assert np.array_equal(np.load("one.npy"), greatest, equal_nan=True)
    for stored in (np.load("all.npy"), safetensors.numpy.load_file("all.safetensors")):
        assert np.array_equal(stored["max"], greatest, equal_nan=True)
        assert np.array_equal(
            stored["argmax"], np.where(np.isnan(greatest), -1, X.argmax(2))
        )
        assert np.array_equal(stored["count"], (X > 0.5).sum(2))
    table = pd.read_csv("all.csv", float_precision="round_trip")
    assert list(table) == ["index_0", "index_1", "max", "argmax", "count"]
    assert np.array_equal(
        table["max"], greatest[table.index_0, table.index_1], equal_nan=True
    )

    run(
        "[histogram]\nbins = 2\nrange = -9, 9\naxis = 1, 2\n",
        "x.npy",
        "-o",
        "h.npy",
        "-o",
        "h.csv",
    )
    counts = [[(frame < 0).sum(), (frame >= 0).sum()] for frame in X]
    assert np.load("h.npy").tolist() == counts
    assert pd.read_csv("h.csv").values.tolist()[3] == [1, 0, 9, counts[1][1]]


def test_a_checkpoint(run):
    tensors = {
        "h[0].weight": X[0],
        "h[0].bias": X[0, 0],
        "conv.weight": X,
        "*": X[1],
        "steps.weight": np.int64([[3, -4]]),
    }
    safetensors.numpy.save_file(tensors, "m.safetensors")
    config = "[reduce]\naxis = 1\nops = absmax\n"
    reports = run(
        config, "m.safetensors", "--each", "-o", "r.safetensors", "-o", "r.csv"
    )
    (bias,) = [report for report in reports if report["result"] is None]
    assert bias["input"].endswith("bias") and "no axis 1" in bias["warning"]
    stored = safetensors.numpy.load_file("r.safetensors")
    wanted = {
        f"{name}.absmax": abs(x).max(1).tolist()
        for name, x in tensors.items()
        if x.ndim > 1
    }
    assert {name: x.tolist() for name, x in stored.items()} == wanted
    table = pd.read_csv("r.csv")
    assert list(table) == ["input", "index_0", "index_1", "absmax", "note"]
    assert (len(table), table.note.count()) == (6 + 20 + 6 + 1 + 1, 1)

    for pattern, count in (("*.weight", 3), ("h[0].*", 2), ("h[?].bias", 1), ("*", 1)):
        assert (
            len(
                run(
                    f"[input]\ntensor = {pattern}\n[reduce]\n",
                    "m.safetensors",
                    "--each",
                )
            )
            == count
        )
    sums = {
        report["input"].partition(":")[2]: report["result"]["sum"]
        for report in run("[reduce]\n", "m.safetensors", "--each")
    }
    assert sums == {name: math.fsum(x.ravel().tolist()) for name, x in tensors.items()}


def test_plots(run):
    def texts(keys):
        run(f"[plot]\ntitle = <&>\n{keys}\n", "x.npy", "-o", "p.svg")
        return [
            each.text
            for each in ElementTree.parse("p.svg").iter(
                "{http://www.w3.org/2000/svg}text"
            )
        ]

    line = texts("[reduce]\naxis = 1, 2\nops = max, min")
    assert {"<&>", "index", "max of (4) groups", "min of (4) groups"} <= set(line)
    assert {"column", f"{X.max():.3g}"} <= set(texts("[reduce]\naxis = 2\nops = max"))
    assert "max of (4, 6, 3) groups; channel 2" in texts(
        "[reduce]\nblock = 2\nops = max"
    )
    assert "counts of (4, 6) groups, on a log scale" in texts(
        "[histogram]\nbins = 3\naxis = 2"
    )


def test_a_terminal_gets_a_short_view(run):
    np.save("big.npy", np.arange(100 * 200 * 2, dtype="i4").reshape(100, 200, 2))
    shown = run("[reduce]\naxis = 2\nops = max\n", "big.npy", as_json=False)
    assert "100 x 200 groups; least 1 at [0, 0]; greatest 39999 at [99, 199]" in shown
    assert len(shown.splitlines()) < 30
    assert "100 x 200  1 to 39999" in run(
        "[reduce]\naxis = 2\nops = max\n", "big.npy", "--each", as_json=False
    )
