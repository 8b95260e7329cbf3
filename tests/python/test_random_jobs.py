"""Seeded random jobs on several inputs, against exact arithmetic in Python."""

import math
from fractions import Fraction
from itertools import accumulate, chain

import numpy as np
import pytest
from jobs import (
    GROUPINGS,
    LONG_SHAPES,
    SEEDS,
    SHAPES,
    Job,
    check,
    narrowed,
    random_tuning,
)

OPS = "sum mean var std min max argmin argmax nan_count count absmax norm".split()
METHODS = "linear lower higher nearest midpoint inverted_cdf".split()


def rounded(exact):
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def root(exact):
    half = (exact.numerator.bit_length() - exact.denominator.bit_length()) // 2
    scale = Fraction(2) ** half
    return rounded(Fraction(math.sqrt(exact / scale**2)) * scale)


def exact_sum(values):
    if values.dtype.kind != "f":
        return sum(values.tolist())
    odd = values[~np.isfinite(values)].tolist()
    return sum(odd) if odd else rounded(sum(map(Fraction, values.tolist())))


def aggregate(op, values, positions, nans):
    if op in ("count", "nan_count", "sum"):
        return (
            exact_sum(values) if op == "sum" else len(values) if op == "count" else nans
        )
    if not len(values):
        return 0 if op == "norm" else None
    if op.startswith("arg"):
        return positions[getattr(values, op)()]
    if op in ("min", "max"):
        return getattr(values, op)().item()
    if not np.isfinite(values).all():
        size = abs(values).max()
        return exact_sum(values) if op == "mean" else size if op in OPS[-2:] else np.nan
    exact = [*map(Fraction, values.tolist())]
    mean, squares = sum(exact) / len(exact), sum(each * each for each in exact)
    variance = squares / len(exact) - mean * mean
    if op == "absmax":
        return max(map(abs, values.tolist()))
    if op in ("norm", "std"):
        return root(squares if op == "norm" else variance)
    return rounded(mean if op == "mean" else variance)


def members(cell, count):
    """The indices of the elements of each cell that has any."""
    inside = np.flatnonzero((cell >= 0) & (cell < count))
    inside = inside[np.argsort(cell[inside], kind="stable")]
    cells, starts = np.unique(cell[inside], return_index=True)
    return dict(zip(cells.tolist(), np.split(inside, starts[1:])))


def each_cell(cell, count, function):
    found, empty = members(cell, count), function(np.zeros(0, int))
    return [function(found[i]) if i in found else empty for i in range(count)]


@pytest.mark.parametrize("seed", SEEDS)
def test_reductions(run, seed):
    job = Job(seed)
    omits = job.rng.random() < 0.3
    fields = {
        f"{op}_{name}": (op, name) for name in "xy" for op in job.rng.choice(OPS, 3)
    }
    lines = "".join(f"{field} = {op}({name})\n" for field, (op, name) in fields.items())
    nan = "omit" if omits else "propagate"
    formula = "gap = 2 * count(x) - f64(max(y))"
    result = job.run(
        run, f"[reduce]\n{job.lines}\nnan = {nan}\n[fields]\n{lines}{formula}"
    )

    def wanted(op, name):
        values = job.flat(name)

        def of_group(indices):
            is_nan = values[indices] != values[indices]
            kept = indices[~is_nan] if omits else indices
            return aggregate(op, values[kept], job.positions[kept], is_nan.sum())

        return each_cell(job.group, job.count, of_group)

    for field, (op, name) in fields.items():
        tolerance = {"mean": 1e-15, "var": 1e-9, "std": 1e-9, "norm": 1e-12}.get(op, 0)
        check(result[field], wanted(op, name), field, tolerance)
    pairs = zip(wanted("count", "x"), wanted("max", "y"))
    check(
        result["gap"], [b if b is None else 2 * a - float(b) for a, b in pairs], "gap"
    )
    if "by" in job.lines:
        assert result["outside"] == (job.is_taken & ~job.is_inside).sum()


