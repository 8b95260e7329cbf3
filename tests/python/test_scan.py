"""cumsum, scan and select, against NumPy."""

import numpy as np
import pytest
from samples import home

import gpuprim

RNG = np.random.default_rng(5)
X = RNG.standard_normal((6, 50, 7)).astype("f4")


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "i8"])
@pytest.mark.parametrize("axis", [None, 1])
def test_integer_sums_are_numpys(put, dtype, axis):
    values = (X * 40).astype("i8").astype(dtype)
    totals = home(gpuprim.cumsum(put(values), axis))
    np.testing.assert_array_equal(totals, np.cumsum(values, axis))
    assert totals.dtype.itemsize == 8


def test_integer_sums_wrap_and_keep_their_sign():
    assert gpuprim.cumsum(np.array([2**63 - 1, 1])).tolist() == [2**63 - 1, -(2**63)]
    assert gpuprim.cumsum(np.array([2**64 - 1, 2], "u8")).tolist() == [2**64 - 1, 1]
    assert gpuprim.cumsum(np.ones(3, "u1")).dtype == np.cumsum(np.ones(3, "u1")).dtype


@pytest.mark.parametrize("axis", [None, 0, 1, -1])
def test_reals_are_rounded_once(put, axis):
    values = np.round(X * 2**12) * np.float32(2**12) + np.float32(1)
    wanted = np.cumsum(values, axis, "f8").astype("f4")
    np.testing.assert_array_equal(
        home(gpuprim.cumsum(put(values), axis)), wanted, strict=True
    )


def test_views_dtypes_and_out(put):
    whole = np.round(X * 8)
    np.testing.assert_array_equal(
        home(gpuprim.cumsum(put(whole)[:, 1::2], 1)), whole[:, 1::2].cumsum(1)
    )
    for dtype in "f8", "i1":
        np.testing.assert_array_equal(
            home(gpuprim.cumsum(put(whole), 0, dtype)),
            whole.cumsum(0, dtype),
            strict=True,
        )
    own, other = put(whole), put(whole)
    for out in other, own:
        assert gpuprim.cumsum(own, 1, out=out) is out
        np.testing.assert_array_equal(home(out), whole.cumsum(1))
    with pytest.raises(ValueError, match="shape"):
        gpuprim.cumsum(own, out=own)


def test_no_elements_and_no_axes(put):
    assert home(gpuprim.cumsum(put(np.zeros((0, 3))), 1)).shape == (0, 3)
    assert home(gpuprim.cumsum(put(np.float32(2)), 0)).tolist() == [2]
    found = gpuprim.select(put(np.zeros(0, "i2")), "x > 0")
    assert home(found.positions).shape == home(found.values).shape == (0,)
    with pytest.raises(ValueError, match="axis"):
        gpuprim.cumsum(put(X), 3)


def test_other_operators(put):
    values = (X * 40).astype("i2")
    np.testing.assert_array_equal(
        home(gpuprim.scan(put(values), "min", 1)),
        np.minimum.accumulate(values, 1),
        strict=True,
    )
    products = gpuprim.scan(
        put(np.arange(1, 6)), combine="a * b", identity=1, exclusive=True
    )
    assert home(products).tolist() == [1, 1, 2, 6, 24]
    weights = np.arange(7, dtype="i4")
    np.testing.assert_array_equal(
        home(gpuprim.cumsum(put(values), -1, map="x * w + c", w=put(weights), c=2)),
        (values * weights + 2).cumsum(-1),
    )
    with pytest.raises(ValueError, match="identity"):
        gpuprim.scan(put(X), combine="a * b")


@pytest.mark.parametrize("threshold", [9, 3, -9])
@pytest.mark.parametrize("limit", [None, 0, 5, 10**9])
def test_select(put, threshold, limit):
    values = RNG.standard_normal((300, 400)).astype("f2")
    positions, found = gpuprim.select(put(values), "x > t", limit, t=threshold)
    wanted = np.flatnonzero(values > threshold)[:limit]
    np.testing.assert_array_equal(home(positions), wanted, strict=True)
    np.testing.assert_array_equal(home(found), values.ravel()[wanted], strict=True)


def test_select_by_a_mask_with_a_map_and_padded(put):
    values, mask = put(np.arange(6, dtype="u1").reshape(2, 3)), put([True, False, True])
    assert home(gpuprim.select(values, "m", m=mask).values).tolist() == [0, 2, 3, 5]
    found = gpuprim.select(values.T, "x > 3", 3, map="-x", pad=True)
    assert (home(found.positions).tolist(), home(found.values).tolist()) == (
        [3, 5, -1],
        [-4, -5, 0],
    )
    with pytest.raises(ValueError, match="limit"):
        gpuprim.select(values, "x", pad=True)


def test_a_graph_replays_both(torch_on_gpu):
    torch = torch_on_gpu
    x, graph = torch.zeros(1 << 20, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        totals, found = gpuprim.cumsum(x), gpuprim.select(x, "x > 0", 2, pad=True)
    for place in 900000, 7:
        x[place] = 1
        graph.replay()
        assert torch.equal(totals, x.cumsum(0))
    assert found.positions.tolist() == [7, 900000]


def test_past_2_to_the_32(torch_on_gpu):
    x = torch_on_gpu.ones(2**32 + 9, dtype=torch_on_gpu.uint8, device="cuda")
    totals = gpuprim.cumsum(x)
    for place in 0, 2**30, 2**31 + 1, 2**32 + 8:
        assert totals[place] == place + 1
    del totals
    torch_on_gpu.cuda.empty_cache()
    x[2**32 + 3] = 2
    assert gpuprim.select(x, "x > 1", 9).positions.tolist() == [2**32 + 3]
