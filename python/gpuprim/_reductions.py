"""The functions that read an array."""

import operator
from collections.abc import Sequence
from typing import Any, Literal

from ._arrays import Array, view_of
from ._library import FIELD_F64
from ._plans import plan_for
from ._statistics import Statistics

NanPolicy = Literal["propagate", "omit"]

_ALL_OPS = ("sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "nan_count")


def _expression(text: object) -> str | None:
    if text is None or isinstance(text, str):
        return text
    raise TypeError(
        "where and map are compiled, so each is an expression such as 'x > 0'"
    )


def _floats(values: Any) -> tuple[float, ...]:
    return tuple(map(float, values.tolist() if hasattr(values, "tolist") else values))


def histogram(
    a: Array,
    bins: int | Sequence[float] | Array = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    *,
    where: str | None = None,
    map: str | None = None,
) -> tuple[Array, Array]:
    """As numpy.histogram: int64 counts and float64 edges, where `a` is.

    `bins` is a number of even bins, or the edges. Without `range`, it runs from the least to the
    greatest finite element. `where` picks elements and `map` replaces them; both are expressions in x.
    """
    view = view_of(a)
    rule: tuple[str, object]
    if isinstance(bins, (int, float, str)) or getattr(bins, "ndim", 1) == 0:
        count = operator.index(bins)  # type: ignore[arg-type]
        rule = ("histogram.range", "auto" if range is None else _floats(range))
    else:
        edges = _floats(bins)
        count, rule = len(edges) - 1, ("histogram.edges", edges)
    settings = (
        ("input.type", view.type),
        ("histogram.bins", count),
        rule,
        ("histogram.where", _expression(where)),
        ("histogram.map", _expression(map)),
    )
    plan = plan_for(view.place, settings, ("counts", "edges"))
    counts, counts_address = view.place.empty((count,), "int64")
    bin_edges, edges_address = view.place.empty((count + 1,), "float64")
    plan.compute(view, counts_address, edges_address)
    if density:
        return counts / (bin_edges[1:] - bin_edges[:-1]) / counts.sum(), bin_edges
    return counts, bin_edges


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
        ("reduce.where", _expression(where)),
        ("reduce.map", _expression(map)),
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
        ("reduce.where", _expression(where)),
        ("reduce.map", _expression(map)),
        ("reduce.nan", nan_policy),
    )
    return Statistics(plan_for(view.place, settings, names), view, names)


def count(a: Array, where: str = "x != 0") -> Array:
    """How many elements meet a condition on x, as an int64 array of no dimensions where `a` is."""
    view = view_of(a)
    plan = plan_for(
        view.place,
        (("input.type", view.type), ("count.where", _expression(where))),
        ("count",),
    )
    matches, address = view.place.empty((), "int64")
    plan.compute(view, address)
    return matches
