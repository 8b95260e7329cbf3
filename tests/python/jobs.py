"""Seeded random inputs, groupings and settings."""

import math
import os

import numpy as np
import pytest

FIRST, _, END = os.environ.get("GPUPRIM_TEST_SEEDS", "").rpartition("-")
SEEDS = range(
    int(FIRST or 0), int(END or (3 if "STANDIN_DEVICE" in os.environ else 24))
)
TYPES = ["f4", "f4", "f4", "f8", "f8", "f2", "i4", "i8", "u8", "u1", "i2"]
SHAPES = [(5003,), (1,), (37, 64), (300, 7), (6, 5, 33), (3, 2048), (9000,), (0, 4)]


GROUPINGS = "all axis block by by offsets".split()
LONG_SHAPES = [(70001,), (2, 40000), (130, 300), (100, 129), (131, 1030)]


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


def check(got, wanted, name, tolerance=0):
    got = np.array(got, object).ravel().tolist()
    assert len(got) == len(wanted), name
    for at, (own, right) in enumerate(zip(got, wanted)):
        own = float(own) if isinstance(own, str) else own
        if own != right and not (own != own and right != right):
            assert tolerance, (name, at, own, right)
            assert own == pytest.approx(right, tolerance, 1e-320), (name, at)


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


def random_tuning(rng):
    lines = "[kernel]\n"
    if rng.random() < 0.3:
        lines += f"block_threads = {rng.choice([32, 96, 256, 1024])}\n"
    if rng.random() < 0.2:
        lines += f"items_per_thread = {rng.choice([1, 3])}\nmax_blocks = 3\n"
    return lines
