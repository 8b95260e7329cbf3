"""Sums, statistics and counts of arrays, whole or by groups."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from ._arrays import Array, Place, View, view_of
from ._call import Call
from ._descriptors import Descriptors
from ._group_fields import fields_of_each, group_fields
from ._grouping import WHOLE, Axes, Grouping, grouping_of
from ._library import FIELD_F64
from ._inputs import Settings, expression
from ._plans import plan_for
from ._statistics import Statistics, ReadyStatistics, StatisticsOfWhole

NanPolicy = Literal["propagate", "omit"]

USUAL_OPS = (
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


def op_names(ops: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(ops.replace(",", " ").split() if isinstance(ops, str) else ops)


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


def _statistics_of(
    call: Call,
    names: tuple[str, ...],
    grouping: Grouping,
    ops: Sequence[str] | None = None,
) -> Statistics:
    if call.has_keys or grouping != WHOLE:
        return ReadyStatistics(names, call.fields(names, grouping, ops))
    return StatisticsOfWhole(*call.prepare(names, grouping), names)


def _sum_of_several(call: Call, grouping: Grouping) -> Array:
    if call.has_keys or grouping != WHOLE:
        return call.fields(("sum",), grouping)[0]
    plan, inputs = call.prepare(("sum",), grouping)
    if plan.field_types[0] != FIELD_F64:
        return StatisticsOfWhole(plan, inputs, ("sum",)).sum
    total, address = inputs.place.empty((), "float64")
    plan.compute_inputs(inputs, address)
    return total


def sum(
    a: Array,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    block: Axes = None,
    by: Array | str | None = None,
    groups: int | None = None,
    offsets: Array | None = None,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
    precision: Literal["exact", "fast"] = "exact",
    **named: Any,
) -> Array:
    """The true sum, as an array where `a` is: rounded once to float64, or int64.

    >>> gpuprim.sum([[1e16, 1.0, -1e16], [1.0, 2.0, 3.0]], axis=1)
    array([1., 6.])

    `axis` and `keepdims` are as in NumPy. `block` gives a sum for each tile of the last axes, `by`
    one for each key from 0 to `groups` - 1, and `offsets` one for each segment. Further keywords are
    the arrays and numbers that the expressions name.
    Integer sums that might not fit in int64 are waited for; that of a whole array is then a Python int.
    """
    settings: Settings = (
        ("reduce.where", expression(where)),
        ("reduce.map", expression(map)),
        ("reduce.nan", nan_policy),
        ("reduce.precision", precision),
    )
    if named or by is not None or groups is not None or offsets is not None:
        call = Call(settings, {"x": a}, named, groups, offsets, by=by)
        if not call.is_plain:
            return _sum_of_several(call, grouping_of(axis, block, keepdims))
        settings = call.settings
    view = view_of(a)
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
    ops: str | Sequence[str] = USUAL_OPS,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    block: Axes = None,
    by: Array | str | None = None,
    groups: int | None = None,
    offsets: Array | None = None,
    each: bool = False,
    ddof: int = 0,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
    **named: Any,
) -> Statistics:
    """Any of sum, mean, var, std, min, max, argmin, argmax, nan_count, inf_count, count, absmax, norm and median.

    >>> gpuprim.stats([3.0, -4.0], "absmax norm")
    Statistics(absmax=4.0, norm=5.0)

    Those of a whole array are Python numbers. Of no elements, a real is NaN, and an integer or a
    position None. With groups, as for `sum`, they are arrays where `a` is. With `each`, `a` is
    a sequence of arrays, which are read in one launch, and every field has an entry for each.
    """
    names = op_names(ops)
    settings: Settings = (
        ("reduce.ops", names),
        ("reduce.ddof", ddof),
        ("reduce.where", expression(where)),
        ("reduce.map", expression(map)),
        ("reduce.nan", nan_policy),
    )
    if named or by is not None or groups is not None or offsets is not None:
        call = Call(settings, {"x": a}, named, groups, offsets, by=by)
        if not call.is_plain and each:
            raise ValueError("each takes no by, offsets or further arrays")
        if not call.is_plain:
            return _statistics_of(call, names, grouping_of(axis, block, keepdims))
        settings = call.settings
    if each:
        grouping, arrays = grouping_of(axis, block, keepdims), list(a)
        if not arrays:
            return ReadyStatistics(
                names, [Place().empty((0,), "float64")[0] for _ in names]
            )
        grouped = (*settings, grouping.setting("reduce"))
        return ReadyStatistics(names, fields_of_each(arrays, grouped, names, grouping))
    view = view_of(a)
    if axis is not None or block is not None or keepdims:
        return ReadyStatistics(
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
    by: Array | str | None = None,
    groups: int | None = None,
    offsets: Array | None = None,
    **named: Any,
) -> Array:
    """How many elements meet a condition on x, as an int64 array where `a` is.

    >>> int(gpuprim.count([1, 5, 9], "x > t", t=3.5))
    2

    Groups and further keywords are as for `sum`.
    """
    settings: Settings = (("count.where", expression(where)),)
    if named or by is not None or groups is not None or offsets is not None:
        call = Call(settings, {"x": a}, named, groups, offsets, by=by)
        if not call.is_plain:
            return call.fields(("count",), grouping_of(axis, block, keepdims))[0]
        settings = call.settings
    view = view_of(a)
    if axis is not None or block is not None or keepdims:
        return _by_groups(view, settings, ("count",), axis, block, keepdims)[0]
    plan = plan_for(view.place, (("input.type", view.type), *settings), ("count",))
    matches, address = view.place.empty((), "int64")
    plan.compute(view, address)
    return matches


def reduce(
    fields: Mapping[str, str],
    /,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    block: Axes = None,
    by: Array | str | None = None,
    groups: int | None = None,
    offsets: Array | None = None,
    ddof: int = 0,
    where: str | None = None,
    nan_policy: NanPolicy = "propagate",
    precision: Literal["exact", "fast"] = "exact",
    **named: Any,
) -> Statistics:
    """Named formulas over aggregates. Those inside another take a pass of their own.

    >>> gpuprim.reduce({"worst": "max(abs(x - y))"}, x=[1.0, 2.0], y=[1.5, 0.0])
    Statistics(worst=2.0)

    The result is as from `stats`, and the keywords are as for `sum`.
    """
    if not isinstance(fields, Mapping) or not fields:
        raise TypeError("fields maps names to formulas, as in {'total': 'sum(x)'}")
    settings = (
        ("reduce.ddof", ddof),
        ("reduce.where", expression(where)),
        ("reduce.nan", nan_policy),
        ("reduce.precision", precision),
        *[(f"fields.{name}", expression(text)) for name, text in fields.items()],
    )
    call = Call(settings, {}, named, groups, offsets, by=by)
    return _statistics_of(
        call, tuple(fields), grouping_of(axis, block, keepdims), [*fields.values()]
    )


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """As numpy.bincount, where `x` is. Each total of weights is rounded once.

    >>> gpuprim.bincount([0, 2, 2], weights=[0.5, 1.0, 2.0])
    array([0.5, 0. , 3. ])

    The length depends on the keys, so this waits for the greatest.
    """
    keys = view_of(x)
    if keys.array.ndim != 1:
        raise ValueError("the keys must have one axis")
    if "f" in keys.type and (keys.size or hasattr(x, "dtype")):
        raise TypeError(f"the keys must be integers, not {keys.array.dtype}")
    if operator.index(minlength) < 0:
        raise ValueError("minlength must not be negative")
    ends = stats(keys.array, "min max") if keys.size else {"min": 0, "max": -1}
    if ends["min"] < 0:
        raise ValueError(f"the keys must not be negative, but one is {ends['min']}")
    groups = max(ends["max"] + 1, minlength)
    if weights is None:
        return count(keys.array, "1", by="x", groups=groups)
    values = view_of(weights)
    if values.array.shape != keys.array.shape:
        raise ValueError("the weights and the keys must have the same length")
    as_reals = None if "f" in values.type else "f64(x)"
    return sum(values.array, map=as_reals, by=keys.array, groups=groups)
