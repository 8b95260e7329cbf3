"""The greatest or least elements."""

import functools
import operator
from typing import Any, NamedTuple

from ._arrays import DTYPES, Array, View, view_of
from ._call import Call
from ._descriptors import Descriptors
from ._group_fields import group_fields
from ._grouping import WHOLE, Grouping, Shape, grouping_of
from ._inputs import expression
from ._reductions import NanPolicy

_FIELDS = "values", "positions"


class TopK(NamedTuple):
    values: Array
    indices: Array


def as_elements(values: Array, view: View) -> Array:
    """In the type of the array that they were taken from."""
    if view.type in ("f64", "i64", "u64"):
        return values
    return view.place.converted(values, DTYPES[view.type])


@functools.lru_cache(maxsize=256)
def _shape_of_lists(shape: Shape, axis: int, k: int) -> Shape:
    return *grouping_of(axis).shape(shape), min(k, shape[axis])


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
    along = 0 if axis is None else operator.index(axis)
    settings = (
        ("topk.k", max(count, 1)),
        ("topk.order", "descending" if largest else "ascending"),
        ("topk.where", expression(where)),
        ("topk.map", expression(map)),
        ("topk.nan", nan_policy),
    )
    grouping = WHOLE if is_whole else Grouping((along,), None, False)
    if named or is_whole or not view.size:
        lists = Call(settings, {"x": a}, named).fields(_FIELDS, grouping)
    else:
        lists = group_fields(
            Descriptors([view]),
            (*settings, grouping.setting("topk")),
            _FIELDS,
            _shape_of_lists(view.array.shape, along, max(count, 1)),
        )
    if not count or (not is_whole and not view.array.shape[along]):
        lists = [each[..., :0] for each in lists]
    if not is_whole and along != -1:
        lists = [view.place.module.moveaxis(each, -1, along) for each in lists]
    return TopK(as_elements(lists[0], view) if map is None else lists[0], lists[1])
