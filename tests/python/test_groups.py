"""Reductions and histograms by groups, against NumPy and math.fsum."""

import math

import numpy as np
import pytest
from samples import home

import gpuprim


def wide(shape, dtype="f4"):
    rng = np.random.default_rng(1)
    return (rng.standard_normal(shape) * 2.0 ** rng.integers(-30, 30, shape)).astype(
        dtype
    )


def fsum_along(x, axis):
    return np.apply_along_axis(lambda row: math.fsum(row.tolist()), axis, x)


@pytest.mark.parametrize("axis", [0, -1, (0, 2), (), None])
def test_every_op_is_numpys(put, axis):
    x = wide((7, 30, 33))
    ops = "mean var min max count absmax norm"
    got, x8 = gpuprim.stats(put(x), ops, axis=axis, keepdims=True), x.astype("f8")
    along = {"axis": axis, "keepdims": True}
    assert np.array_equal(home(got.min), x.min(**along))
    assert np.array_equal(home(got.max), x.max(**along))
    assert np.array_equal(home(got.absmax), abs(x).max(**along))
    assert np.array_equal(home(got.count), np.ones_like(x).sum(**along))
    np.testing.assert_allclose(home(got.mean), x8.mean(**along), 1e-9)
    np.testing.assert_allclose(home(got["var"]), x8.var(**along), 1e-9)
    np.testing.assert_allclose(home(got.norm), np.sqrt((x8**2).sum(**along)), 1e-12)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_sums_of_views_are_exact(put, dtype):
    x = wide((60, 70), dtype)
    for view in (
        lambda a: a,
        lambda a: a.T,
        lambda a: a[::2, 1:],
        lambda a: a.T[3:, ::3],
    ):
        for axis in (0, 1):
            assert np.array_equal(
                home(gpuprim.sum(view(put(x)), axis)), fsum_along(view(x), axis)
            )


def test_positions_are_along_one_axis_and_flat_in_tiles(put):
    x = np.random.default_rng(2).integers(0, 5, (9, 10)).astype("i2")
    assert np.array_equal(
        home(gpuprim.stats(put(x).T, "argmax", axis=1).argmax), x.T.argmax(1)
    )
    flat = home(gpuprim.stats(put(x), "argmin", block=(4, 10)).argmin)
    assert flat.tolist() == [
        [10 * top + x[top : top + 4].argmin()] for top in (0, 4, 8)
    ]


def test_what_an_empty_group_lacks(put):
    got = gpuprim.stats(
        put(np.int32([[1, 2], [3, 4]])), "sum min mean argmax", axis=1, where="x > 2"
    )
    assert (got.sum.tolist(), got.min.tolist(), got.argmax.tolist()) == (
        [0, 7],
        [2**63 - 1, 3],
        [-1, 1],
    )
    assert np.array_equal(home(got.mean), [np.nan, 3.5], equal_nan=True)
    assert gpuprim.sum(put(np.zeros((0, 3), "f4")), 0).tolist() == [0, 0, 0]
    assert gpuprim.sum(put(np.zeros((0, 3), "f4")), 1).tolist() == []


def test_an_integer_sum_never_wraps(put):
    assert gpuprim.sum(put(np.int64([[2**62, -5], [-(2**63), 0]])), 1).tolist() == [
        2**62 - 5,
        -(2**63),
    ]
    with pytest.raises(OverflowError):
        gpuprim.sum(put(np.int64([[2**62, 2**62]])), 1)


def test_counts_and_histograms(put):
    x = np.random.default_rng(3).standard_normal((5, 400)).astype("f4")
    assert gpuprim.count(put(x), "x > 1", axis=0).tolist() == (x > 1).sum(0).tolist()
    counts, edges = gpuprim.histogram(put(x), 6, axis=1)
    wanted = np.histogram_bin_edges(x, 6)
    assert edges.tolist() == wanted.tolist()
    assert counts.tolist() == [np.histogram(row, wanted)[0].tolist() for row in x]
    density = gpuprim.histogram(put(x), 4, (-2, 2), True, axis=1)[0]
    np.testing.assert_allclose(
        home(density), [np.histogram(row, 4, (-2, 2), True)[0] for row in x]
    )


def test_a_list_of_tensors(put):
    arrays = [
        wide((40, 50)),
        wide(7),
        wide((3, 0)),
        np.int32([[5, -9]]),
        np.float16([300, 400]),
    ]
    got = gpuprim.stats([put(x) for x in arrays], "sum count", each=True)
    assert got.sum.tolist() == [math.fsum(x.ravel().tolist()) for x in arrays]
    assert got.count.tolist() == [x.size for x in arrays]
    rows = gpuprim.stats(
        [put(arrays[0]), put(arrays[3])], "absmax", each=True, axis=-1
    ).absmax
    assert [row.tolist() for row in rows] == [abs(arrays[0]).max(1).tolist(), [9]]
    assert len(gpuprim.stats([], "sum", each=True).sum) == 0


@pytest.mark.parametrize(
    "grouping",
    [
        {"axis": 2},
        {"axis": (1, -1)},
        {"block": 0},
        {"block": (1, 1, 1)},
        {"axis": 0, "block": 2},
    ],
)
def test_bad_groupings(grouping):
    with pytest.raises(ValueError):
        gpuprim.sum(np.ones((2, 3)), **grouping)


def test_a_graph_replays_many_tensors(torch_on_gpu):
    torch = torch_on_gpu
    tensors = [torch.ones(size, device="cuda") for size in (4, 1 << 20, 16)]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        got = gpuprim.stats(tensors, "sum norm", each=True)
    gpuprim.stats(tensors[::-1], "sum norm", each=True)
    tensors[2].fill_(3)
    graph.replay()
    assert (got.sum.tolist(), got.norm.tolist()) == ([4, 1 << 20, 48], [2, 1024, 12])
