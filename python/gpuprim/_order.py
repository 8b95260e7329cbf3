"""Exact quantiles."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy

from ._arrays import Array, given_out, view_of
from ._call import Call
from ._grouping import Axes, grouping_of
from ._inputs import expression
from ._quantile_methods import DERIVED_METHODS, derived_quantiles, weighted_quantiles
from ._reductions import NanPolicy
from ._topk import as_elements

Method = Literal[
    "linear",
    "lower",
    "higher",
    "nearest",
    "midpoint",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
]
Fractions = float | Sequence[float] | Array

_MOST_AT_ONCE = 1024
_PICKING = "lower", "higher", "nearest", "inverted_cdf", "closest_observation"


def _fractions(q: Fractions, whole: int, name: str) -> Any:
    given = numpy.asarray(q.tolist() if hasattr(q, "tolist") else q, numpy.float64)
    if not ((given >= 0) & (given <= whole)).all():
        hint = ": write 50 percent as 0.5" * bool(whole == 1 and (given > 1).any())
        raise ValueError(f"{name} must be in the range [0, {whole}]{hint}")
    return given / whole


def quantile(
    a: Array,
    q: Fractions,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
    *,
    weights: Array | None = None,
    block: Axes = None,
    by: Array | str | None = None,
    groups: int | None = None,
    offsets: Array | None = None,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
    **named: Any,
) -> Array:
    """As numpy.quantile, where `a` is, and exact at any size. `a` is never changed or copied.

    >>> gpuprim.quantile([1, 2, 4, 8], [0.5, 1])
    array([3., 8.])

    The axes of `q` come first. Neighbours are mixed in float64, and a method that picks an element
    keeps the type of `a`. Groups and further keywords are as for `sum`. With `weights`, it sorts.
    """
    view, fractions = view_of(a), _fractions(q, 1, "quantiles")
    grouping = grouping_of(axis, block, keepdims, view.array.ndim)

    def found_by(method: str, listed: list[float]) -> Array:
        pieces = []
        for start in range(0, max(len(listed), 1), _MOST_AT_ONCE):
            settings = (
                (
                    "reduce.quantiles",
                    tuple(listed[start : start + _MOST_AT_ONCE]) or (0,),
                ),
                ("reduce.method", method),
                ("reduce.where", expression(where)),
                ("reduce.map", expression(map)),
                ("reduce.nan", nan_policy),
            )
            call = Call(settings, {"x": a}, named, groups, offsets, by=by)
            (piece,) = call.fields(("quantiles",), grouping)
            pieces.append(view.place.module.moveaxis(piece, -1, 0))
        return (pieces[0] if len(pieces) == 1 else view.place.joined(pieces))[
            : len(listed)
        ]

    is_plain = not named and all(each is None for each in (block, by, offsets, where))
    if weights is not None:
        if method != "inverted_cdf" or not is_plain or map is not None:
            raise ValueError(
                "weights need method='inverted_cdf', and take no other keywords but axis and keepdims"
            )
        found = weighted_quantiles(
            view, fractions.ravel(), grouping, weights, nan_policy == "omit"
        )
    elif method in DERIVED_METHODS:
        if not is_plain or nan_policy == "omit":
            raise ValueError(
                f"the method {method} needs the size of the groups ahead, so it leaves nothing out, and takes only an axis"
            )
        found = derived_quantiles(view, fractions.ravel(), grouping, method, found_by)
    else:
        found = found_by(method, fractions.ravel().tolist())
    found = found.reshape((*fractions.shape, *found.shape[1:]))
    if map is None and weights is None and method in _PICKING:
        found = as_elements(found, view)
    return given_out(found[()] if isinstance(found, numpy.ndarray) else found, out)


def percentile(a: Array, q: Fractions, *arguments: Any, **keywords: Any) -> Array:
    """`quantile`, with `q` from 0 to 100.

    >>> float(gpuprim.percentile([1, 2, 4, 8], 50))
    3.0
    """
    return quantile(a, _fractions(q, 100, "percentiles"), *arguments, **keywords)


def median(
    a: Array,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    **keywords: Any,
) -> Array:
    """As numpy.median: `quantile` at 0.5.

    >>> gpuprim.median([[1, 2, 9], [4, 4, 5]], axis=1)
    array([2., 4.])
    """
    return quantile(a, 0.5, axis, out, overwrite_input, "linear", keepdims, **keywords)


def nanquantile(a: Array, q: Fractions, *arguments: Any, **keywords: Any) -> Array:
    """`quantile` of the elements that are not NaN.

    >>> float(gpuprim.nanquantile([1, numpy.nan, 5], 0.25))
    2.0
    """
    return quantile(a, q, *arguments, nan_policy="omit", **keywords)


def nanpercentile(a: Array, q: Fractions, *arguments: Any, **keywords: Any) -> Array:
    """`percentile` of the elements that are not NaN.

    >>> float(gpuprim.nanpercentile([1, numpy.nan, 5], 25))
    2.0
    """
    return percentile(a, q, *arguments, nan_policy="omit", **keywords)


def nanmedian(a: Array, *arguments: Any, **keywords: Any) -> Array:
    """`median` of the elements that are not NaN.

    >>> float(gpuprim.nanmedian([1, numpy.nan, 5]))
    3.0
    """
    return median(a, *arguments, nan_policy="omit", **keywords)
