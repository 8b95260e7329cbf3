"""Columns of text and of times, against Python's own grouping."""

import csv
import re
from collections import Counter
from datetime import datetime, timedelta, timezone
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from safetensors.numpy import load_file

import gpuprim

BY_KEY = "[input]\ncolumn = v\n[reduce]\nby = k\n"
ODD_KEYS = [
    "=1+1",
    "a,b",
    'say "hi"',
    "<b>&",
    "two\nlines",
    "\x1b[2J",
    "é",
    "",
    "NA",
    "07",
    " x",
]
EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def write(name, rows, **dialect):
    with open(name, "w", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def sums(report):
    return dict(zip(report["result"]["keys"], report["result"]["sum"]))


def by_bytes(totals):
    return sorted(totals.items(), key=lambda item: item[0].encode())


def nanoseconds(time):
    return (time - EPOCH) // timedelta(microseconds=1) * 1000


@pytest.mark.parametrize(
    "ranks, delimiter, count", [(0, ",", 40), (0, ";", 90000), (3, "\t", 700)]
)
def test_many_rows_in_several_files(run, ranks, delimiter, count):
    rng = np.random.default_rng(count)
    pool = [*ODD_KEYS[:-1], *(f"key {i}" for i in range(count))]
    rows = [(pool[i], int(v)) for i, v in rng.integers(0, len(pool), (120000, 2))]
    write(
        "a.csv",
        [("k", "v"), *rows[:500], ("k", "v"), *rows[500:100000]],
        delimiter=delimiter,
    )
    write(
        "b.csv",
        [("v", "k"), *(row[::-1] for row in rows[100000:])],
        delimiter=delimiter,
    )
    wanted = Counter()
    for key, value in rows:
        wanted[key] += value
    (report,) = run(BY_KEY, "a.csv", "b.csv", "--set", "input.chunk=300K", ranks=ranks)
    assert [*sums(report).items()] == by_bytes(wanted)


def test_keys_stay_text_everywhere(run):
    rows = [("k", "v"), *((key, i) for i, key in enumerate(ODD_KEYS))]
    write("t.csv", rows, quoting=csv.QUOTE_NONNUMERIC)
    keys = sorted(ODD_KEYS, key=str.encode)
    outputs = [
        f"--output=out.{kind}" for kind in ("csv", "svg", "npy", "npz", "safetensors")
    ]
    assert run(BY_KEY, "t.csv", *outputs)[0]["result"]["keys"] == keys
    cells = [row[0] for row in csv.reader(open("out.csv", newline=""))]
    assert cells == ["key", *("'" * (key == "=1+1") + key for key in keys)]
    assert {"k", "<b>&"} <= {each.text for each in ElementTree.parse("out.svg").iter()}
    for stored in np.load("out.npy"), np.load("out.npz"):
        assert [key.decode() for key in stored["keys"]] == keys
        assert stored["sum"].tolist() == [*map(ODD_KEYS.index, keys)]
    assert [
        bytes(row).rstrip(b"\0").decode()
        for row in load_file("out.safetensors")["keys"]
    ] == keys
    shown = run(BY_KEY, "t.csv", as_json=False)
    assert "\x1b" not in shown and "two?lines" in shown
    assert gpuprim.run(BY_KEY, "t.csv")["keys"].tolist() == keys


@pytest.mark.parametrize(
    "lines, wanted",
    [
        ('where = k == "a"', 5),
        ("where = k != 'a' and \"b; #(\" != k", 8),
        ('where = k == "b; #("  ; a comment', 2),
        ('where = k == "absent"', 0),
        ('map = v * (code == "404")', 10),
        ('by = k\nwhere = k != "c"', [5, 2, 0]),
        ("by = code\n[input.code]\ncells = text", [5, 10]),
        ("by = k\nops = count", [2, 1, 1]),
    ],
)
def test_comparisons_and_counts(run, lines, wanted):
    Path("t.csv").write_text("k,code,v\na,200,1\nb; #(,404,2\n a ,200,4\nc,404,8\n")
    (report,) = run(f"[input]\ncolumn = v\n[reduce]\n{lines}\n", "t.csv")
    assert [*report["result"].values()][0] == wanted


def test_other_primitives_and_quantiles_by_text(run):
    Path("t.csv").write_text("k,v\nz,1\ny,2\nz,3\nz,8\n")

    def result(job):
        return run(f"{job}\nby = k\n", "t.csv:v")[0]["result"]

    assert result("[count]\nwhere = x > 1")["count"] == [1, 2]
    assert result("[histogram]\nedges = 0, 3, 9")["counts"] == [[1, 0], [1, 2]]
    assert result("[fields]\nmad = median(abs(x - median(x)))\n[reduce]")["mad"] == [
        0,
        2,
    ]
    assert result("[reduce]\nops = argmax\nquantiles = 0.5") == {
        "argmax": [1, 3],
        "quantiles": [[2], [3]],
        "outside": 0,
        "keys": ["y", "z"],
    }


def test_a_table_without_numbers(run):
    Path("t.csv").write_text("page\n/b\n/a\n/b\ntotal\n/a\n/b\n")
    (report,) = run("[reduce]\nops = count\nby = page\n", "t.csv")
    assert report["result"] == {
        "count": [2, 3, 1],
        "outside": 0,
        "keys": ["/a", "/b", "total"],
    }


def test_a_total_is_no_key_and_needs_no_time(run):
    Path("t.csv").write_text(
        "Sales\n\nt,k,v\n2026-01-01,a,1\n\n2026-01-02,b,2\n2026-01-02,a,4\nTotal,,7\n"
    )
    assert sums(run(BY_KEY, "t.csv")[0]) == {"a": 5, "b": 2}
    assert run(BY_KEY, "t.csv", "--set", "reduce.by=t")[0]["result"]["sum"] == [1, 6]


def test_a_row_without_numbers_keeps_its_key_after_one_called_total(run):
    Path("t.csv").write_text("k,v\na,1\ntotal,5\nb,\nc,2\n")
    (report,) = run(BY_KEY, "t.csv", "--set", "reduce.ops=nan_count")
    assert dict(zip(report["result"]["keys"], report["result"]["nan_count"])) == {
        "a": 0,
        "b": 1,
        "c": 0,
        "total": 0,
    }


def test_times_are_those_of_datetime(run):
    rng = np.random.default_rng(5)
    times = [
        (EPOCH + timedelta(microseconds=int(each))).astimezone(
            timezone(timedelta(minutes=int(ahead)))
        )
        for each, ahead in zip(
            rng.integers(-9e15, 9e15, 3000), rng.choice([0, 60, -210], 3000)
        )
    ]
    texts = [
        time.isoformat(" T"[i % 2]).replace("+00:00", ["", "Z"][i // 2 % 2])
        for i, time in enumerate(times)
    ]
    write("t.csv", [("k", "v"), *((text, 1) for text in texts)])
    (report,) = run(BY_KEY, "t.csv")
    assert report["result"]["keys"] == sorted(map(nanoseconds, times))
    assert [
        datetime.fromisoformat(each.replace("Z", "+00:00")) for each in report["times"]
    ] == sorted(times)
    step = 900 * 86400 * 10**9
    wanted = Counter(nanoseconds(time) // step * step for time in times)
    assert [*sums(run(BY_KEY + "every = 900d\n", "t.csv")[0]).items()] == sorted(
        wanted.items()
    )


def test_times_are_compared_and_shown(run):
    Path("t.csv").write_text(
        "t,v\n2024-02-29 23:59,1\n2024-03-01,2\n2024-03-01T01:30:00.000000001+01,4\n"
    )
    config = "[reduce]\nby = t\nevery = 30 min\nwhere = t > '2024-03-01'\n[fields]\nlast = max(t)\n"
    shown = run(config, "t.csv", as_json=False)
    assert "2024-03-01T00:30:00Z  2024-03-01T00:30:00.000000001Z\n" in shown
    found = gpuprim.run(config, "t.csv")
    assert (
        found["keys"].tolist()
        == np.array(
            ["2024-02-29T23:30", "2024-03-01", "2024-03-01T00:30"], "M8[ns]"
        ).tolist()
    )
    assert np.isnat(found.last).tolist() == [True, True, False]


def test_means_and_quantiles_of_times_are_times(run):
    Path("t.csv").write_text(
        "t\n2026-03-01 14:00\n2026-03-01 14:01\n2026-03-01 15:00:00.3\n"
    )
    config = "[reduce]\nmap = t\nops = mean, median\nquantiles = 0.25\n[fields]\nlate = quantile(t, 0.75)\n"
    wanted = {
        "mean": "14:20:20.1",
        "median": "14:01:00",
        "quantiles": "14:00:30",
        "late": "14:30:30.15",
    }
    shown, found = run(config, "t.csv", as_json=False), gpuprim.run(config, "t.csv")
    for name, time in wanted.items():
        assert re.search(f"^{name} .* 2026-03-01T{time}0*Z$", shown, re.MULTILINE)
        assert found[name] == np.datetime64(f"2026-03-01T{time}")
    in_table = run(
        config, "t.csv", "--set=reduce.by=t", "--set=reduce.every=1h", as_json=False
    )
    assert "T14:00:15Z" in in_table


def test_the_reported_type_is_not_that_of_the_keys(run):
    Path("t.csv").write_text("k,v\na,1.5\nb,2\na,4\n")
    (report,) = run("[reduce]\nby = k\n[fields]\ntotal = sum(v)\n", "t.csv")
    assert (report["type"], report["result"]["total"]) == ("f64", [5.5, 2])


@pytest.mark.parametrize("content", ["", "1\n2\n"])
def test_a_table_that_names_no_columns_says_so(run, content):
    Path("t.csv").write_text(content)
    message = run("[count]\nwhere = v > 0\n", "t.csv", refused=True)
    assert "t.csv (which is empty or has no header)" in message


def test_times_as_spreadsheets_write_them(run):
    Path("t.csv").write_text(
        "k,v\n2026/3/1 9:05,1\n2026/03/01 09:05:00,2\n2026-12-9,4\n"
    )
    (report,) = run(BY_KEY, "t.csv")
    assert report["times"] == ["2026-03-01T09:05:00Z", "2026-12-09T00:00:00Z"]
    assert report["result"]["sum"] == [3, 4]


def test_keys_in_another_encoding_stay_apart_and_are_warned_of(run):
    Path("t.csv").write_bytes("k,v\nKöln,1\nKäln,2\n".encode("latin1"))
    (report,) = run(BY_KEY, "t.csv")
    assert report["result"]["sum"] == [2, 1] and "input.encoding" in report["warning"]
    assert report["result"]["keys"] == ["Käln", "Köln"]
    (report,) = run(BY_KEY, "t.csv", "--set", "input.encoding=latin1")
    assert (sums(report), report.get("warning")) == ({"Käln": 2, "Köln": 1}, None)


def test_times_in_the_basic_form(run):
    Path("t.csv").write_text(
        "k,v\n20260301T090507Z,1\n20260301T1005+0100,2\n20261209T000000.5,4\n"
    )
    (report,) = run(BY_KEY, "t.csv")
    assert report["times"] == [
        "2026-03-01T09:05:00Z",
        "2026-03-01T09:05:07Z",
        "2026-12-09T00:00:00.500Z",
    ]
    assert report["result"]["sum"] == [2, 1, 4]


def test_a_table_without_rows_may_be_asked_about_times(run):
    Path("t.csv").write_text("t,k,v\n")
    (report,) = run(BY_KEY + "where = t >= '2026-03-01' and v > 0\n", "t.csv")
    assert (report["n"], report["result"]["sum"]) == (0, [])


@pytest.mark.parametrize(
    "cells, lines, message",
    [
        (["1/2/2026"] * 2, "by = k", "t.csv:2: in column 1, '1/2/2026' is ambiguous"),
        (
            ["2026-01-01"] * 3000 + ["soon"],
            "by = k",
            "t.csv:3002: in column 1, 'soon' is not a time",
        ),
        (
            ["2026-02-30"],
            "where = k > 0",
            "t.csv:2: in column 1, '2026-02-30' is not a time",
        ),
        (["2026-01-01", ""], "by = k", "t.csv:3: in column 1, '' is not a time"),
        (["1 Mar 2026"], "where = k > '2026-01-01'", "'1 Mar 2026' is not a time"),
        (["2026-01-01"], "where = k >= 2026-03-01", "a date needs quotes"),
        (["2026/03-01"], "by = k\nevery = 1h", "is not a time"),
        (["9999-12-31"], "by = k", "outside the years"),
        (["a"], "by = k\nevery = 1h", "t.csv:2: in column 1, 'a' is not a time"),
        (["2026-01-01"], "by = k\nevery = 1m", "as in 15min"),
        (["2026-01-01"], "every = 1h", "needs `by`"),
        (["2026-01-01"], 'where = k > "1/2/2026"', "is ambiguous"),
        (["a"], 'where = k < "b"', "k holds text"),
        (["a"], 'where = k == "b" + 1', "is not a time"),
        (["a"], 'where = k == "b', "not closed"),
        (["a"], "by = k\ngroups = 3", "are the groups"),
    ],
)
def test_faults(run, cells, lines, message):
    write("t.csv", [("k", "v"), *((cell, 1) for cell in cells)])
    assert message in run(f"[reduce]\n{lines}\n", "t.csv:v", refused=True)


def test_too_many_keys_are_refused(run):
    with open("t.csv", "w") as file:
        file.write("k,v\n")
        file.writelines(f"k{i},1\n" for i in range(2**23 + 1))
    assert "over 8388608 distinct keys" in run(BY_KEY, "t.csv", refused=True)
