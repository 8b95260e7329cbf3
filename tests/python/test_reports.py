"""What the command line shows, to people and to scripts."""

import json
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import BIN
from safetensors.numpy import save_file

import gpuprim

SUM = "[reduce]\n"


def command(*arguments, status=0, program=(BIN / "gpuprim-run",)):
    done = subprocess.run(
        [*program, *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stderr
    return done.stdout if status in (0, 4) else done.stderr


@pytest.fixture
def model(run):
    rng = np.random.default_rng(2)
    tensors = {
        f"model.layers.{layer}.post_attention_layernorm.{name}": rng.standard_normal(
            (4, 50), "f4"
        )
        for layer in range(136)
        for name in ("weight", "bias")
    }
    tensors["model.layers.10.post_attention_layernorm.bias"][3, 7] = np.inf
    save_file(tensors, "m.safetensors")
    return tensors


def test_an_audit_is_one_command(model):
    lines = command("audit", "m.safetensors", "--each", status=4).splitlines()
    assert max(map(len, lines)) <= 100
    assert sum("m.safetensors" in line for line in lines) == 1
    layers = [int(line.split(".")[2]) for line in lines if line.startswith("model")]
    assert layers[:272] == sorted([*range(136)] * 2)
    assert lines[-3:] == [
        "check      finite FAILS in 1 of 272 parts",
        "total      n 54400, nan_count 0, inf_count 1, wild 0",
        "worst      model.layers.10.post_attention_layernorm.bias (inf_count 1)",
    ]


def test_a_name_is_an_input_and_a_position_has_indices(model):
    name = "model.layers.10.post_attention_layernorm.bias"
    assert re.search(
        r"argmax +157  \[3, 7\]\n", command("stats", f"m.safetensors:{name}")
    )
    other = name.replace("10", "11")
    worst = command(
        "compare",
        f"m.safetensors:{other}",
        f"y=m.safetensors:{name}",
        "--print",
        "worst",
    )
    assert worst == "inf\n"
    assert f"did you mean '{name}'" in command(
        "stats", f"m.safetensors:{name}s", status=2
    )
    np.save("m.safetensors:w.npy", [5])
    assert command("stats.ini", "m.safetensors:w.npy", "--print", "sum") == "5\n"


def test_the_picture_of_a_model_fits_a_page(model):
    command("histogram", "m.safetensors", "--each", "-o", "m.svg")
    page = ElementTree.parse("m.svg").getroot()
    assert int(page.get("height")) < 1.5 * int(page.get("width")) <= 2100
    assert model.keys() <= {each.text for each in page.iter()}


def test_parts_are_sorted_with_nan_first(run):
    values = {"a": 1, "b": np.nan, "c": -np.inf, "d": 7, "e": 7}
    save_file(
        {name: np.float32([each]) for name, each in values.items()}, "m.safetensors"
    )
    order = [
        each["input"][-1]
        for each in run(SUM, "m.safetensors", "--each", "--sort", "sum")
    ]
    assert order == [*"bdeac"]
    assert (
        command(
            "stats", "m.safetensors", "--each", "--sort=max", "--top=2", "--print=max"
        )
        == "7.0\n7.0\n"
    )
    assert "use one of n, sum" in run(
        SUM, "m.safetensors", "--each", "--sort=most", refused=True
    )


def test_groups_are_sorted_in_a_terminal(run):
    np.save("x.npy", np.arange(1000)[:, None] * 37 % 1000)
    shown = run(SUM + "axis = 1\n", "x.npy", "--sort=sum", "--top=2", as_json=False)
    assert "group  sum\n[27]   999\n[54]   998\n... and 998 more groups" in shown


def test_positions_in_tables_are_lines(run):
    rows = [
        "# made today",
        "note,v",
        *["a,1"] * 50000,
        '"two\nlines",2',
        "",
        "b,9",
        "c,-3",
    ]
    Path("a.csv").write_text("\n".join(rows))
    Path("b.csv").write_text("note,v\nd,20\n")
    shown = run("[topk]\nk = 3\n", "a.csv", "b.csv", as_json=False)
    assert re.findall(r"(\d+)  (\S+), line (\d+)", shown) == [
        ("50003", "b.csv", "2"),
        ("50001", "a.csv", "50006"),
        ("50000", "a.csv", "50003"),
    ]
    assert re.search(r"argmin +50002  line 50007\n", command("stats", "a.csv"))
    assert re.search(
        r"50001 +9.0  line 50006\n",
        run("[select]\nwhere = x > 5\n", "a.csv", as_json=False),
    )


def test_columns_are_listed_and_run_one_by_one(run, model):
    Path("t.csv").write_text("when,who,b,a\n2026-01-01,x,1,10\n2026-01-02,y,2,20\n")
    assert command("--list", "t.csv").split()[3::3] == [
        "t.csv:when",
        "t.csv:who",
        "t.csv:b",
        "t.csv:a",
    ]
    listed = [
        *map(
            json.loads,
            command("stats", "t.csv", "m.safetensors", "--list", "--json").splitlines(),
        )
    ]
    assert [each["type"] for each in listed[:5]] == [
        "time",
        "text",
        "f64",
        "f64",
        "f32",
    ]
    assert listed[-1]["shape"] == [4, 50]
    for source, stdin in ("t.csv", b""), ("-", Path("t.csv").read_bytes()):
        reports = run("[input]\nformat = text\n" + SUM, source, "--each", stdin=stdin)
        assert [(each["input"][-2:], each["result"]["sum"]) for each in reports] == [
            (":b", 3),
            (":a", 30),
        ]
    reports = run(SUM + "by = who\n", "t.csv", "--each")
    assert [each["result"]["sum"] for each in reports] == [[1, 2], [10, 20]]


def test_a_histogram_has_round_rows_a_name_and_shows_a_single_count(run):
    Path("t.csv").write_text("delay\n" + "5\n" * 563 + "995\n" + "500\n" * 9)
    shown = run("[histogram]\nbins = 100\nrange = 0, 1000\n", "t.csv", as_json=False)
    rows = re.findall(r"^ +(\d+) +(\d+) +(\d+) *(.*)$", shown, re.M)
    assert [int(low) for low, *_ in rows] == [
        *range(0, 1000, 100)
    ] and "\ndelay\n" in shown
    assert 1 < len(rows[9][3]) < len(rows[5][3]) < len(rows[0][3])


def test_a_log_plot_is_in_the_units_of_its_column(run):
    Path("t.csv").write_text("delay <ms>\n5\n")

    def texts(*settings):
        command("log-scale", "t.csv", "-o", "t.svg", *settings)
        return {each.text for each in ElementTree.parse("t.svg").iter()}

    assert {"0.001", "1", "1000", "delay <ms> (log scale)"} <= texts()
    assert {"s (log scale)", "calls (log scale)"} <= texts(
        "--set=plot.xlabel=s", "--set=plot.ylabel=calls"
    )


def test_an_estimate_has_the_digits_of_its_error(run):
    config = "[integrate]\nf = x[0]^2\ndimensions = 1\npoints = 64\n"
    (report,) = run(config)
    estimate, error = report["result"]["estimate"], report["result"]["std_error"]
    decimals = 1 - int(np.floor(np.log10(error)))
    assert f"estimate   {estimate:.{decimals}f}\n" in run(config, as_json=False)


def test_the_module_is_the_command(run, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(gpuprim.__file__).parents[1]))
    np.save("x.npy", [1, 2])
    assert (
        command(
            "quantiles",
            "x.npy",
            "--print=count",
            program=(sys.executable, "-m", "gpuprim"),
        )
        == "2\n"
    )


def test_a_tensor_without_fault_is_not_called_the_worst(run):
    zeros, ones = np.zeros(4, "f4"), np.ones(4, "f4")
    save_file({"bias": zeros, "w": ones}, "m.safetensors")
    save_file({"bias": zeros, "w": 1.5 * ones}, "n.safetensors")
    compared = command(
        "compare", "m.safetensors", "y=n.safetensors", "--each", "--sort=error"
    )
    assert compared.endswith("worst w (error 0.5)\n")
    clean = command("non-finite", "m.safetensors", "--each", "--sort=count")
    assert clean.endswith("n 8, count 0\n")


def test_sparse_keys_are_a_table_of_those_that_occur(run):
    Path("t.csv").write_text("status,ms\n404,1\n200,2\n404,4\n")
    text = run("[reduce]\nby = status\nops = max\n", "t.csv:ms", as_json=False)
    rows = [line.split() for line in text.splitlines()]
    first = rows.index(["status", "max"])
    assert rows[first + 1 : first + 3] == [["200", "2"], ["404", "4"]]
    assert "403 keys that have only nulls and zeros" in text


def test_the_histograms_of_keys_are_named_by_them(run):
    Path("t.csv").write_text("k,v\nb\x1b,1\na,3\na,3\n")
    job = "[histogram]\nby = k\nbins = 2\nrange = 0, 4\n"
    rows = [line.split() for line in run(job, "t.csv:v", as_json=False).splitlines()]
    assert ["[a]", "0", "2"] in rows and ["[b?]", "1", "0"] in rows


def test_a_histogram_by_key_is_labelled_with_the_column_that_it_counts(run):
    Path("t.csv").write_text("time,ms\n2026-03-01 14:05,1\n2026-03-02 09:00,3\n")
    job = "[histogram]\nby = time\nevery = 1h\nbins = 2\n"
    text = run(job, "t.csv:ms", "-o", "h.svg", as_json=False)
    labels = {each.text for each in ElementTree.parse("h.svg").iter()}
    assert "\nms\n" in text and {"ms", "03-01 14:00", "03-02 09:00"} <= labels
