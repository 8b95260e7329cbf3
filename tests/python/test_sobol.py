import math

import numpy as np
import pytest
from scipy.stats import qmc

import gpuprim


def test_unscrambled_points_are_scipys(put):
    like = put([0])
    points = gpuprim.sobol(60, 5, scramble=False, skip=4, like=like)
    assert points.tolist() == qmc.Sobol(5, scramble=False).random(64)[4:].tolist()
    assert (type(points), str(points.device)) == (type(like), str(like.device))
    assert gpuprim.sobol(0, 5, like=like).shape == (0, 5)


def test_a_seed_decides_the_scramble_on_every_device(put):
    like = put(np.zeros(1, "f4"))
    points = gpuprim.sobol(64, 3, rng=7, dtype=like.dtype, like=like)
    assert points.dtype == like.dtype
    assert points.tolist() == gpuprim.sobol(64, 3, seed=7, dtype="f4").tolist()
    assert (
        np.sort(np.floor(64 * np.array(points.tolist())), axis=0).T.tolist()
        == [list(range(64))] * 3
    )


def test_without_a_seed_each_call_differs():
    assert gpuprim.sobol(1, 2).tolist() != gpuprim.sobol(1, 2).tolist()
    first, again = (
        gpuprim.sobol(1, 2, rng=np.random.default_rng(3)).tolist() for _ in range(2)
    )
    assert first == again


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_integrate(device):
    got = gpuprim.integrate(
        "exp(sum(x[i]))", 3, n_points=1024, n_estimates=8, rng=1, device=device
    )
    assert got.integral == pytest.approx((math.e - 1) ** 3, rel=1e-3)
    assert (
        got.interval[0]
        < got.integral - got.standard_error
        < got.integral
        < got.interval[1]
    )
    assert (got.n_points, got.n_estimates) == (1024, 8)
    assert gpuprim.integrate("x[0]", 1, n_points=4, scramble=False, device=device) == (
        0.375,
        None,
        None,
        4,
        1,
    )


def test_integrate_warns_and_refuses():
    with pytest.warns(RuntimeWarning, match="NaN"):
        gpuprim.integrate("log(x[0] - 1)", 1, n_points=4, device="cpu")
    with pytest.raises(TypeError, match="expression"):
        gpuprim.integrate(math.sin, 1)
    with pytest.raises(ValueError, match="index can be 1"):
        gpuprim.integrate("x[1]", 1, device="cpu")


def test_a_seed_may_have_any_size():
    seeds = [5, 2**64 + 5, 2**100 + 5, 2**101 + 5, 2**20000]
    points = [gpuprim.sobol(2, 2, rng=seed).tobytes() for seed in seeds]
    assert len(set(points)) == len(seeds)
    assert gpuprim.sobol(2, 2, seed=2**100 + 5).tobytes() == points[2]
    assert gpuprim.integrate(
        "x[0]", 1, n_points=64, rng=2**100, device="cpu"
    ).integral == pytest.approx(0.5, abs=1e-2)


def test_an_integral_without_spread_warns():
    with pytest.warns(RuntimeWarning, match="all replicates give the same estimate"):
        gpuprim.integrate(
            "x[0] > 5", 1, n_points=64, distribution="normal", rng=1, device="cpu"
        )
