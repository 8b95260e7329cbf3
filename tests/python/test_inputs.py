"""Several arrays, keys, offsets and weights in Python, against NumPy and math.fsum."""

import math

import numpy as np
import pytest

import gpuprim

RNG = np.random.default_rng(5)
X = (RNG.standard_normal((20, 150)) * 2.0 ** RNG.integers(-20, 20, (20, 150))).astype(
    "f4"
)
Y = RNG.standard_normal((20, 150)).astype("f4")
K = RNG.integers(0, 7, X.shape)
INF, NAN = math.inf, math.nan


def same(got, expected):
    np.testing.assert_array_equal(np.array(got.tolist()), expected)


def sums_by(keys, values, groups):
    return [math.fsum(values[keys == key].tolist()) for key in range(groups)]


def test_a_large_value_leaves_other_groups_exact(put):
    keys = put([0, 1, 1])
    same(gpuprim.sum(put([1e17, 1, 1]), by=keys), [1e17, 2])
    same(gpuprim.sum(put([1.0, INF, 3, 2]), by=put([0, 1, 1, 2])), [1, INF, 2])
    same(gpuprim.sum(put([INF, -INF, 2]), by=put([0, 0, 1])), [NAN, 2])
    weights = put(np.float32([1e8, 1, 1, 1]))
    same(
        gpuprim.histogram(put([0.5, 1.5, 1.5, 1.5]), 2, (0, 2), weights=weights)[0],
        [1e8, 3],
    )


@pytest.mark.parametrize(
    "keys",
    [
        np.array([0, 2**63, 1, 2**64 - 1, 2**32, 1], "u8"),
        np.array([0, -1, 1, -(2**63), 2**32 + 1, 1]),
        np.array([0, -1, 1, -(2**31), 2, 1], "i4"),
        np.array([-0.0, NAN, 1, 0.5, 1e30, 1], "f4"),
    ],
    ids=["u64", "i64", "i32", "f32"],
)
def test_other_keys_belong_to_no_group(put, keys):
    same(gpuprim.sum(put(2.0 ** np.arange(6)), by=put(keys), groups=2), [1, 36])


def test_groups_reach_the_greatest_key_that_is_taken(put):
    values, keys = put(np.ones(6)), put([NAN, 2, INF, 7.5, -9, 4])
    same(gpuprim.count(values, by=keys), [0, 0, 1, 0, 1])
    same(gpuprim.count(values, "k < top", by="k", k=keys, top=3), [0, 0, 1])
    assert gpuprim.sum(values, by="-x").shape == (0,)
    for groups in (3, 9, 2, 0, 5):
        same(gpuprim.sum(put(X), by=put(K), groups=groups), sums_by(K, X, groups))
    with pytest.raises(ValueError, match="groups"):
        gpuprim.sum(values, by=put(np.full(6, 2**40)))


def test_statistics_by_key(put):
    got = gpuprim.stats(
        put(X), "mean std min argmax count", by=put(K[:, :1]), ddof=1, groups=8
    )
    keys = np.broadcast_to(K[:, :1], X.shape)
    for key in np.unique(keys).tolist():
        own = X[keys == key].astype("f8")
        assert got.mean[key].item() == math.fsum(own) / own.size
        assert got.std[key].item() == pytest.approx(own.std(ddof=1), rel=1e-12)
        assert got.min[key].item() == own.min()
        assert X.flat[got.argmax[key].item()] == own.max()
    assert math.isnan(got.mean[7].item())
    assert (got.argmax[7].item(), got.count[7].item()) == (-1, 0)


@pytest.mark.parametrize("dtype", ["i8", "i4"])
def test_segments_may_be_empty_anywhere(put, dtype):
    ends = np.array(
        [2, 2, 2, 3, 900, *[901] * 100, *range(902, 990), 2990, 2990], dtype
    )
    expected = [math.fsum(X.flat[a:b].tolist()) for a, b in zip(ends, ends[1:])]
    same(gpuprim.sum(put(X), offsets=put(ends)), expected)
    same(gpuprim.sum(put(X), offsets=ends.tolist()), expected)
    same(gpuprim.count(put(X), "1", offsets=put(ends.repeat(2))[::2]), np.diff(ends))


