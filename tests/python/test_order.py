"""Quantiles, top-k and the rules for bins in Python, against NumPy."""

import math

import numpy as np
import pytest
from samples import home, sample

import gpuprim

RNG = np.random.default_rng(9)
X = RNG.standard_normal((7, 40, 33))
INF, NAN, TOP = math.inf, math.nan, np.finfo("f8").max
METHODS = "linear lower higher nearest midpoint inverted_cdf".split()


def same(got, expected, tolerance=0):
    assert tuple(got.shape) == np.shape(expected)
    got = np.array(got.tolist()).reshape(got.shape)
    if tolerance:
        np.testing.assert_allclose(got, expected, tolerance)
    else:
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ([1, 2, INF], 2),
        (np.float16([50016, 50016]), 50016),
        ([TOP, np.nextafter(TOP, 0)], np.nextafter(TOP, 0)),
        ([-TOP, TOP], 0),
        ([INF, INF], INF),
        ([1, INF], INF),
        ([-INF, INF], NAN),
        ([1, NAN, 3], NAN),
        ([NAN, NAN], NAN),
        (np.zeros(0), NAN),
        ([True, False], 0.5),
    ],
)
def test_medians_at_the_limits(put, values, wanted):
    same(gpuprim.median(put(values)), wanted)


def test_large_integers_come_back_exactly(put):
    values = put(np.int64([2**62 + 1, 2**62 + 3, 5]))
    assert gpuprim.quantile(values, 0.5, method="lower").tolist() == 2**62 + 1
    assert gpuprim.topk(values, 1).values.tolist() == [2**62 + 3]


@pytest.mark.parametrize("method", METHODS)
def test_methods_are_numpys(put, method):
    fractions = [0.5, 0, 1, 0.001, 0.25, 0.7, 0.25]
    for values in X[0, 0], RNG.integers(-99, 99, 1238, "i1"):
        wanted = np.quantile(values.astype("f8"), fractions, method=method)
        same(gpuprim.quantile(put(values), fractions, method=method), wanted)


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
def test_shapes_are_numpys(put, axis):
    fractions = [[0.1, 0.9], [0.3, 0.5]]
    same(gpuprim.quantile(put(X), fractions, axis), np.quantile(X, fractions, axis))
    same(
        gpuprim.percentile(put(X), [75], axis, keepdims=True),
        np.percentile(X, [75], axis, keepdims=True),
    )


def test_views_are_read_in_place_and_left_as_they_are(put):
    wide = RNG.standard_normal((600, 700)).astype("f4")
    array = put(wide)
    for view, wanted in (array.T, wide.T), (array[::2, 1:], wide[::2, 1:]):
        for axis in None, 0:
            same(
                gpuprim.quantile(view, 0.3, axis, method="lower"),
                np.quantile(wanted, 0.3, axis, method="lower"),
            )
        same(gpuprim.topk(view, 3, None).indices, np.argsort(-wanted, None)[:3])
    same(array, wide)


def test_nan_is_left_out_on_request(put):
    holed = np.where(X > 1, NAN, X)
    same(gpuprim.nanmedian(put(holed), 1), np.nanmedian(holed, 1), 1e-12)
    same(gpuprim.nanquantile(put(holed), [0.2]), np.nanquantile(holed, [0.2]))
    same(gpuprim.nanpercentile(put(holed), 20), np.nanpercentile(holed, 20))


def test_groups_and_further_inputs(put):
    keys, flat = RNG.integers(0, 5, X.size), X.ravel()
    same(
        gpuprim.quantile(put(flat), 0.9, by=put(keys)),
        [np.quantile(flat[keys == key], 0.9) for key in range(5)],
    )
    same(
        gpuprim.median(put(flat), offsets=put([0, 0, 3, 100])),
        [NAN, np.median(flat[:3]), np.median(flat[3:100])],
        1e-12,
    )
    found = gpuprim.reduce(
        {"error": "median(abs(x - y))", "mean": "mean(x)"}, x=put(X), y=put(X[0])
    )
    assert found.error == pytest.approx(np.median(abs(X - X[0])), 1e-12)
    each = gpuprim.stats(
        [put(X), put(X[0, 0]), put(flat[:0])], "median count", each=True
    )
    same(each.median, [np.median(X), np.median(X[0, 0]), NAN], 1e-12)
    same(each.count, [X.size, 33, 0])


def test_more_quantiles_than_one_plan_takes(put):
    fractions, out = np.linspace(0, 1, 1500), put(np.zeros(1500))
    assert gpuprim.quantile(put(X), fractions, out=out) is out
    same(out, np.quantile(X, fractions))
    same(gpuprim.quantile(put(X), [], 0), np.zeros((0, 40, 33)))


