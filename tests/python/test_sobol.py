import math
import pickle

import numpy as np
import pytest
from samples import home
from scipy.integrate import qmc_quad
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


def test_a_skip_that_spoils_the_balance_warns():
    with pytest.warns(RuntimeWarning, match="balance"):
        gpuprim.sobol(8, 2, skip=1)


def test_an_engine_goes_on_as_scipys_does(put):
    ours, theirs = (
        gpuprim.Sobol(5, scramble=False, like=put([0])),
        qmc.Sobol(5, scramble=False),
    )
    for step in (
        lambda engine: engine.random_base2(2),
        lambda engine: engine.random(8),
        lambda engine: engine.random(0),
        lambda engine: engine.fast_forward(99).random(),
        lambda engine: engine.reset().integers(
            [-3, 0, 0, 0, 9], u_bounds=20, n=16, endpoint=True
        ),
    ):
        np.testing.assert_array_equal(home(step(ours)), step(theirs), strict=True)
        assert ours.num_generated == theirs.num_generated


def test_an_engine_keeps_its_scramble():
    engine = gpuprim.Sobol(3)
    points = np.vstack([engine.random(4), pickle.loads(pickle.dumps(engine)).random(4)])
    assert (
        points.tolist()
        == engine.reset().random(8).tolist()
        != gpuprim.Sobol(3).random(8).tolist()
    )
    assert (
        gpuprim.Sobol(3, seed=5).random(4).tolist()
        == gpuprim.sobol(4, 3, rng=5).tolist()
    )


def test_an_engine_has_so_many_bits():
    engine = gpuprim.Sobol(2, bits=3, rng=1)
    assert np.sort(8 * engine.random(8), axis=0).T.tolist() == [list(range(8))] * 2
    with pytest.raises(ValueError, match="3 bits give 8 points"):
        engine.random()
    assert (
        gpuprim.Sobol(1, scramble=False, bits=64)
        .fast_forward(2**40 - 1)
        .random()
        .item()
        == 2.0**-40
    )
    with pytest.warns(UserWarning, match="power of 2"):
        engine.reset().random(3)
    with pytest.raises(ValueError, match="power of 2"):
        engine.random_base2(1)


def test_scipy_takes_an_engine():
    found = qmc_quad(
        lambda x: x[0] * x[1], [0, 0], [1, 2], qrng=gpuprim.Sobol(2, rng=1)
    )
    assert found.integral == pytest.approx(1, abs=1e-3) and found.standard_error > 0
    normals = qmc.MultivariateNormalQMC([5, 7], engine=gpuprim.Sobol(2, rng=1)).random(
        256
    )
    assert normals.mean(0) == pytest.approx([5, 7], abs=0.02)


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_integrals_over_boxes(device):
    for top in 2, np.array([3.0, 3.0]), "2 * pi":
        side = 2 * math.pi if isinstance(top, str) else np.max(top)
        found = gpuprim.integrate(
            {
                "area": "1",
                "moment": """K *
            FIRST""",
            },
            2,
            lower=[-1, 0],
            upper=top,
            K=side,
            FIRST="x[0]",
            n_points=1024,
            rng=1,
            device=device,
        )
        assert found["area"].integral == pytest.approx((side + 1) * side, rel=1e-15)
        assert found["moment"].integral == pytest.approx(
            side**2 * (side**2 - 1) / 2, rel=1e-4
        )
    with pytest.raises(TypeError, match="'uper'"):
        gpuprim.integrate("x[0]", 1, uper=2)