@pytest.mark.parametrize(
    ("ends", "position"), [([0, 3, 2, 5], 2), ([0, 6], 1), ([-1, 2], 0)]
)
def test_wrong_offsets_are_refused_with_their_position(put, ends, position):
    with pytest.raises(ValueError, match=f"at position {position} "):
        gpuprim.sum(put(np.ones(5)), offsets=put(ends))


def test_fields_of_two_arrays(put):
    fields = {
        "worst": "max(abs(x - y))",
        "dot": "sum(f64(x) * y)",
        "where": "argmax(y)",
    }
    whole = gpuprim.reduce(fields, x=put(X), y=put(Y))
    products = X.astype("f8") * Y
    assert dict(whole) == {
        "worst": abs(X - Y).max(),
        "dot": math.fsum(products.flat),
        "where": Y.argmax(),
    }
    rows = gpuprim.reduce(fields, x=put(X), y=put(Y), axis=1, keepdims=True)
    same(rows.dot, [[math.fsum(row)] for row in products])
    same(rows.where, Y.argmax(1, keepdims=True))
    keyed = gpuprim.reduce(
        {"mean": "sum(a) / count(a)", "n": "count(a)"}, a=put(X), by=put(K)
    )
    same(keyed.mean, np.array(sums_by(K, X, 7)) / np.bincount(K.flat))
    assert str(keyed.n.dtype).endswith("int64") and "uint" not in str(keyed.n.dtype)


def test_integer_fields_stay_integers(put):
    fields = {"total": "sum(a)", "least": "min(a)", "at": "argmin(a)"}
    values = put(np.array([2**62, 2**62, -3, 2**62 + 1]))
    assert dict(gpuprim.reduce(fields, a=values)) == {
        "total": 3 * 2**62 - 2,
        "least": -3,
        "at": 2,
    }
    assert dict(gpuprim.reduce(fields, a=values, where="a == 1")) == {
        "total": 0,
        "least": None,
        "at": None,
    }


def test_keywords_are_arrays_or_numbers(put):
    x, y = put(X), put(Y)
    for t in (0.5, -3, 1e-7, INF, np.float32(0.1), np.array(2.5), True):
        assert gpuprim.count(x, "x > t", t=t).item() == (X > t).sum()
        assert (
            gpuprim.count(x, "x > y + t", y=y, t=t).item()
            == (X > Y + np.float32(t)).sum()
        )
    assert gpuprim.count(x, "x > t", t=y.max()).item() == (X > Y.max()).sum()
    assert gpuprim.sum(x, map="x * s", s=y[0]).item() == math.fsum((X * Y[0]).flat)
    assert gpuprim.stats(x.T, "max", map="x - y", y=y.T).max == (X - Y).max()
    same(gpuprim.count(x[:, :1], "x > y", y=y[0], axis=0), (X[:, :1] > Y[0]).sum(0))
    same(
        gpuprim.stats([x, y], "max", each=True, where="x < t", t=1).max,
        [X[X < 1].max(), Y[Y < 1].max()],
    )
    assert gpuprim.sum(put(K), map="x * m", m=put(K > 2)) == K[K > 2].sum()


def test_mistakes_in_keywords_are_named():
    for error, message, call in (
        (TypeError, "'axes', which no expression uses", lambda: gpuprim.sum(X, axes=1)),
        (TypeError, "results have 64 bits", lambda: gpuprim.sum(X, dtype="f8")),
        (TypeError, "multiple values for 'x'", lambda: gpuprim.sum(X, map="x", x=Y)),
        (
            ValueError,
            r"x \(20, 150\), y \(20,\)",
            lambda: gpuprim.count(X, "x > y", y=Y[:, 0]),
        ),
        (ValueError, r"'z'.*\by\b", lambda: gpuprim.count(X, "y > z", y=Y)),
        (ValueError, "only one of", lambda: gpuprim.sum(X, 1, by=K)),
        (ValueError, "needs by", lambda: gpuprim.sum(X, groups=3)),
        (ValueError, "their case", lambda: gpuprim.count(X, "y > Y", y=Y, Y=X)),
        (ValueError, "aggregate", lambda: gpuprim.reduce({"bad": "x + max(x)"}, x=X)),
    ):
        with pytest.raises(error, match=message):
            call()


