"""Several inputs from files and into files, which the real NumPy, safetensors and pandas write and read."""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

RNG = np.random.default_rng(2)
X, Y = RNG.standard_normal((2, 40, 70)).astype("f4")
CONFIGS = Path(__file__).parents[2] / "config"
COMPARE = (CONFIGS / "compare.ini").read_text()
EVENTS = (
    (CONFIGS / "events.ini")
    .read_text()
    .replace("events.csv", str(CONFIGS / "events.csv"))
)
TABLE = "id,price,amount\n0,1.5,2\n1,2.5,4\n1,0.25,8\n"
REVENUE = "[reduce]\nby = id\nmap = price * amount\n"


def result(reports):
    return reports[0]["result"]


def test_checkpoints_pair_by_name(run):
    ours = {"b": X, "a": Y[0], "lone": X[0], "bent": X[:2]}
    theirs = {"a": Y[0].astype("f2"), "bent": X[:3], "b": X.astype("f2"), "extra": Y}
    safetensors.numpy.save_file(ours, "ours.safetensors")
    safetensors.numpy.save_file(theirs, "theirs.safetensors")
    lines = run(COMPARE, "ours.safetensors", "y=theirs.safetensors", "--each")
    found = {line["input"].partition(":")[2]: line for line in lines}
    for name in "ab":
        x, y = ours[name].astype("f8").ravel(), theirs[name].astype("f8").ravel()
        norms = np.linalg.norm(x), np.linalg.norm(y)
        expected = {
            "worst": abs(x - y).max(),
            "error": np.linalg.norm(x - y) / norms[0],
            "cosine": x @ y / math.prod(norms),
        }
        assert found[name]["result"] == pytest.approx(expected, rel=1e-12)
    for name in ("lone", "bent"):
        assert found[name]["result"] is None and found[name]["warning"]
    assert (
        "(2, 70)" in found["bent"]["warning"] and "(3, 70)" in found["bent"]["warning"]
    )


def test_names_are_tensors_or_columns_of_the_main_input(run):
    safetensors.numpy.save_file({"w": X, "scale": Y[:, :1].copy()}, "m.safetensors")
    got = result(run("[reduce]\nmap = w * scale\naxis = 1\n", "m.safetensors"))
    assert got["sum"] == [math.fsum(row) for row in (X * Y[:, :1]).tolist()]
    np.save("x.npy", X)
    config = "[input]\ncolumn = 1\n[input.b]\ncolumn = 3\n[count]\nwhere = x > b\n"
    assert result(run(config, "x.npy"))["count"] == (X[:, 0] > X[:, 2]).sum()


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace(",", ";").replace(".", ","),
        "Sales\n\n" + TABLE.replace(",", "\t").replace("\n", "\r\n\r\n"),
        TABLE.upper(),
    ],
    ids=["plain", "semicolons", "title", "capitals"],
)
def test_a_table_is_read_once(run, text):
    """A pipe cannot be read again."""
    got = run(REVENUE, "-", "--set", "input.format=text", stdin=text.encode())
    assert result(got) == {"sum": [3, 12], "outside": 0}


def test_long_headers_are_names_and_a_row_of_units_is_pointed_at(run):
    long = "amount_in_pieces_" + "n" * 40
    Path("t.csv").write_text(TABLE.replace("amount", long))
    assert result(run(REVENUE.replace("amount", long), "t.csv"))["sum"] == [3, 12]
    Path("t.csv").write_text(TABLE.replace("\n", "\nno,EUR,kg\n", 1))
    assert "t.csv:2: " in run(REVENUE, "t.csv", refused=True)


def test_mistakes_name_what_exists(run):
    Path("t.csv").write_text(TABLE)
    message = run(REVENUE.replace("amount", "volume"), "t.csv", refused=True)
    assert all(
        word in message for word in ("job.ini:3", "volume", "id", "price", "amount")
    )
    np.save("x.npy", X)
    np.save("y.npy", Y[:, 0])
    message = run("[count]\nwhere = x > y\n", "x.npy", "y=y.npy", refused=True)
    assert all(word in message for word in ("x", "(40, 70)", "y", "(40)"))
    np.save("o.npy", [0, 9, 2801])
    assert "position 2" in run(
        "[reduce]\noffsets = o\n", "x.npy", "o=o.npy", refused=True
    )


def test_a_setting_of_the_main_input_needs_no_name(run):
    X.tofile("x.bin")
    Y.astype("f2").tofile("y.bin")
    got = run(
        "[count]\nwhere = x > y\n",
        "x.bin",
        "y=y.bin",
        "--set=input.type=f32",
        "--set=input.y.type=f16",
    )
    assert result(got)["count"] == (X > Y.astype("f2")).sum()


@pytest.mark.parametrize("ranks", [0, 3])
def test_weights_have_the_same_bits_in_any_chunks_and_ranks(run, ranks):
    weights = (Y * 2.0 ** RNG.integers(-100, 100, Y.shape)).astype("f4")
    np.save("x.npy", X)
    np.save("w.npy", weights)
    bins = np.floor(X.astype("f8") / 2 + 2)
    own = [weights[bins == bin].astype("f8") for bin in range(4)]
    config = "[histogram]\nbins = 4\nrange = -4, 4\nweights = w\nsums2 = yes\n"
    for chunk in ("1M", "1000"):
        got = result(
            run(config, "x.npy", "w=w.npy", f"--set=input.chunk={chunk}", ranks=ranks)
        )
        assert got["sums"] == [math.fsum(each) for each in own]
        assert got["sums2"] == [math.fsum(each * each) for each in own]
        assert got["counts"] == [each.size for each in own]


def test_two_dimensions_go_to_every_kind_of_file(run):
    table = pd.read_csv(CONFIGS / "events.csv", comment="#")
    bins = np.linspace(-2.5, 2.5, 11), [0, 10, 20, 40, 80, 160]
    counts = np.histogram2d(table.eta, table.pt, bins)[0]
    sums = np.histogram2d(table.eta, table.pt, bins, weights=table.weight)[0]
    got = result(run(EVENTS))
    assert (
        got["counts"] == counts.tolist() and got["outside"] == len(table) - counts.sum()
    )
    for name in ("h.npy", "h.csv", "h.safetensors", "h.svg"):
        run(EVENTS, "-o", name)
    np.testing.assert_allclose(np.load("h.npy"), sums, atol=1e-12)
    np.testing.assert_allclose(pd.read_csv("h.csv")["sum"], sums.ravel(), atol=1e-12)
    assert safetensors.numpy.load_file("h.safetensors")["edges_pt"].tolist() == bins[1]
    assert {"eta", "pt"} <= {*ElementTree.parse("h.svg").getroot().itertext()}
