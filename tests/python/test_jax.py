"""JAX's arrays in and out, on its default device."""

import numpy as np
import pytest

import gpuprim


def test_results_are_jaxs_and_keep_their_64_bits(jax):
    values = np.float32([[2**30, 1, 3], [4, 6, 5]])
    x = jax.numpy.asarray(values)
    plan = gpuprim.Plan("[reduce]\nops = sum, max")
    plan.update(x)
    pairs = [
        (gpuprim.sum(x), 2**30 + 19),
        (gpuprim.sum(x.astype("int8")[1]), 15),
        (gpuprim.count(x, "x < y", y=x[1]), 2),
        (gpuprim.histogram(x, 2, (0, 8))[0], [2, 3]),
        (gpuprim.stats(x, "min", axis=1).min, [1, 4]),
        (gpuprim.stats([x, x[1]], "min", each=True).min, [1, 4]),
        (gpuprim.reduce({"n": "count(a)"}, a=x, axis=0).n, [2, 2, 2]),
        (gpuprim.quantile(x, [0, 1], axis=1), [[1, 4], [2**30, 6]]),
        (gpuprim.topk(x, 1, axis=0).indices, [[0, 1, 1]]),
        (gpuprim.cumsum(x[1].astype("bfloat16")), [4, 10, 15]),
        (gpuprim.select(x, "x == 6").positions, [4]),
        (gpuprim.sobol(2, 1, scramble=False, like=x), [[0], [0.5]]),
        (gpuprim.Sobol(1, scramble=False, like=x).random(2), [[0], [0.5]]),
        (plan.result().sum, 2**30 + 19),
        (gpuprim.Plan("[scan]")(x[1])["values"], [4, 10, 15]),
    ]
    for found, wanted in pairs:
        assert isinstance(found, jax.Array) and found.devices() == x.devices()
        assert found.tolist() == wanted
    assert gpuprim.sum(x[1]).astype("float32") + x[1, 0] == 19


def test_a_traced_array_is_refused(jax):
    with pytest.raises(TypeError, match="inside jax.jit"):
        jax.jit(gpuprim.sum)(jax.numpy.ones(3))
