"""Exact quantiles, and the greatest or least elements."""

import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy

from ._arrays import DTYPES, Array, View, given_out, view_of
from ._call import Call
from ._grouping import WHOLE, Axes, grouping_of
from ._inputs import expression
from ._reductions import NanPolicy

Method = Literal["linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf"]
Fractions = float | Sequence[float] | Array

_MOST_AT_ONCE = 1024


class TopK(NamedTuple):
    values: Array
    indices: Array


def _as_elements(values: Array, view: View) -> Array:
    """In the type of the array that they were taken from."""
    if view.type in ("f64", "i64", "u64"):
        return values
    return view.place.converted(values, DTYPES[view.type])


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
    keeps the type of `a`. Groups and further keywords are as for `sum`.
    """
    view, fractions = view_of(a), _fractions(q, 1, "quantiles")
    grouping = grouping_of(axis, block, keepdims, view.array.ndim)
    listed, pieces = fractions.ravel().tolist(), []
    for start in range(0, max(len(listed), 1), _MOST_AT_ONCE):
        settings = (
            ("reduce.quantiles", tuple(listed[start : start + _MOST_AT_ONCE]) or (0,)),
            ("reduce.method", method),
            ("reduce.where", expression(where)),
            ("reduce.map", expression(map)),
            ("reduce.nan", nan_policy),
        )
        call = Call(settings, {"x": a}, named, groups, offsets, by=by)
        (piece,) = call.fields(("quantiles",), grouping)
        pieces.append(view.place.module.moveaxis(piece, -1, 0))
    found = pieces[0] if len(pieces) == 1 else view.place.joined(pieces)
    found = found[: len(listed)].reshape((*fractions.shape, *found.shape[1:]))
    if map is None and method not in ("linear", "midpoint"):
        found = _as_elements(found, view)
    return given_out(found, out)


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


def topk(
    a: Array,
    k: int,
    axis: int | None = -1,
    largest: bool = True,
    *,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
    **named: Any,
) -> TopK:
    """The `k` greatest or least values along an axis, sorted, and their indices, where `a` is.

    >>> gpuprim.topk([7, 1, 7, 7], 2)
    TopK(values=array([7, 7]), indices=array([0, 2]))

    Equal values come in the order of their indices, and NaN is the greatest. With `axis=None` the
    indices count through the whole array. A list is no longer than its axis. If `where` leaves it
    short, the indices at its end are -1.
    """
    view, count = view_of(a), operator.index(k)
    if count < 0:
        raise ValueError("k must not be negative")
    is_whole = axis is None or (not view.array.ndim and axis in (0, -1))
    settings = (
        ("topk.k", max(count, 1)),
        ("topk.order", "descending" if largest else "ascending"),
        ("topk.where", expression(where)),
        ("topk.map", expression(map)),
        ("topk.nan", nan_policy),
    )
    grouping = WHOLE if is_whole or axis is None else grouping_of(operator.index(axis))
    lists = Call(settings, {"x": a}, named).fields(("values", "positions"), grouping)
    if not count:
        lists = [each[..., :0] for each in lists]
    if not is_whole and axis != -1:
        lists = [view.place.module.moveaxis(each, -1, axis) for each in lists]
    return TopK(_as_elements(lists[0], view) if map is None else lists[0], lists[1])
