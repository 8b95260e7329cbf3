"""Sums, statistics and counts of an array, whole or by groups."""

from collections.abc import Sequence
from typing import Literal

from ._arrays import Array, Place, View, view_of
from ._descriptors import Descriptors
from ._group_fields import fields_of_each, group_fields
from ._grouping import Axes, grouping_of
from ._library import FIELD_F64
from ._plan import Settings, expression
from ._plans import plan_for
from ._statistics import Statistics, StatisticsOfGroups, StatisticsOfWhole

NanPolicy = Literal["propagate", "omit"]

_USUAL_OPS = (
    "sum",
    "mean",
    "var",
    "std",
    "min",
    "max",
    "argmin",
    "argmax",
    "nan_count",
)


def _by_groups(
    view: View,
    settings: Settings,
    names: tuple[str, ...],
    axis: Axes,
    block: Axes,
    keepdims: bool,
) -> list[Array]:
    grouping = grouping_of(axis, block, keepdims, view.array.ndim)
    section = settings[0][0].partition(".")[0]
    shape = grouping.shape(view.array.shape)
    return group_fields(
        Descriptors([view]), (*settings, grouping.setting(section)), names, shape
    )


def sum(
    a: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    block: Axes = None,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
    precision: Literal["exact", "fast"] = "exact",
) -> Array:
    """The true sum, as an array where `a` is: rounded once to float64, or int64.

    `axis` and `keepdims` are as in NumPy. `block` gives a sum for each tile of the last axes.
    Integer sums that might not fit in int64 are waited for; that of a whole array is then a Python int.
    """
    view = view_of(a)
    settings = (
        ("reduce.where", expression(where)),
        ("reduce.map", expression(map)),
        ("reduce.nan", nan_policy),
        ("reduce.precision", precision),
    )
    if axis is not None or block is not None or keepdims:
        return _by_groups(view, settings, ("sum",), axis, block, keepdims)[0]
    plan = plan_for(view.place, (("input.type", view.type), *settings), ("sum",))
    if plan.field_types[0] == FIELD_F64:
        total, address = view.place.empty((), "float64")
        plan.compute(view, address)
        return total
    if map is not None or 8 * view.array.itemsize + view.size.bit_length() > 63:
        return StatisticsOfWhole(plan, view, ("sum",)).sum
    halves, address = view.place.empty((2,), "int64")
    plan.compute(view, address)
    return halves[0]


def stats(
    a: Array,
    ops: str | Sequence[str] = _USUAL_OPS,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    block: Axes = None,
    each: bool = False,
    ddof: int = 0,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Statistics:
    """Any of sum, mean, var, std, min, max, argmin, argmax, nan_count, count, absmax and norm, in one pass.

    Those of a whole array are Python numbers. Of no elements, a real is NaN, and an integer or a
    position None. With `axis`, `keepdims` or `block` they are arrays where `a` is. With `each`, `a` is
    a sequence of arrays, which are read in one launch, and every field has an entry for each.
    """
    names = tuple(ops.replace(",", " ").split() if isinstance(ops, str) else ops)
    settings = (
        ("reduce.ops", names),
        ("reduce.ddof", ddof),
        ("reduce.where", expression(where)),
        ("reduce.map", expression(map)),
        ("reduce.nan", nan_policy),
    )
    if each:
        grouping, arrays = grouping_of(axis, block, keepdims), list(a)
        if not arrays:
            return StatisticsOfGroups(
                names, [Place().empty((0,), "float64")[0] for _ in names]
            )
        grouped = (*settings, grouping.setting("reduce"))
        return StatisticsOfGroups(
            names, fields_of_each(arrays, grouped, names, grouping)
        )
    view = view_of(a)
    if axis is not None or block is not None or keepdims:
        return StatisticsOfGroups(
            names, _by_groups(view, settings, names, axis, block, keepdims)
        )
    plan = plan_for(view.place, (("input.type", view.type), *settings), names)
    return StatisticsOfWhole(plan, view, names)


def count(
    a: Array,
    where: str = "x != 0",
    *,
    axis: Axes = None,
    keepdims: bool = False,
    block: Axes = None,
) -> Array:
    """How many elements meet a condition on x, as an int64 array where `a` is.

    `axis`, `keepdims` and `block` are as for `sum`.
    """
    view, condition = view_of(a), ("count.where", expression(where))
    if axis is not None or block is not None or keepdims:
        return _by_groups(view, (condition,), ("count",), axis, block, keepdims)[0]
    plan = plan_for(view.place, (("input.type", view.type), condition), ("count",))
    matches, address = view.place.empty((), "int64")
    plan.compute(view, address)
    return matches
