"""numpy.histogram2d and numpy.histogramdd, on any arrays."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy

from ._arrays import Array, view_of, views_of
from ._call import Call
from ._edges import dimension_settings
from ._grouping import WHOLE
from ._inputs import Settings, expression

_NAMES = "x", "y", "z", "w"


def _coordinates(sample: Any) -> list[Array]:
    if not hasattr(sample, "shape"):
        is_flat = not len(sample) or isinstance(sample[0], (int, float, numpy.generic))
        return [sample] if is_flat else list(sample)
    table = view_of(sample).array
    if table.ndim > 2:
        raise ValueError(
            "the sample has a row for each point, and a column for each dimension"
        )
    return list(table.T) if table.ndim == 2 else [table]


def _for_each(given: Any, count: int, what: str) -> Sequence[Any]:
    if given is None or getattr(given, "ndim", int(hasattr(given, "__len__"))) == 0:
        return [given] * count
    if len(given) != count:
        raise ValueError(f"{what} needs one entry for each of the {count} dimensions")
    return list(given)


def _density(counts: Array, edges: list[Array]) -> Array:
    total = counts.sum()
    for axis, own in enumerate(edges):
        counts = counts / (own[1:] - own[:-1]).reshape(
            -1, *[1] * (len(edges) - 1 - axis)
        )
    return counts / total


def histogramdd(
    sample: Array | Sequence[Array],
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array | str | None = None,
    *,
    where: str | None = None,
    precision: Literal["exact", "fast"] | None = None,
    **named: Any,
) -> tuple[Array, list[Array]]:
    """As numpy.histogramdd, in up to four dimensions: float64 counts and edges, where the sample is.

    >>> gpuprim.histogramdd(numpy.eye(3), bins=(2, 1, 1))[0].ravel()
    array([2., 1.])

    Expressions see the coordinates as x, y, z and w. Further keywords are as for `sum`.
    """
    coordinates = _coordinates(sample)
    rank = len(coordinates)
    if not 1 <= rank <= len(_NAMES):
        raise ValueError(f"a histogram has 1 to {len(_NAMES)} dimensions, not {rank}")
    views = views_of(coordinates)
    if len({view.array.shape for view in views}) > 1:
        shapes = ", ".join(
            f"{name} {tuple(view.array.shape)}" for name, view in zip(_NAMES, views)
        )
        raise ValueError(f"the coordinates must have one shape, but they are {shapes}")
    settings: Settings = (
        ("histogram.sums2", "no"),  # one key must name the primitive
        ("histogram.where", expression(where)),
        ("histogram.precision", None if weights is None else precision),
    )
    for name, own_bins, own_range in zip(
        _NAMES, _for_each(bins, rank, "bins"), _for_each(range, rank, "range")
    ):
        section = f"dimension.{name}" if rank > 1 else "histogram"
        settings += dimension_settings(
            section, [view.type for view in views], own_bins, own_range
        )
        settings += ((f"{section}.map", name),)
    arrays = {name: view.array for name, view in zip(_NAMES, views)}
    if (
        weights is not None
        and not isinstance(weights, str)
        and "f" not in view_of(weights).type
    ):
        arrays["weights"], weights = weights, "f64(weights)"
    edge_names = [f"edges_{name}" for name in _NAMES[:rank]] if rank > 1 else ["edges"]
    counts, *edges = Call(settings, arrays, named, weights=weights).fields(
        ("counts" if weights is None else "sums", *edge_names), WHOLE
    )
    if "float" not in str(counts.dtype):
        counts = views[0].place.converted(counts, "float64")
    with numpy.errstate(all="ignore"):
        return _density(counts, edges) if density else counts, edges


def histogram2d(
    x: Array,
    y: Array,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: Array | str | None = None,
    **keywords: Any,
) -> tuple[Array, Array, Array]:
    """As numpy.histogram2d. Further keywords are as for `histogramdd`.

    >>> gpuprim.histogram2d([0, 1, 1], [0, 0, 1], bins=2)[0].tolist()
    [[1.0, 0.0], [1.0, 1.0]]
    """
    are_shared_edges = (
        getattr(bins, "ndim", 1) and hasattr(bins, "__len__") and len(bins) > 2
    )
    counts, edges = histogramdd(
        [x, y],
        [bins, bins] if are_shared_edges else bins,
        range,
        density,
        weights,
        **keywords,
    )
    return counts, edges[0], edges[1]
