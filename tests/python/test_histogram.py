import numpy as np
import pytest
from samples import sample

import gpuprim

T = 1_700_000_000_000_000_000  # a time in nanoseconds


@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f4", "f8"])
def test_histogram_is_numpys(put, dtype):
    x = sample(dtype)
    given = put(x)
    counts, edges = gpuprim.histogram(given, 37, (-5, 60.5))
    wanted = np.histogram(x, 37, (-5, 60.5))
    assert (counts.tolist(), edges.tolist()) == (wanted[0].tolist(), wanted[1].tolist())
    assert type(counts) is type(edges) is type(given)
    assert str(counts.device) == str(given.device)


def test_histogram_takes_numpys_arguments(put):
    x = sample("f8")
    for arguments in (
        {},
        {"bins": np.int64(3)},
        {"bins": [-9, 0, 0.5, 1000]},
        {"bins": 4, "range": [0, 1]},
    ):
        counts, edges = gpuprim.histogram(a=put(x), **arguments)
        wanted = np.histogram(x, **arguments)
        assert (counts.tolist(), edges.tolist()) == (
            wanted[0].tolist(),
            wanted[1].tolist(),
        )
    density, _ = gpuprim.histogram(put(x), put([0.0, 1.0, 50.0]), density=True)
    assert density.tolist() == pytest.approx(
        np.histogram(x, [0, 1, 50], density=True)[0].tolist(), rel=1e-14
    )
    counts, _ = gpuprim.histogram(put(x), 2, (0, 40), where="x < 0", map="-x")
    assert counts.tolist() == np.histogram(-x[x < 0], 2, (0, 40))[0].tolist()


def check(put, x, bins, range=None):
    for density in (False, True):
        got = gpuprim.histogram(put(x), bins, range, density)
        wanted = np.histogram(x, bins, range, density)
        assert got[1].tolist() == wanted[1].tolist(), (bins, range)
        assert got[0].tolist() == pytest.approx(wanted[0].tolist(), rel=1e-15, abs=0), (
            bins,
            range,
        )


def around(edges, dtype):
    """On each edge, and on both sides of it."""
    on = edges.astype(dtype)
    if on.dtype.kind != "f":
        return np.concatenate([on - 1, on, on + 1])
    return np.concatenate([np.nextafter(on, -np.inf), on, np.nextafter(on, np.inf)])


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "i8"])
@pytest.mark.parametrize(
    "end", [float, int, np.float16, np.float32, np.float64, np.int64]
)
def test_a_range_of_any_type_has_numpys_edges(put, dtype, end):
    rng = np.random.default_rng(2)
    for _ in range(6):
        ends = end(rng.uniform(-20, -1)), end(rng.uniform(1, 30))
        edges = np.histogram_bin_edges(np.empty(0, dtype), 37, ends)
        check(put, around(edges, dtype), 37, ends)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "i8"])
def test_without_a_range_the_edges_are_numpys(put, dtype):
    rng = np.random.default_rng(3)
    for _ in range(12):
        ends = np.array([rng.uniform(-20, -1), rng.uniform(1, 30)]).astype(dtype)
        check(put, around(np.histogram_bin_edges(ends, 37), dtype).clip(*ends), 37)
    check(put, np.full(3, 7.1).astype(dtype), 37)
    edges = gpuprim.histogram(put(np.empty(0, dtype)), 37)[1]
    assert edges.tolist() == np.histogram(np.empty(0, dtype), 37)[1].tolist()


def test_long_integers_without_a_range_are_rounded_as_numpy_rounds_them(put):
    check(put, T + np.arange(1, 100_000, 7), 10)
    check(put, np.random.default_rng(4).integers(-(2**62), 2**62, 999), 10)


def test_listed_edges_are_not_rounded_to_the_samples(put):
    x = np.float32([0.7, 0.9])
    assert gpuprim.histogram(put(x), [0, 0.7, 0.9, 1])[0].tolist() == [1, 1, 0]
    for edges in ([0, 0.7, 0.9], np.float32([0, 0.7, 0.9]), [0, 0.7 - 2e-8, 0.7, 1]):
        check(put, around(np.array(edges), "f4"), edges)


def test_equal_ends_move_apart(put):
    check(put, np.float32([3, 3, 2.5, 4]), 4, (3, 3))
    check(put, np.float32([0.1, 0.2]), 4, (np.float32(0.1), np.float32(0.1)))
    assert gpuprim.histogram(put(np.int64([T + 1])), 2, (T + 1, T + 1))[0].tolist() == [
        0,
        1,
    ]


@pytest.mark.parametrize("range", [None, (1, 1 + 2**-22)])
def test_edges_that_numpy_would_let_coincide_stay_apart(put, range):
    density, edges = gpuprim.histogram(put(np.float32([1, 1 + 2**-22])), 8, range, True)
    assert edges.tolist() == [1 + i * 2**-25 for i in np.arange(9)]
    assert density.tolist() == [2**24, 0, 0, 0, 0, 0, 0, 2**24]


@pytest.mark.parametrize(
    "arguments",
    [
        ([T, T + 100, T + 200],),
        (np.int64([T, T + 100, T + 200]),),
        (2, (T, T + 200)),
        (2, np.uint64([T, T + 200])),
    ],
)
def test_whole_edges_are_exact(put, arguments):
    x = put(np.int64([T + 1, T + 50, T + 150, T + 199]))
    counts, edges = gpuprim.histogram(x, *arguments)
    assert (counts.tolist(), edges.tolist()) == ([2, 2], [T, T + 100, T + 200])
    assert gpuprim.histogram(x, *arguments, density=True)[0].tolist() == [0.005, 0.005]
    assert gpuprim.histogram(x, 2)[0].tolist() == [2, 2]
    assert gpuprim.histogram(x, 2, density=True)[0].tolist() == [2 / 99 / 4] * 2


@pytest.mark.parametrize("bins", [np.eye(2), [[0, 1], [1, 2]], 0.99])
def test_wrong_bins_raise_what_numpy_raises(bins):
    with pytest.raises(ValueError, match="bins"):
        gpuprim.histogramdd(np.ones((2, 1)), [bins])
