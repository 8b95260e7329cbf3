"""Seeded random jobs on several inputs, against exact arithmetic in Python."""

import math
import os
from fractions import Fraction
from itertools import chain

import numpy as np
import pytest

FIRST, _, END = os.environ.get("GPUPRIM_TEST_SEEDS", "").rpartition("-")
SEEDS = range(
    int(FIRST or 0), int(END or (3 if "STANDIN_DEVICE" in os.environ else 24))
)
TYPES = ["f4", "f4", "f4", "f8", "f8", "f2", "i4", "i8", "u8", "u1", "i2"]
OPS = "sum mean var std min max argmin argmax nan_count count absmax norm".split()
SHAPES = [(5003,), (1,), (37, 64), (300, 7), (6, 5, 33), (3, 2048), (9000,), (0, 4)]


GROUPINGS = "all axis block by by offsets".split()
LONG_SHAPES = [(70001,), (2, 40000), (130, 300), (100, 129), (131, 1030)]
METHODS = "linear lower higher nearest midpoint inverted_cdf".split()


def sample(rng, dtype, shape):
    dtype, size = np.dtype(dtype), math.prod(shape)
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        low, high = (limits.min, limits.max) if rng.random() < 0.5 else (0, 9)
        return rng.integers(low, high, shape, dtype, endpoint=True)
    widest = {2: 10, 4: 120, 8: 1000}[dtype.itemsize]
    span = rng.choice([0, 0, 8, widest // 4, widest])
    values = rng.standard_normal(size) * 2.0 ** rng.integers(-span, span + 1, size)
    values += rng.choice([0, 0, 0, 1000])
    if rng.random() < 0.3:
        odd = rng.random(size) < 0.002
        tiny = np.finfo(dtype).smallest_subnormal
        values[odd] = rng.choice([np.nan, np.inf, -np.inf, 0, -0.0, tiny], odd.sum())
    return values.astype(dtype).reshape(shape)


def narrowed(rng, shape):
    """A shape that broadcasts to it."""
    if rng.random() < 0.6:
        return shape
    ones = [1 if rng.random() < 0.5 else length for length in shape]
    return tuple(ones[rng.integers(len(shape) + 1) :])


def keys(rng, groups, size):
    kind = rng.choice(["uniform", "skewed", "sorted", "constant"])
    found = rng.random(size) ** (8 if kind == "skewed" else 1) * (groups + 3) - 1
    found = np.full(size, groups - 1.0) if kind == "constant" else np.floor(found)
    return np.sort(found) if kind == "sorted" else found


def grouping(rng, shape, arrays, kinds):
    """The config's lines, each element's group or -1, the groups' shape, and the positions."""
    size, kind = math.prod(shape), rng.choice(kinds)
    index, flat = np.indices(shape), np.arange(size).reshape(shape)
    if kind == "all":
        return "", np.zeros(shape, int), (), flat
    if kind == "by":
        groups = int(rng.choice([1, 5, 300, 4000, 30000]))
        key = keys(rng, groups, size).reshape(shape)
        arrays["k"] = key.astype(rng.choice(["i4", "i8", "f4"]))
        if rng.random() < 0.5:
            return f"by = k\ngroups = {groups}", key.astype(int), (groups,), flat
        return "by = k", key.astype(int), None, flat
    if kind == "offsets":
        arrays["o"] = np.sort(rng.integers(0, size + 1, rng.choice([1, 2, 9, 2000])))
        group = np.searchsorted(arrays["o"], flat, "right") - 1
        return "offsets = o", group, (len(arrays["o"]) - 1,), flat
    axis, tile = rng.integers(len(shape)), rng.choice([2, 32])
    if kind == "axis":
        line, kept = f"axis = {axis}", np.delete(index, axis, 0)
        outer = shape[:axis] + shape[axis + 1 :]
    else:
        line, kept = f"block = {tile}", [*index[:-1], index[-1] // tile]
        outer = (*shape[:-1], -(-shape[-1] // tile))
    group = np.zeros(shape, int)
    for length, own in zip(outer, kept):
        group = group * length + own
    return line, group, outer, index[axis] if kind == "axis" else flat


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


def check(got, wanted, name, tolerance=0):
    got = np.array(got, object).ravel().tolist()
    assert len(got) == len(wanted), name
    for at, (own, right) in enumerate(zip(got, wanted)):
        own = float(own) if isinstance(own, str) else own
        if own != right and not (own != own and right != right):
            assert tolerance, (name, at, own, right)
            assert own == pytest.approx(right, tolerance, 1e-320), (name, at)


def members(cell, count):
    """The indices of the elements of each cell that has any."""
    inside = np.flatnonzero((cell >= 0) & (cell < count))
    inside = inside[np.argsort(cell[inside], kind="stable")]
    cells, starts = np.unique(cell[inside], return_index=True)
    return dict(zip(cells.tolist(), np.split(inside, starts[1:])))


def each_cell(cell, count, function):
    found, empty = members(cell, count), function(np.zeros(0, int))
    return [function(found[i]) if i in found else empty for i in range(count)]


class Job:
    def __init__(self, seed, shapes=SHAPES, kinds=GROUPINGS):
        self.rng = rng = np.random.default_rng(seed)
        self.shape = shape = shapes[rng.integers(len(shapes))]
        self.arrays = {
            "x": sample(rng, rng.choice(TYPES), shape),
            "y": sample(rng, rng.choice(TYPES), narrowed(rng, shape)),
        }
        self.lines, group, self.outer, positions = grouping(
            rng, shape, self.arrays, kinds
        )
        self.group, self.positions = group.ravel(), positions.ravel()
        self.is_taken = np.ones(len(self.group), bool)
        if rng.random() < 0.3:
            self.arrays["m"] = rng.random(narrowed(rng, shape)) < 0.7
            self.lines += "\nwhere = m"
            self.is_taken = self.flat("m")
        if self.outer is None:
            self.outer = (self.group[self.is_taken].max(initial=-1) + 1,)
        self.count = math.prod(self.outer)
        self.is_inside = (self.group >= 0) & (self.group < self.count)
        self.group = np.where(self.is_taken & self.is_inside, self.group, -1)

    def flat(self, name):
        return np.broadcast_to(self.arrays[name], self.shape).ravel()

    def run(self, run, config, counts_left_out=True):
        for name, array in self.arrays.items():
            order = "F" if array.ndim > 1 and self.rng.random() < 0.2 else "C"
            np.save(f"{name}.npy", np.array(array, order=order))
        chunk = self.rng.choice(["auto", "auto", "3001", "16K"])
        ranks = int(os.environ.get("GPUPRIM_TEST_RANKS", 0))
        files = [f"{name}={name}.npy" for name in self.arrays]
        (report,) = run(f"[input]\nchunk = {chunk}\n{config}", *files, ranks=ranks)
        assert report["verified"]
        assert report.get("left_out", 0) == (~self.is_taken).sum() * counts_left_out
        return report["result"]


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


def random_tuning(rng):
    lines = "[kernel]\n"
    if rng.random() < 0.3:
        lines += f"block_threads = {rng.choice([32, 96, 256, 1024])}\n"
    if rng.random() < 0.2:
        lines += f"items_per_thread = {rng.choice([1, 3])}\nmax_blocks = 3\n"
    return lines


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
