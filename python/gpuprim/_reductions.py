"""Sums, statistics and counts of an array."""

from collections.abc import Sequence
from typing import Literal

from ._arrays import Array, view_of
from ._library import FIELD_F64
from ._plan import expression
from ._plans import plan_for
from ._statistics import Statistics

NanPolicy = Literal["propagate", "omit"]

_ALL_OPS = ("sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "nan_count")


def sum(
    a: Array,
    *,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
    precision: Literal["exact", "fast"] = "exact",
) -> Array:
    """The true sum, as an array of no dimensions where `a` is: rounded once to float64, or int64.

    An integer sum that might not fit in int64 is waited for, and is a Python int.
    """
    view = view_of(a)
    settings = (
        ("input.type", view.type),
        ("reduce.where", expression(where)),
        ("reduce.map", expression(map)),
        ("reduce.nan", nan_policy),
        ("reduce.precision", precision),
    )
    plan = plan_for(view.place, settings, ("sum",))
    if plan.field_types[0] == FIELD_F64:
        total, address = view.place.empty((), "float64")
        plan.compute(view, address)
        return total
    if map is not None or 8 * view.array.itemsize + view.size.bit_length() > 63:
        return Statistics(plan, view, ("sum",)).sum
    halves, address = view.place.empty((2,), "int64")
    plan.compute(view, address)
    return halves[0]


def stats(
    a: Array,
    ops: str | Sequence[str] = _ALL_OPS,
    *,
    ddof: int = 0,
    where: str | None = None,
    map: str | None = None,
    nan_policy: NanPolicy = "propagate",
) -> Statistics:
    """Any of sum, mean, var, std, min, max, argmin, argmax and nan_count, in one pass.

    Of no elements, a real is NaN, and an integer or a position None.
    """
    view = view_of(a)
    names = tuple(ops.replace(",", " ").split() if isinstance(ops, str) else ops)
    settings = (
        ("input.type", view.type),
        ("reduce.ops", names),
        ("reduce.ddof", ddof),
        ("reduce.where", expression(where)),
        ("reduce.map", expression(map)),
        ("reduce.nan", nan_policy),
    )
    return Statistics(plan_for(view.place, settings, names), view, names)


def count(a: Array, where: str = "x != 0") -> Array:
    """How many elements meet a condition on x, as an int64 array of no dimensions where `a` is."""
    view = view_of(a)
    plan = plan_for(
        view.place,
        (("input.type", view.type), ("count.where", expression(where))),
        ("count",),
    )
    matches, address = view.place.empty((), "int64")
    plan.compute(view, address)
    return matches
