"""gpuprim.run, on files."""

import math
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from samples import sample

import gpuprim

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_a_shipped_config_on_several_files(device):
    x = sample("u1")
    np.save("a.npy", x)
    found = gpuprim.run(
        CONFIGS / "histo256.ini", "a.npy", [Path("a.npy")], device=device, verify=True
    )
    np.testing.assert_array_equal(
        found.counts, 2 * np.bincount(x, minlength=256), strict=True
    )


def test_values_keep_their_digits_and_what_is_missing_is_none():
    np.save("big.npy", np.uint64([2**64 - 1, 2]))
    found = gpuprim.run("[reduce]", "big.npy", ops="sum, min, max, mean")
    assert [(each, type(each)) for each in found.values()] == [
        (2**64 + 1, int),
        (2.0**63, np.float64),
        (2, np.int64),
        (2**64 - 1, np.uint64),
    ]
    assert gpuprim.run("[reduce]", "big.npy", ops="max", where="x < 1").max is None
    edges = [2**60 + 1, 2**60 + 3]
    assert gpuprim.run("[histogram]", "big.npy", edges=edges).edges.tolist() == edges


def test_columns_named_files_and_numbers():
    Path("t.csv").write_text("price;amount\n1,5;2\n4;3\n")
    np.save("rates.npy", [10.0, 100.0])
    config = {"reduce": {}, "fields": {"total": "sum(price * amount * rate) + FEE"}}
    assert gpuprim.run(config, "t.csv", rate=Path("rates.npy"), FEE=0.5).total == 1230.5


def test_each_part_has_its_result():
    tensors = {
        "a": np.float32([[1, 2], [3, 4]]),
        "b": np.int8([[5, 6]]),
        "c": np.float32([7]),
        "d": np.float32([[8, 9]]),
    }
    safetensors.numpy.save_file(tensors, "m.safetensors")
    with pytest.warns(RuntimeWarning, match="m.safetensors:c") as caught:
        found = gpuprim.run(
            "[reduce]\naxis = 1", "m.safetensors", each=True, output="sums.npz"
        )
    assert caught[0].filename == __file__
    sums = {
        name.removeprefix("m.safetensors:"): each and each.sum.tolist()
        for name, each in found.items()
    }
    assert sums == {"a": [3, 7], "b": [11], "c": None, "d": [17]}
    assert np.load("sums.npz")["b.sum"].tolist() == [11]


def test_arrays_come_back_or_go_to_files():
    x = sample("i2", 600).reshape(20, 30)
    np.save("x.npy", x)
    assert (
        gpuprim.run("[scan]\naxis = 1", "x.npy")["values"].tolist()
        == x.cumsum(1).tolist()
    )
    gpuprim.run("[scan]", "x.npy", output=["s.npy", Path("s.csv")])
    assert np.load("s.npy").tolist() == x.cumsum().tolist()
    assert Path("s.csv").exists()


def test_configs_that_read_no_file():
    found = gpuprim.run(
        "[integrate]\nf = sin(x[0])\ndimensions = 1", upper="pi", points=1024
    )
    assert found.estimate == pytest.approx(2, abs=1e-4)
    assert gpuprim.run(
        "[reduce]", input={"generate": "sequential", "type": "i32", "count": 101}
    ).sum == math.comb(101, 2)


def test_a_failure_leaves_no_file():
    with pytest.raises(FileNotFoundError, match="gone.npy"):
        gpuprim.run("[reduce]", "gone.npy")
    Path("t.csv").write_text("1\n2\nthree\n")
    with pytest.raises(ValueError, match="t.csv:3"):
        gpuprim.run("[scan]", "t.csv", output="s.npy")
    assert [each.name for each in Path().iterdir()] == ["t.csv"]
    with pytest.raises(TypeError, match="use Plan"):
        gpuprim.run("[reduce]", np.ones(3))
