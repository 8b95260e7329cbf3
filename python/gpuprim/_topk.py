"""The greatest or least elements."""

import operator
from typing import Any, NamedTuple

from ._arrays import DTYPES, Array, View, view_of
from ._call import Call
from ._grouping import WHOLE, grouping_of
from ._inputs import expression
from ._reductions import NanPolicy


class TopK(NamedTuple):
    values: Array
    indices: Array


def as_elements(values: Array, view: View) -> Array:
    """In the type of the array that they were taken from."""
    if view.type in ("f64", "i64", "u64"):
        return values
    return view.place.converted(values, DTYPES[view.type])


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
    if not count or (axis is not None and not is_whole and not view.array.shape[axis]):
        lists = [each[..., :0] for each in lists]
    if not is_whole and axis != -1:
        lists = [view.place.module.moveaxis(each, -1, axis) for each in lists]
    return TopK(as_elements(lists[0], view) if map is None else lists[0], lists[1])
