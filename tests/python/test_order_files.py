"""Quantiles and top-k from files and pipes, and into files."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

X = np.random.default_rng(3).standard_normal((6, 500)).astype("f4")
PAIR = "[reduce]\nquantiles = 0.9, 0.25\nmethod = lower\n"
TOP = "[topk]\nk = 3\n"


@pytest.fixture
def run(run):
    np.save("x.npy", X)
    return run


def pair(values, axis=None):
    return np.moveaxis(np.quantile(values, [0.9, 0.25], axis, method="lower"), 0, -1)


def best(values, axis=-1):
    return np.argsort(-values, axis)[..., :3]


@pytest.mark.parametrize("chunk", ["1K", "auto"])
@pytest.mark.parametrize("ranks", [0, 3])
def test_chunks_and_ranks_change_nothing(run, chunk, ranks):
    def result(config):
        return run(f"{config}[input]\nchunk = {chunk}\n", "x.npy", ranks=ranks)[0][
            "result"
        ]

    assert result(PAIR)["quantiles"] == pair(X).tolist()
    assert result(TOP)["positions"] == best(X.ravel()).tolist()
    for axis, rows in enumerate([X.T, X]):
        assert result(f"{PAIR}axis = {axis}\n")["quantiles"] == pair(X, axis).tolist()
        assert result(f"{TOP}axis = {axis}\n")["positions"] == best(rows).tolist()


def test_a_pipe_serves_until_it_would_have_to_be_read_twice(run):
    piped = "[input]\ntype = f32\nchunk = {}\n".format
    (report,) = run(PAIR + piped("12K"), "-", stdin=X.tobytes())
    assert report["result"]["quantiles"] == pair(X).tolist()
    message = run(PAIR + piped("1K"), "-", stdin=X.tobytes(), refused=True)
    assert "cannot be read twice" in message and "input.chunk" in message
    (report,) = run(TOP + piped("1K"), "-", stdin=X.tobytes())
    assert report["result"]["positions"] == best(X.ravel()).tolist()
    (report,) = run(PAIR + piped("1K").replace("f32", "u16"), "-", stdin=X.tobytes())
    assert report["result"]["quantiles"] == pair(X.view("u2")).tolist()


@pytest.mark.parametrize("chunk", ["256", "auto"])
def test_a_table_by_its_keys(run, chunk):
    table = pd.DataFrame({"host": np.arange(500) % 3, "ms": X[0].astype("f8")})
    table.to_csv("log.csv", index=False)
    config = f"[input]\nchunk = {chunk}\n{PAIR}map = ms\nby = host\n"
    wanted = [pair(rows).tolist() for _, rows in table.groupby("host").ms]
    assert run(config, "log.csv")[0]["result"]["quantiles"] == wanted


def test_a_long_list_of_a_short_input_is_short(run):
    (report,) = run("[topk]\nk = 2^26\n[input]\nformat = text\n", "-", stdin=b"3\n9\n")
    assert report["result"] == {"values": [9, 3], "positions": [1, 0]}


def test_what_a_group_lacks_is_null(run):
    np.save("few.npy", np.int8([[1, 5, 7], [0, 0, 0]]))
    lines = "where = x > 2\naxis = 1\n"
    assert run(PAIR + lines, "few.npy")[0]["result"] == {
        "quantiles": [[5, 5], [None, None]]
    }
    assert run(TOP + lines, "few.npy")[0]["result"]["values"] == [
        [7, 5, None],
        [None] * 3,
    ]
    assert (
        run(PAIR + "where = x > 9\n", "few.npy")[0]["result"]["quantiles"] == [None] * 2
    )


def test_quantiles_into_files(run):
    run(PAIR, "x.npy", "-o", "all.npy")
    assert np.load("all.npy").tolist() == pair(X).tolist()
    outputs = [
        part for kind in ("npy", "csv", "svg") for part in ("-o", f"rows.{kind}")
    ]
    run(PAIR + "axis = 1\nops = max\n", "x.npy", *outputs)
    assert np.load("rows.npy")["quantiles"].tolist() == pair(X, 1).tolist()
    assert np.load("rows.npy")["max"].tolist() == X.max(1).tolist()
    table = pd.read_csv("rows.csv", float_precision="round_trip")
    assert [*table] == ["index_0", "max", "quantiles_0.9", "quantiles_0.25"]
    assert table.to_numpy()[:, 2:].tolist() == pair(X, 1).tolist()
    picture = ElementTree.parse("rows.svg").getroot()
    assert "quantiles of (6) groups" in "".join(picture.itertext())
    assert {"0.9", "0.25"} <= {each.text for each in picture.iter()}
    *_, upper, lower = (
        [float(step.split("V")[1]) for step in each.get("d").split("L")]
        for each in picture.iter()
        if each.get("stroke-linejoin")
    )
    heights = np.column_stack([upper, lower]).ravel()
    assert np.corrcoef(heights, pair(X, 1).ravel())[0, 1] < -0.9999


def test_the_lists_of_each_tensor_into_files(run):
    safetensors.numpy.save_file({"a": X, "b": X[0, :2]}, "m.safetensors")
    shown = run(
        TOP,
        "m.safetensors",
        "--each",
        "-o",
        "top.csv",
        "-o",
        "top.safetensors",
        as_json=False,
    )
    wanted = [best(X.ravel()).tolist(), best(X[0, :2]).tolist()]
    assert f" {wanted[0][2]}  {[*divmod(wanted[0][2], X.shape[1])]}\n" in shown
    table = pd.read_csv("top.csv")
    assert table["rank"].tolist() == [0, 1, 2, 0, 1]
    assert table.position.tolist() == wanted[0] + wanted[1]
    assert (
        safetensors.numpy.load_file("top.safetensors")["b.positions"].tolist()
        == wanted[1]
    )
    assert "90%" in run(PAIR, "m.safetensors", "--each", as_json=False)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[reduce]\nquantiles = 50", "job.ini:2: .* write 0.5"),
        ("[reduce]\nquantiles = 99.9%", "as 0.5"),
        ("[reduce]\nquantiles = -0.1", "from 0 to 1"),
        ("[reduce]\nquantiles = " + "0.5, " * 1025, "limit is 1024"),
        ("[topk]", "k = 10"),
        ("[topk]\nk = 0", "job.ini:2"),
        ("[topk]\nk = 2\naxis = 0, 1", "one axis"),
    ],
)
def test_wrong_configs_are_refused(run, config, cause):
    assert re.search(cause, run(config, "x.npy", refused=True))