def test_bincount(put):
    keys = K.ravel()
    same(gpuprim.bincount(put(keys)), np.bincount(keys))
    same(gpuprim.bincount(put(keys.astype("u1")), put(X.ravel()), 9), sums_by(K, X, 9))
    whole = gpuprim.bincount(put(keys), put(keys))
    same(whole, np.bincount(keys, keys))
    assert "float64" in str(whole.dtype)
    same(gpuprim.bincount(put(keys[:0]), minlength=2), [0, 0])
    assert gpuprim.bincount([]).shape == (0,)
    for error, arguments in (
        (ValueError, [[1, -1]]),
        (TypeError, [[1.5]]),
        (ValueError, [[[1]]]),
        (ValueError, [[1, 2], [1.0]]),
    ):
        with pytest.raises(error):
            gpuprim.bincount(*map(put, arguments))


@pytest.mark.parametrize("bins", [(7,), (10, (-1, 1)), ([-2, -0.1, 0, 0.3, 9],)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_weighted_histograms(put, bins, dtype):
    weights = (8 * X.clip(-99, 99)).round().astype(dtype)
    for density in (None, True):
        got = gpuprim.histogram(put(Y), *bins, density=density, weights=put(weights))
        expected = np.histogram(Y, *bins, density=density, weights=weights.astype("f8"))
        same(got[1], expected[1])
        np.testing.assert_allclose(
            got[0].tolist(), expected[0], 1e-14 if density else 0
        )


def test_weighted_histograms_by_groups(put):
    inside = np.digitize(Y, [-9, 0, 9]) - 1
    rows = gpuprim.histogram(
        put(Y), 2, (-9, 9), weights="w", w=put(X), axis=1, keepdims=True
    )[0]
    same(rows, [[sums_by(bins, row, 2)] for bins, row in zip(inside, X)])
    keyed = gpuprim.histogram(put(Y), 2, (-9, 9), by=put(K))[0]
    same(keyed, np.bincount((2 * K + inside).flat).reshape(7, 2))


def test_the_upper_edge_of_either_dimension_is_in_the_last_bin(put):
    x, y = put([0.0, 1, 0, 1, 1.5, NAN]), put([1.0, 0, 0, 1, 0, 0])
    same(gpuprim.histogram2d(x, y, 2, [[0, 1], [0, 1]])[0], [[1, 1], [1, 1]])


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"bins": (3, 8), "range": [(-1, 1), None]},
        {"bins": [-3, 0, 0.5, 2]},
        {"bins": [4, [-3, 0, 2]], "density": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_histogram2d_is_numpys(put, arguments, dtype):
    x, y = Y[:10].ravel(), Y[10:].ravel().astype(dtype)
    got, expected = (
        gpuprim.histogram2d(put(x), put(y), **arguments),
        np.histogram2d(x, y, **arguments),
    )
    assert "float64" in str(got[0].dtype)
    np.testing.assert_allclose(
        got[0].tolist(), expected[0], 1e-6 if "density" in arguments else 0
    )
    same(got[1], expected[1])
    same(got[2], expected[2])


@pytest.mark.parametrize("rank", [1, 3, 4])
def test_histogramdd_is_numpys(put, rank):
    points = Y.reshape(-1, rank)
    weights, bins = K.ravel()[: len(points)], [2, 5, 3, 4][:rank]
    got = gpuprim.histogramdd(put(points), bins, weights=put(weights))
    expected = np.histogramdd(points, bins, weights=weights)
    for own, theirs in zip([got[0], *got[1]], [expected[0], *expected[1]]):
        same(own, theirs)
    taken = gpuprim.histogramdd(
        put(points), bins, [(-1, 1)] * rank, where="x > t", t=0
    )[0]
    same(taken, np.histogramdd(points[points[:, 0] > 0], bins, [(-1, 1)] * rank)[0])