@pytest.mark.parametrize("seed", SEEDS)
def test_histograms(run, seed):
    job = Job(1000000 + seed)
    rng, rank = job.rng, job.rng.choice([1, 1, 2, 3])
    most = max(round((40000 / max(job.count, 1)) ** (1 / rank)), 1)
    config, is_weighted = f"[histogram]\n{job.lines}\n", rng.random() < 0.7
    config += "weights = y\nsums2 = yes\n" * is_weighted
    cell, is_nan, bins = job.group, np.zeros(len(job.group), bool), 1
    for name in "xuv"[:rank]:
        shape = job.shape if name == "x" else narrowed(rng, job.shape)
        own = np.round(rng.standard_normal(shape) * 64) / 64
        own = np.where(rng.random(shape) < 0.01, np.nan, own * rng.choice([1, 0.01]))
        job.arrays[name] = own.astype(rng.choice(["f4", "f8"]))
        edges = np.linspace(-2, 2, 2 ** rng.integers(most.bit_length()) + 1)
        config += f"[dimension.{name}]\n" * int(rank > 1)
        if rng.random() < 0.3 and len(edges) < 100:
            edges = edges**3 / 4
            config += f"edges = {', '.join(map(str, edges))}\n"
        else:
            config += f"bins = {len(edges) - 1}\nrange = -2, 2\n"
        values, bins = job.flat(name), bins * (len(edges) - 1)
        index = np.searchsorted(edges, values, "right") - 1 - (values == 2)
        is_inside = (cell >= 0) & (abs(values) <= 2)
        cell = np.where(is_inside, cell * (len(edges) - 1) + index, -1)
        is_nan |= np.isnan(values)
    if not is_weighted:
        del job.arrays["y"]
    result = job.run(run, config)

    check(result["counts"], each_cell(cell, job.count * bins, len), "counts")
    check(
        result["nan"], each_cell(job.group, job.count, lambda i: is_nan[i].sum()), "nan"
    )
    if is_weighted:
        weights = job.flat("y")
        with np.errstate(all="ignore"):
            squares = weights.astype("f8") ** 2
        for name, values in ("sums", weights), ("sums2", squares):
            sums = each_cell(
                cell, job.count * bins, lambda i, of=values: exact_sum(of[i])
            )
            check(result[name], sums, name)


def quantile(ordered, fraction, method):
    """NumPy says where it lies. The mix is exact here."""
    if not len(ordered):
        return None
    if ordered[-1] != ordered[-1]:
        return math.nan
    index = np.quantile(np.arange(len(ordered)), fraction, method=method)
    a, b = ordered[math.floor(index)].item(), ordered[math.ceil(index)].item()
    if method not in ("linear", "midpoint"):
        return a
    if a == b or math.isinf(a) or math.isinf(b):
        return float(a) if a == b else a + b
    mixed = Fraction(a) + (Fraction(b) - Fraction(a)) * Fraction(index % 1)
    return pytest.approx(float(mixed), abs=1e-15 * max(abs(a), abs(b)) + 1e-320)


@pytest.mark.parametrize("seed", SEEDS)
def test_quantiles(run, seed):
    job = Job(2000000 + seed, SHAPES + LONG_SHAPES, ["all", "axis", *GROUPINGS])
    rng, omits, method = job.rng, job.rng.random() < 0.5, job.rng.choice(METHODS)
    pool = [0, 1, 0.5, 0.5, 0.999, *rng.random(9)]
    fractions = rng.choice(pool, rng.choice([1, 2, 3, 9]) if job.count < 5000 else 1)
    config = f"[reduce]\n{job.lines}\nnan = {'omit' if omits else 'propagate'}\n"
    config += f"quantiles = {', '.join(map(str, fractions))}\nmethod = {method}\n"
    ops = rng.choice(["", "median", "count", "max"])
    config += f"ops = {ops}\n" * bool(ops)
    has_fields = rng.random() < 0.3
    if has_fields:
        config += "[fields]\ntwice = 2 * median(y)\n"
    else:
        del job.arrays["y"]
    config += random_tuning(rng)
    if rng.random() < 0.6:
        config += f"algorithm = {rng.choice(['single_pass', 'multi_pass'])}\n"
    result = job.run(run, config)

    def wanted(name, function):
        values = job.flat(name)
        is_kept = (values == values) | (not omits)
        return each_cell(
            job.group, job.count, lambda i: function(np.sort(values[i[is_kept[i]]]))
        )

    lists = wanted("x", lambda of: [quantile(of, q, method) for q in fractions])
    check(result["quantiles"], [*chain(*lists)], "quantiles")
    if ops == "median":
        check(
            result["median"], wanted("x", lambda of: quantile(of, 0.5, "linear")), ops
        )
    elif ops:
        check(result[ops], wanted("x", lambda of: aggregate(ops, of, None, 0)), ops)
    if has_fields:
        halves = [
            each / 2 if isinstance(each, (int, float)) else each
            for each in np.array(result["twice"], object).ravel()
        ]
        check(halves, wanted("y", lambda of: quantile(of, 0.5, "linear")), "twice")


