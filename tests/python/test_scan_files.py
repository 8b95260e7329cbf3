"""Scans and selections from files and pipes, and into files."""

import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from conftest import BIN

X = np.round(np.random.default_rng(4).standard_normal((6, 50, 7)) * 8).astype("f4")
ABOVE = "[select]\nwhere = x > 12\n"
MATCHES = np.flatnonzero(X > 12)


@pytest.fixture
def run(run):
    np.save("x.npy", X)
    return run


@pytest.mark.parametrize("ranks", [0, 4])
@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_the_carry_crosses_chunks_files_and_ranks(run, ranks, axis):
    np.save("f.npy", np.asfortranarray(X[:3]))
    config = "[input]\nchunk = 1001\n[scan]\n" + f"axis = {axis}\n" * (axis is not None)
    (report,) = run(
        config, "x.npy", "f.npy", "-o", "s.npy", "--repeat", "1", ranks=ranks
    )
    wanted = np.concatenate([X, X[:3]]).cumsum(axis)
    np.testing.assert_array_equal(np.load("s.npy"), wanted, strict=True)
    assert "values" not in report["result"]
    assert report["result"].get("total") == (wanted[-1] if axis is None else None)


@pytest.mark.parametrize("ranks", [0, 3])
@pytest.mark.parametrize("limit", [len(MATCHES) // 2, 9999])
def test_matches_keep_their_order(run, ranks, limit):
    config = f"[input]\nchunk = 1001\n{ABOVE}limit = {limit}\n"
    outputs = "-o m.npy -o m.csv -o m.safetensors".split()
    assert run(config, "x.npy", *outputs, ranks=ranks)[0]["result"] == {
        "count": len(MATCHES)
    }
    for stored in np.load("m.npy"), safetensors.numpy.load_file("m.safetensors"):
        np.testing.assert_array_equal(stored["positions"], MATCHES[:limit], strict=True)
        np.testing.assert_array_equal(stored["values"], X[X > 12][:limit], strict=True)
    table = pd.read_csv("m.csv")
    assert [*table] == ["position", "index_0", "index_1", "index_2", "value"]
    assert table.to_numpy()[:, 1:4].tolist() == np.argwhere(X > 12)[:limit].tolist()
    assert (
        run(config, "x.npy", ranks=ranks)[0]["result"]["positions"]
        == MATCHES[:limit].tolist()
    )


def test_a_pipe_of_any_length_streams_to_a_file(run):
    piped = "[input]\ntype = f32\nchunk = 1K\n"
    run(
        f"{piped}shape = -1, 7\n[scan]\naxis = 0\n",
        "-",
        "-o",
        "s.npy",
        "-o",
        "s.csv",
        stdin=X.tobytes(),
    )
    for stored in np.load("s.npy"), np.loadtxt("s.csv", delimiter=","):
        np.testing.assert_array_equal(stored, X.reshape(-1, 7).cumsum(0))
    run(f"{piped}{ABOVE}keep = positions\n", "-", "-o", "p.npy", stdin=X.tobytes())
    np.testing.assert_array_equal(np.load("p.npy"), MATCHES, strict=True)


def test_no_match_and_no_elements(run):
    np.save("none.npy", np.zeros((0, 3), "i2"))
    assert run("[scan]\n", "none.npy")[0]["result"]["values"] == []
    run("[scan]\naxis = 0\n", "none.npy", "-o", "s.npy")
    assert np.load("s.npy").shape == (0, 3)
    run("[select]\nwhere = x > 99\n", "x.npy", "-o", "m.npy", "-o", "m.csv")
    assert np.load("m.npy").shape == (0,) and pd.read_csv("m.csv").empty


def test_the_non_finite_values_of_a_checkpoint(run):
    tensors = {"a": X.copy(), "=b": np.ones(5, "f2"), "c": np.arange(3)}
    tensors["a"][2, 30, 4], tensors["=b"][3] = np.nan, -np.inf
    safetensors.numpy.save_file(tensors, "m.safetensors")
    config = (Path(__file__).parents[2] / "config/non-finite.ini").read_text()
    shown = run(
        config,
        "m.safetensors",
        "--each",
        *"-o n.csv -o n.npy -o n.safetensors".split(),
        as_json=False,
    )
    assert "nan  [2, 30, 4]" in shown and "m.safetensors:c:" not in shown
    table = pd.read_csv("n.csv").set_index("input")
    assert table.loc["m.safetensors:a", ["index_0", "index_1", "index_2"]].tolist() == [
        2,
        30,
        4,
    ]
    assert table.loc["m.safetensors:=b", ["position", "value"]].tolist() == [3, -np.inf]
    assert sorted(np.load("n.npy")[["input", "positions"]].tolist()) == [
        (b"m.safetensors:=b", 3),
        (b"m.safetensors:a", 914),
    ]
    stored = safetensors.numpy.load_file("n.safetensors")
    assert stored["=b.values"].dtype == "f2" and not len(stored["c.positions"])


def test_each_part_is_scanned_by_itself(run):
    np.save("flat.npy", X.ravel())
    Path("t.txt").write_text("1\n2\n4\n")
    reports = run(
        "[scan]\naxis = 1\n", "x.npy", "flat.npy", "--each", "-o", "s.safetensors"
    )
    assert "no axis 1" in reports[1]["warning"]
    np.testing.assert_array_equal(
        safetensors.numpy.load_file("s.safetensors")["x.npy.values"], X.cumsum(1)
    )
    run("[scan]\n", "x.npy", "flat.npy", "--each", "-o", "s.npy")
    np.testing.assert_array_equal(np.load("s.npy"), [X.cumsum()] * 2)
    run("[scan]\n", "t.txt", "--each", "-o", "s.csv")
    assert pd.read_csv("s.csv")["value"].tolist() == [1, 3, 7]


def test_narrow_reals_reach_numpy_as_f32(run):
    (X.view("u4") >> 16).astype("u2").tofile("x.bin")
    run(f"[input]\ntype = bf16\n{ABOVE}keep = values\n", "x.bin", "-o", "v.npy")
    np.testing.assert_array_equal(np.load("v.npy"), X[X > 12], strict=True)


@pytest.mark.parametrize("section", ["[scan]", "[select]\nwhere = x\nkeep = values"])
def test_json_refuses_too_many_values_and_people_see_the_first(run, section):
    config = f"[input]\ntype = u8\ngenerate = constant\nvalue = 1\ncount = {2**24 + 1}\n{section}\n"
    assert "with -o" in run(config, refused=True)
    assert f"and {2**24 - 19} more" in run(config, as_json=False)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[select]\n", "select what?"),
        ("[scan]\naxis = 0, 1\n", "one axis"),
        ("[scan]\naxis = 3\n", "no axis 3"),
        ("[scan]\nop = max\ncombine = a + b\nidentity = 0\n", "keep one"),
        ("[scan]\ncombine = a + b\nidentity = 1\n", "no identity"),
    ],
)
def test_refusals(run, config, cause):
    assert cause in run(config, "x.npy", "-o", "s.npy", refused=True)
    assert not [*Path().glob("*s.npy*")]


@pytest.mark.parametrize("name", ["s.npy", "s.csv", "s.safetensors"])
def test_a_failed_write_leaves_the_old_file(run, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    Path("job.ini").write_text("[scan]\n")
    Path(name).write_text("old")
    command = [BIN / "gpuprim-run", "job.ini", "x.npy", "--backend", "cpu", "-o", name]
    done = subprocess.run(
        command, capture_output=True, preexec_fn=limit_files, check=False
    )
    assert done.returncode == 3 and name.encode() in done.stderr
    assert {path.name for path in Path().iterdir()} == {"job.ini", "x.npy", name}
    assert Path(name).read_text() == "old"
