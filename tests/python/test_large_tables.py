"""Tables that are read in pieces on several threads, and their encodings."""

import csv
import gzip
import io
import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN
from reading import ON_CPU, check_elements, damaged, refusal, settings

VALUES = "[select]\nwhere = 1 > 0 or x > 0\nkeep = values\n"
NOTES = [
    "plain",
    "two words",
    "a,b;c",
    'say "hi"',
    "1,2,3\n4,5,6\n7",
    "\r\n",
    '"\n"',
    "",
    "é",
    "#1",
    "sydney",
]


def numerals(count, seed):
    draw = random.Random(seed)
    forms = ["{!r}", "{!r}", "{:.3f}", "{:.18e}", "{:.0f}", "{:+.25f}", "{:E}"]
    for _ in range(count):
        value = draw.gauss(0, 1) * 10.0 ** draw.choice([0, 0, 2, 5, -7, -40, 12])
        yield (
            draw.choice(forms).format(value)
            if draw.random() < 0.97
            else draw.choice(
                [
                    "",
                    "NULL",
                    "None",
                    "null",
                    "NA",
                    "nan",
                    "-inf",
                    "1e300",
                    "-0",
                    ".5",
                    "5.",
                ]
            )
        )


def as_real(text):
    return np.nan if text in ("", "NULL", "None", "null", "NA") else float(text)


@pytest.mark.parametrize(
    ("separator", "end", "quoting"),
    [
        (",", "\r\n", csv.QUOTE_MINIMAL),
        (";", "\n", csv.QUOTE_ALL),
        ("\t", "\r", csv.QUOTE_ALL),
    ],
)
def test_every_value_is_that_of_python(run, separator, end, quoting):
    texts, draw = ["0.5", *numerals(70000, 1)], random.Random(2)
    writer = csv.writer(
        table := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting
    )
    writer.writerow(["id", "note", "v", "more"])
    for i, text in enumerate(texts):
        writer.writerow(
            [
                i,
                draw.choice(NOTES),
                text.replace(".", "," if separator == ";" else "."),
                draw.choice(NOTES),
            ]
        )
    Path("a.csv").write_text(table.getvalue(), newline="")
    run(VALUES, "a.csv", "-o", "v.npy", *settings(column="v"), *ON_CPU)
    assert np.load("v.npy").tobytes() == np.array([*map(as_real, texts)]).tobytes()
    (report,) = run("[reduce]\nmap = id\nwhere = v > 0\n", "a.csv")
    assert report["result"]["sum"] == sum(
        i for i, text in enumerate(texts) if as_real(text) > 0
    )
    Path("a.csv").write_text(
        table.getvalue() + f"1{separator}{separator}oops{end}", newline=""
    )
    line = len(table.getvalue().splitlines()) + 1
    assert f"a.csv:{line}: 'oops'" in refusal(run, "a.csv", column="v")


@pytest.mark.parametrize("separator", [",", " ", "\t "])
def test_aligned_columns_and_very_long_cells(run, separator):
    draw = random.Random(3)
    rows = [
        [
            "n" * draw.choice([1, 9, 63, 64, 5000]),
            *(f"{value:{draw.choice([1, 8, 70])}}" for value in (i, 3 * i)),
        ]
        for i in range(3000)
    ]
    Path("a.txt").write_text("".join(separator.join(row) + "\n" for row in rows))
    run(VALUES, "a.txt", "-o", "v.npy", *settings(column=3), *ON_CPU)
    assert np.load("v.npy").tolist() == [*range(0, 9000, 3)]


