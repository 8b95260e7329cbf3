"""numpy.histogram, on any array."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy

from ._arrays import Array, Place, View, view_of
from ._call import Call
from ._descriptors import Descriptors
from ._edges import Edges, edges_of
from ._estimators import estimate_bins
from ._grouping import Axes, Grouping, grouping_of
from ._inputs import Settings, expression
from ._kept_plan import KeptPlan
from ._plans import new_array, plan_for, with_room
from ._results import NULL_HIGH_HALF


def _widths(place: Place, edges: Array, dtype: str) -> Array:
    """In the edges' own type, as NumPy takes them, unless the library had to widen that."""
    wide = edges[1:] - edges[:-1]
    if dtype not in ("float16", "float32"):
        return wide
    narrow = place.converted(edges, dtype)
    widths = place.converted(narrow[1:] - narrow[:-1], "float64")
    return place.module.where((narrow == edges).all(), widths, wide)


def _density(
    place: Place, counts: Array, edges: Array, exact: Array, rule: Edges
) -> Array:
    where = place.module.where
    widths = _widths(place, edges, rule.dtype)
    if exact is not None:
        steps = place.converted(exact[1:, 0] - exact[:-1, 0], "float64")
        is_null = exact[:, 1] == NULL_HIGH_HALF
        widths = where(is_null[1:] | is_null[:-1] | (widths > 2.0**62), widths, steps)
    if rule.is_even:
        # Even bins have a width, though rounding may hide it.
        widths = where((widths == 0) & (counts == 0), 1.0, widths)
    return counts / widths / counts.sum(-1)[..., None]


def _of_one_array(
    view: View, settings: Settings, bins: int, grouping: Grouping | None
) -> tuple[KeptPlan, Array, Array]:
    place, groups = view.place, grouping.shape(view.array.shape) if grouping else ()
    if grouping:
        settings += (grouping.setting("histogram"),)
    plan = plan_for(place, (("input.type", view.type), *settings), ("counts", "edges"))
    counts, counts_address = new_array(place, (*groups, bins), "int64")
    edges, edges_address = new_array(place, (bins + 1,), "float64")
    if grouping:
        outs = counts_address if all(groups) else 0, edges_address
        with_room(place, plan.compute_each, Descriptors([view]), outs)
    else:
        with_room(place, plan.compute, view, counts_address, edges_address)
    return plan, counts, edges


def histogram(
    a: Array,
    bins: int | str | Sequence[float] | Array = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Array | str | None = None,
    *,
    axis: Axes = None,
    keepdims: bool = False,
    block: Axes = None,
    by: Array | str | None = None,
    groups: int | None = None,
    offsets: Array | None = None,
    where: str | None = None,
    map: str | None = None,
    precision: Literal["exact", "fast"] | None = None,
    **named: Any,
) -> tuple[Array, Array]:
    """As numpy.histogram: int64 counts and float64 edges, where `a` is.

    >>> gpuprim.histogram([0.5, 1.5, 1.7], 2, (0, 2))
    (array([1, 2]), array([0., 1., 2.]))

    `bins` is a number of even bins, one of NumPy's rules for that such as "auto", or the edges.
    Without `range`, it runs from the least to the greatest finite element.
    `where` picks elements and `map` replaces them; both are expressions in x.
    Whole edges that float64 cannot hold come back as integers. With groups, as for `sum`, the counts
    have the shape of the groups in front, and all groups share the edges. `weights` is an array or an
    expression, and each bin's total is rounded once.
    """
    view = view_of(a)
    place = view.place
    # A map works in float32 at least.
    type = "f32" if map and view.type == "f16" else view.type
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError("the rules for the number of bins take no weights")
        bins = estimate_bins(
            bins, view.array, type, range, histogram, where=where, map=map, **named
        )
    rule = edges_of(type, bins, range)
    settings: Settings = (
        *rule.settings,
        ("histogram.where", expression(where)),
        ("histogram.map", expression(map)),
    )
    call = None
    if named or not (weights is by is groups is offsets is None):
        settings += (("histogram.precision", None if weights is None else precision),)
        call = Call(
            settings, {"x": view.array}, named, groups, offsets, by=by, weights=weights
        )
        settings = call.settings
    if call and not call.is_plain:
        names = "counts" if weights is None else "sums", "edges"
        counts, edges = call.fields(names, grouping_of(axis, block, keepdims))
        plan = call.plan
    else:
        has_groups = axis is not None or block is not None or keepdims
        grouping = (
            grouping_of(axis, block, keepdims, view.array.ndim) if has_groups else None
        )
        plan, counts, edges = _of_one_array(view, settings, rule.bins, grouping)
    is_whole = "int" in rule.dtype
    if not (is_whole or density):
        return counts, edges
    exact = None
    if plan.has_exact_edges():
        exact, address = new_array(place, (rule.bins + 1, 2), "int64")
        plan.write_exact_edges(address, place)
    if density:
        with numpy.errstate(all="ignore"):
            counts = _density(place, counts, edges, exact, rule)
    if is_whole and exact is not None:
        edges = place.converted(exact[:, 0], rule.dtype)
    return counts, edges