@pytest.mark.parametrize("fraction", [50, -0.1, NAN])
def test_a_fraction_outside_0_to_1_is_refused(fraction):
    with pytest.raises(ValueError, match="as 0.5" if fraction == 50 else r"\[0, 1\]"):
        gpuprim.quantile(X, fraction)


def test_ties_come_in_the_order_of_their_positions(put):
    same(gpuprim.topk(put([7, 1, 7, 7]), 2).indices, [0, 2])
    values, indices = gpuprim.topk(put(np.float32([-0.0, NAN, 0, INF])), 9)
    same(indices, [1, 3, 0, 2])
    assert str(values.tolist()) == "[nan, inf, -0.0, 0.0]"
    assert str(values.dtype).endswith("float32")


@pytest.mark.parametrize("bits", [8, 16])
def test_a_crowded_bucket_loses_nothing(put, bits):
    rows = (0x3F800000 + RNG.integers(0, 2**bits, (3, 9000))).astype("u4").view("f4")
    same(gpuprim.topk(put(rows), 50).indices, np.argsort(-rows, kind="stable")[:, :50])


def test_lists_stand_where_their_axis_stood(put):
    values, indices = gpuprim.topk(put(X), 4, 1, largest=False)
    same(indices, np.argsort(X, 1)[:, :4])
    same(values, np.sort(X, 1)[:, :4])
    same(gpuprim.topk(put(X), 10**6, 0).indices, np.argsort(-X, 0))
    same(gpuprim.topk(put(X), 0).values, np.zeros((7, 40, 0)))
    same(gpuprim.topk(put(X[:, :0]), 3, 1).values, np.zeros((7, 0, 33)))
    same(gpuprim.topk(put(X[:0, :0]), 3, 1).values, np.zeros((0, 0, 33)))
    same(gpuprim.topk(put([1.0, 5, 3]), 3, where="x < t", t=4).indices, [2, 0, -1])


@pytest.mark.parametrize("rule", "auto fd doane scott stone rice sturges sqrt".split())
def test_rules_for_bins_are_numpys(put, rule):
    skewed = np.exp(X.ravel()[:1024])
    cases = [
        (skewed, None),
        (skewed.astype("f4"), (0.5, 4)),
        (np.ones(5), None),
        (skewed[:0], None),
    ]
    for values, ends in [*cases, (RNG.integers(0, 9, 999), None)][
        : 2 if rule == "stone" else None
    ]:
        for got, wanted in zip(
            gpuprim.histogram(put(values), rule, ends), np.histogram(values, rule, ends)
        ):
            same(got, wanted)


def test_a_rule_takes_no_weights():
    with pytest.raises(TypeError, match="no weights"):
        gpuprim.histogram(X, "auto", weights=X)
    with pytest.raises(ValueError, match="sturges"):
        gpuprim.histogram(X, "best")


@pytest.mark.parametrize(
    "method",
    [
        "averaged_inverted_cdf",
        "closest_observation",
        "interpolated_inverted_cdf",
        "hazen",
        "weibull",
        "median_unbiased",
        "normal_unbiased",
    ],
)
def test_numpys_other_methods(put, method):
    x, q = sample("f8", 120).reshape(4, 30), np.linspace(0, 1, 17)
    for axis in None, 0, 1:
        np.testing.assert_array_equal(
            home(gpuprim.quantile(put(x), q, axis, method=method)),
            np.quantile(x, q, axis, method=method),
        )
    assert gpuprim.quantile(put([1, np.inf, np.inf]), 0.9, method=method) == np.inf
    with pytest.raises(ValueError, match="leaves nothing out"):
        gpuprim.nanquantile(x, 0.5, method=method)


def test_weighted_quantiles_are_those_of_repeated_elements(put):
    x, repeats, q = (
        sample("f4", 12).reshape(3, 4),
        np.array([0, 3, 1, 4]),
        [0, 0.125, 0.3, 0.5, 1],
    )
    options = {"axis": 1, "method": "inverted_cdf"}
    wanted = np.quantile(np.repeat(x, repeats, 1), q, **options)
    for weights in repeats, put(np.tile(repeats, (3, 1))):
        np.testing.assert_array_equal(
            home(gpuprim.quantile(put(x), q, weights=weights, **options)),
            wanted,
            strict=True,
        )
    holed, options = (
        put([[np.nan, 1, 2], [np.nan] * 3]),
        {"weights": [9, 1, 2], **options},
    )
    np.testing.assert_array_equal(
        home(gpuprim.nanquantile(holed, 0.5, **options)), [2, np.nan]
    )
    assert np.isnan(home(gpuprim.quantile(holed, 0, **options))).all()
    for weights in [1, -1], [0, 0], [1, np.inf], [1, 2, 3]:
        with pytest.raises(ValueError, match="weights"):
            gpuprim.quantile([1, 2], 0.5, method="inverted_cdf", weights=weights)