@pytest.mark.parametrize("seed", SEEDS)
def test_top_lists(run, seed):
    job = Job(3000000 + seed, SHAPES + 2 * LONG_SHAPES, ["all", "axis"])
    rng, omits, descends = job.rng, job.rng.random() < 0.3, job.rng.random() < 0.6
    k = rng.choice([1, 5, 50, 1024, 1025, 1025, 6000])
    del job.arrays["y"]
    config = f"[topk]\n{job.lines}\nk = {k}\nnan = {'omit' if omits else 'propagate'}\n"
    config += f"order = {'descending' if descends else 'ascending'}\n"
    result = job.run(run, config + random_tuning(rng), counts_left_out=False)

    values = job.flat("x")
    ranks = np.unique(values, return_inverse=True)[1] * (-1 if descends else 1)

    def best(indices):
        indices = indices[(values[indices] == values[indices]) | (not omits)]
        return indices[np.argsort(ranks[indices], kind="stable")[:k]]

    lists = each_cell(job.group, job.count, best)
    length = (
        min(k, len(values) // max(job.count, 1))
        if "axis" in job.lines
        else len(lists[0])
    )
    for name, of in ("values", values), ("positions", job.positions):
        padded = [of[each].tolist() + [None] * (length - len(each)) for each in lists]
        check(result[name], [*chain(*padded)], name)


def small_tiles(rng):
    """So that a short input has records on several levels."""
    return (
        "[kernel]\nblock_threads = 32\nitems_per_thread = 1\n"
        if rng.random() < 0.3
        else random_tuning(rng)
    )


def running_sums(values):
    """Exact, until one is not finite."""

    def add(total, value):
        is_finite = math.isfinite(value) and isinstance(total, Fraction)
        return (
            total + Fraction(value)
            if is_finite
            else value + (total if isinstance(total, float) else 0)
        )

    return np.array(
        [*map(rounded, accumulate(values.tolist(), add, initial=Fraction(0)))][1:]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_scans(run, seed):
    job = Job(
        4000000 + seed, SHAPES[:-1] + LONG_SHAPES + [(9001, 3)], ["all", "axis", "axis"]
    )
    rng, lines = job.rng, job.lines.replace("where = m", "map = m ? x : 0")
    op, is_exclusive = (
        rng.choice(["sum", "sum", "min", "max", "fill"]),
        rng.random() < 0.3,
    )
    values = np.where(job.is_taken, job.flat("x"), 0).astype(job.arrays["x"].dtype)
    is_real, is_mapped = values.dtype.kind == "f", "map" in lines
    del job.arrays["y"]
    job.is_taken = np.ones_like(job.is_taken)
    lines += (
        "\ncombine = b != 0 ? b : a\nidentity = 0" if op == "fill" else f"\nop = {op}"
    )
    result = job.run(
        run, f"[scan]\n{lines}\nexclusive = {is_exclusive}\n{small_tiles(rng)}"
    )

    axis = int(lines.split()[2]) if "axis" in lines else 0
    values = values.reshape(job.shape if "axis" in lines else -1)
    if not is_real and (is_mapped or op in ("sum", "fill")):
        values = values.astype("u8" if values.dtype == "u8" else "i8")
    if op == "fill":
        identity, steps = 0, np.indices(values.shape)[axis]
        latest = np.maximum.accumulate(np.where(values != 0, steps, 0), axis)
        wanted = np.take_along_axis(values, latest, axis)
    elif op == "sum":
        identity = 0
        wanted = np.apply_along_axis(
            running_sums if is_real else np.cumsum, axis, values
        )
    else:
        ends = (
            (-np.inf, np.inf)
            if is_real
            else (np.iinfo(values.dtype).min, np.iinfo(values.dtype).max)
        )
        identity = ends[int(op == "min")]
        wanted = getattr(np, f"{op}imum").accumulate(values, axis)
    if is_exclusive:
        wanted = np.roll(wanted, 1, axis)
        np.moveaxis(wanted, axis, 0)[0] = identity
    assert np.shape(result["values"]) == wanted.shape
    if op != "sum" or not is_real:
        return check(result["values"], wanted.ravel().tolist(), "values")
    got, is_double = (
        np.array(result["values"], object).astype(float),
        values.dtype == "f8",
    )
    sizes = np.cumsum(np.nan_to_num(abs(values.astype("f8")), posinf=0), axis)
    room = sizes * 2.0 ** (-90 if is_double else -45) + abs(wanted) * 2.0 ** (
        -52 if is_double else -24
    )
    with np.errstate(all="ignore"):
        rounded_once = wanted.astype("f8" if is_double else "f4")
        assert (
            (got == rounded_once)
            | (abs(got - wanted) <= room)
            | np.isnan(got) & np.isnan(wanted)
        ).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_selections(run, seed):
    job = Job(5000000 + seed, SHAPES + 2 * LONG_SHAPES, ["all"])
    rng, size = job.rng, math.prod(job.shape)
    share = rng.choice([0, 0.001, 0.3, 0.6, 1])
    job.arrays["m"] = (rng.random(job.shape) < share).astype(rng.choice(["?", "f8"]))
    job.is_taken, name = job.flat("m") != 0, rng.choice(["x", "x", "y"])
    del job.arrays["y" if name == "x" else "x"]
    limit, keep = (
        rng.choice([size, size, 0, 7, size // 3]),
        rng.choice(["positions", "values", "positions, values"]),
    )
    config = (
        f"[select]\nwhere = m && (1 || {name})\nlimit = {limit}\nkeep = {keep}\n"
        + "map = y\n" * int(name == "y")
    )
    result = job.run(run, config + small_tiles(rng))

    positions = np.flatnonzero(job.flat("m"))
    assert result.pop("count") == len(positions)
    wanted = {
        "positions": positions[:limit],
        "values": job.flat(name)[positions[:limit]],
    }
    for field in keep.split(", "):
        check(result.pop(field), wanted[field].tolist(), field)
    if "positions" in keep and len(job.shape) > 1:
        assert result.pop("indices") == np.argwhere(job.arrays["m"])[:limit].tolist()
    assert not result


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "kinds", [GROUPINGS[:3], GROUPINGS[3:]], ids=["boxes", "cells"]
)
def test_aggregates_inside_others(run, kinds, seed):
    job = Job(7000 + seed, SHAPES + LONG_SHAPES[1:3], kinds)
    rng = job.rng
    job.arrays["x"] = rng.integers(0, 100, job.shape).astype(job.arrays["x"].dtype)
    job.arrays["y"] = rng.integers(0, 9, job.arrays["y"].shape).astype("i2")
    other = rng.choice(["y", "1"])
    formulas = {
        "low": ("min(x)", lambda x, y: x.min()),
        "over": ("sum(x > mean(x))", lambda x, y: (x * len(x) > x.sum()).sum()),
        "span": (f"sum((x - low) * {other})", lambda x, y: ((x - x.min()) * y).sum()),
        "mad": (
            "median(abs(x - median(x)))",
            lambda x, y: np.median(abs(x - np.median(x))),
        ),
        "tail": (
            "sum(x > quantile(x, 0.75))",
            lambda x, y: (x > np.quantile(x, 0.75)).sum(),
        ),
        "deep": ("max(x - max(x - min(x)))", lambda x, y: x.min()),
    }
    names = [
        "low",
        "span",
        *rng.choice(["over", "mad", "tail", "deep"], 2, replace=False),
    ]
    if other == "1":
        del job.arrays["y"]
    fields = "".join(f"{name} = {formulas[name][0]}\n" for name in names)
    result = job.run(
        run, f"[reduce]\n{job.lines}\n[fields]\n{fields}{random_tuning(rng)}"
    )
    x = job.flat("x").astype(int)
    y = job.flat("y").astype(int) if other == "y" else np.ones_like(x)
    order = np.argsort(job.group, kind="stable")
    members = np.split(
        order, np.searchsorted(job.group[order], np.arange(job.count + 1))
    )[1:-1]
    for name in names:
        empty = 0 if formulas[name][0].startswith("sum") else None
        wanted = [
            formulas[name][1](x[at], y[at]) if len(at) else empty for at in members
        ]
        check(result[name], wanted, name)
