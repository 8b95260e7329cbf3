"""Seeded jobs that mix columns of text, times, truths and numbers, against pandas and NumPy."""

import math
import random

import numpy as np
import pandas as pd
import pytest

WHERES = {
    'region == "eu"': lambda t: t.region == "eu",
    'name != "a" and v > 0': lambda t: (t.name != "a") & (t.v > 0),
    'time >= "2026-03-01 02:00"': lambda t: t.time >= "2026-03-01 02:00",
    'not ok or name == "é"': lambda t: ~t.ok | (t.name == "é"),
    'name == "absent"': lambda t: t.name == "absent",
}
VALUES = {
    "v": lambda t: t.v,
    'name == "a" ? v : 1': lambda t: t.v.where(t.name == "a", 1),
    "ok": lambda t: 1.0 * t.ok,
}
KEYS = {
    "": lambda t: 0 * t.v,
    "by = name\n": lambda t: t.name,
    "by = time\nevery = 1h\n": lambda t: t.time.dt.floor("h"),
}
# The config, a field, and that field from the values of a group. Values keep their row numbers.
JOBS = [
    ("[count]\n{where}{by}", "count", len),
    ("[reduce]\n{where}{by}ops = count\n", "count", len),
    ("[reduce]\n{where}{by}map = {v}\n", "sum", math.fsum),
    ("[reduce]\n{where}{by}map = {v}\nops = median\n", "median", pd.Series.median),
    (
        "[reduce]\n{where}{by}[fields]\nf = sum(({v}) > median({v}))\n",
        "f",
        lambda v: (v > v.median()).sum(),
    ),
    (
        "[histogram]\n{where}{by}map = {v}\nbins = 4\nrange = -2, 2\n",
        "counts",
        lambda v: np.histogram(v, 4, (-2, 2))[0],
    ),
    (
        "[topk]\n{where}map = {v}\nk = 3\n",
        "positions",
        lambda v: (-v).sort_values(kind="stable").index[:3],
    ),
    ("[select]\n{where}keep = positions\n", "positions", lambda v: v.index),
    ("[select]\n{where}map = {v}\n", "values", list),
]


def random_table(rng, rows):
    return pd.DataFrame(
        {
            "name": rng.choice(["b", "a", "c d", "é", "Z"], rows),
            "region": rng.choice(["eu", "us"], rows),
            "time": pd.Timestamp("2026-03-01")
            + pd.to_timedelta(rng.integers(0, 18000, rows), "s"),
            "v": rng.integers(-99, 99, rows) / 32,
            "ok": rng.random(rows) > 0.4,
        }
    )


@pytest.mark.parametrize("seed", range(len(JOBS) * len(KEYS)))
def test_any_primitive_takes_any_kind_of_column(run, seed):
    draw = random.Random(seed)
    table = random_table(np.random.default_rng(seed), draw.choice([7, 60, 3000]))
    table.to_csv("t.csv", index=False, sep=draw.choice(",;\t"))
    config, field, expected_of = JOBS[seed % len(JOBS)]
    by = list(KEYS)[seed // len(JOBS)] if "{by}" in config else ""
    where, value = draw.choice(list(WHERES)), draw.choice(list(VALUES))
    config = config.format(where=f"where = {where}\n", by=by, v=value)
    (report,) = run(config, "t.csv", "--set", "input.chunk=4K")

    keys, values, is_taken = KEYS[by](table), VALUES[value](table), WHERES[where](table)
    expected = [
        expected_of(values[is_taken & (keys == key)]) for key in sorted(set(keys))
    ]
    found = report["result"][field]
    np.testing.assert_array_equal(
        np.array(found if by else [found], float), np.array(expected, float), config
    )