def any_table(draw):
    separator, mark = draw.choice(
        [(",", "."), (";", ","), (";", "."), ("\t", "."), (" ", "."), ("  ", ",")]
    )
    usual = draw.choice(
        [
            ["7", "12"],
            ["1.250", "31.500"],
            ["0.5", "1.250", "3"],
            ["1700000000000000001", "-5"],
        ]
    )
    rare = [
        "",
        "NA",
        "2.5",
        "1,5",
        "1.234,5",
        " 4 ",
        '"6"',
        '""',
        "1e3",
        "nan",
        "9007199254740993",
        "2020",
        "3 # x",
        "1 000",
    ]
    names = [
        "Total",
        "total:",
        "World",
        "all of it",
        '"Grand total"',
        "# no",
        "",
        '"a,b"',
        "1.2.2026",
        "0.5",
        '5"',
        "'",
    ]
    width, odds = draw.choice([1, 2, 3]), draw.choice([0, 0.002, 0.05])
    header = separator.join(
        ["name", draw.choice(["v", "v", "2020"]), "w"][width == 1 : max(width, 2)]
    )
    lines, total = [header], 0
    for row in range(draw.choice([3, 40, 1100])):
        value = (
            draw.choice(rare)
            if draw.random() < odds
            else draw.choice(usual).replace(".", mark)
        )
        cells = [
            draw.choice(names) if draw.random() < odds else f"r{row}",
            value,
            draw.choice(usual).replace(".", mark),
        ]
        lines.append(separator.join(cells[width == 1 : max(width, 2)]))
        total += int(value) if value.isdigit() else 0
        if draw.random() < odds:
            lines.append(
                draw.choice(
                    [
                        "",
                        " ",
                        separator * 2,
                        header,
                        "# 1,2",
                        f"Subtotal{separator}{total}",
                        "a",
                    ]
                )
            )
    lines += draw.choice(
        [
            [],
            [],
            [f"Total{separator}{total}", "Source: us"],
            [f"last{separator}{total}"],
        ]
    )
    return lines, min(width, 2), width == 3 and draw.random() < 0.5


def outcome(lines, lead, end, column, with_third):
    Path("a.csv").write_text("".join(lead + line + end for line in lines), newline="")
    config = f"[input]\ncolumn = {column}\n" + "[input.y]\ncolumn = 3\n" * with_third
    Path("a.ini").write_text(config + VALUES + "map = x - 2 * y\n" * with_third)
    done = subprocess.run(
        [BIN / "gpuprim-run", "a.ini", "a.csv", "--json", *ON_CPU],
        capture_output=True,
        check=False,
    )
    return (
        done.returncode,
        done.stderr,
        done.stdout and json.loads(done.stdout)["result"],
    )


@pytest.mark.parametrize("seed", range(6))
def test_plain_rows_give_what_careful_reading_does(run, seed):
    """A byte order mark before each line changes nothing, except that no row is plain."""
    draw, read = random.Random(seed), 0
    for _ in range(25):
        (lines, *columns), end = any_table(draw), draw.choice(["\n", "\r\n"])
        fast = outcome(lines, "", end, *columns)
        assert fast == outcome(lines, "\ufeff", end, *columns), lines
        read += fast[0] == 0
    assert read >= 8


@pytest.mark.parametrize(
    "encoding", ["utf-16", "UTF-16BE", "utf-32", "cp1252", "latin1"]
)
def test_encodings(run, encoding):
    x = np.arange(40000) / 4
    text = "größe;ort\r\n" + "".join(f"{value};Köln\r\n" for value in x)
    Path("a.csv").write_bytes(content := text.encode(encoding))
    check_elements(run, "a.csv", x, encoding=encoding, column="größe")
    check_elements(run, "-", x, stdin=content, encoding=encoding)
    Path("a.csv.gz").write_bytes(gzip.compress(content))
    check_elements(run, "a.csv.gz", x, encoding=encoding)


def test_a_wrong_encoding_is_named(run):
    Path("a.csv").write_bytes("v,w\n1,2\n".encode("utf-16"))
    assert "input.encoding = utf-16" in refusal(run, "a.csv")
    assert (
        run("[input]\nencoding = utf-16\n[reduce]\nmap = v + w\n", "a.csv")[0][
            "result"
        ]["sum"]
        == 3
    )
    assert "klingon" in refusal(run, "a.csv", encoding="klingon")
    assert "at byte 0" in refusal(run, "a.csv", encoding="ascii")
    assert "cut short" in refusal(
        run, damaged("a.csv", lost=1), encoding="utf-16", column="v"
    )
