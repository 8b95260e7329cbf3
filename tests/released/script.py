"""A user's script for gpuprim 0.1.0."""

import math

import numpy as np

import gpuprim

x = np.float32([1e30, 1, -1e30, 2.5, np.nan])
total = gpuprim.sum(
    x, where="x != 1", map="2 * x", nan_policy="omit", precision="exact"
)
assert (total.shape, total.dtype, float(total)) == ((), np.float64, 5)
assert gpuprim.sum([2**62, 2**62]) == 2**63
assert gpuprim.sum(np.array([True, False, True])).dtype == np.int64
assert (int(gpuprim.count(x, "x > 0")), int(gpuprim.count(np.arange(4)))) == (3, 3)

stats = gpuprim.stats(np.arange(5), ["mean", "var", "argmax"], ddof=1)
assert isinstance(stats, gpuprim.Statistics)
assert (stats.mean, stats["var"], list(stats)) == (2, 2.5, ["mean", "var", "argmax"])
assert gpuprim.stats(np.empty(0, "i4"), "min").min is None

counts, edges = gpuprim.histogram(x, bins=2, range=(0, 4), density=False, where="x < 9")
assert (counts.tolist(), counts.dtype) == ([1, 1], np.int64)
assert (edges.tolist(), edges.dtype) == ([0, 2, 4], np.float64)
assert gpuprim.histogram(x[[1, 3, 4]], 3)[0].tolist() == [1, 0, 1]
assert gpuprim.histogram(np.arange(9), [0, 2, 9], map="x + 1")[0].tolist() == [1, 8]
assert gpuprim.histogram(np.float16([-5, 5]), 4096, (-5, 5))[0].sum() == 2

assert gpuprim.sobol(2, 2, scramble=False, skip=1, dtype="float32").tolist() == [
    [0.5, 0.5],
    [0.75, 0.25],
]
assert gpuprim.sobol(1, 2, rng=7).tolist() == [[0.17173719848506153, 0.739439888857305]]
assert gpuprim.sobol(
    1, 2, seed=np.random.default_rng(7), bits=64, scramble="owen"
).tolist() == [[0.1271706816989554, 0.37367591205301176]]
result = gpuprim.integrate(
    "x[0] * x[1]", 2, n_points=256, n_estimates=4, rng=1, device="cpu"
)
assert isinstance(result, gpuprim.Integral)
assert (result.integral, result.n_points, result.n_estimates) == (
    0.25000277996193143,
    256,
    4,
)
assert result.interval[0] < 0.25 < result.interval[1]
assert math.isfinite(result.standard_error)

try:
    gpuprim.count(x, "x = 1")
except ValueError:
    gpuprim.clear_plans()
    print("all as in 0.1.0")
