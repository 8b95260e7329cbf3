"""The kinds of quantile that NumPy has and a config has not. They are built on other calls."""

import math
from collections.abc import Callable
from typing import Any

import numpy

from ._arrays import Array, View, view_of
from ._grouping import Grouping
from ._reductions import count
from ._scan import cumsum
from ._topk import topk

# Hyndman and Fan's alpha and beta.
_PLOTTING_POSITIONS = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
DERIVED_METHODS = *_PLOTTING_POSITIONS, "averaged_inverted_cdf", "closest_observation"


def _reduced_axes(view: View, grouping: Grouping) -> list[int]:
    grouping.shape(view.array.shape)
    rank = view.array.ndim
    return (
        [*range(rank)]
        if grouping.axis is None
        else [axis % rank for axis in grouping.axis]
    )


def _ranks(method: str, size: int, fractions: Any) -> Any:
    """From 0. One that is not whole lies between two elements."""
    below = size * fractions - 1
    if method == "closest_observation":
        ranks = numpy.rint(size * fractions) - 1
    elif method == "averaged_inverted_cdf":
        ranks = numpy.where(below % 1 == 0, below + 0.5, numpy.ceil(below))
    else:
        alpha, beta = _PLOTTING_POSITIONS[method]
        ranks = size * fractions + (alpha + fractions * (1 - alpha - beta)) - 1
    return ranks.clip(0, max(size - 1, 0))


def derived_quantiles(
    view: View,
    fractions: Any,
    grouping: Grouping,
    method: str,
    found_by: Callable[[str, list[float]], Array],
) -> Array:
    """Their neighbours are found as other quantiles are, in one search."""
    size = math.prod(view.array.shape[axis] for axis in _reduced_axes(view, grouping))
    ranks, place = _ranks(method, size, fractions), view.place
    both = numpy.concatenate([numpy.floor(ranks), numpy.ceil(ranks)])
    found = found_by("nearest", (both / max(size - 1, 1)).tolist())
    if method == "closest_observation":
        return found[: len(ranks)]
    found = place.converted(found, "float64") + (0 if size else math.nan)
    low, high = found[: len(ranks)], found[len(ranks) :]
    share = place.copy_of((ranks % 1).reshape(-1, *[1] * (found.ndim - 1)))
    where = place.module.where
    with numpy.errstate(all="ignore"):
        gap = high - low
        mixed = where(share < 0.5, low + gap * share, high - gap * (1 - share))
        mixed = where(
            place.module.isfinite(gap), mixed, low * (1 - share) + high * share
        )
    return where(low == high, low, mixed)


def _rows_of_weights(view: View, weights: Array, axes: list[int]) -> Array:
    """In float64, with the reduced axes last."""
    own, module, shape = view_of(weights), view.place.module, view.array.shape
    array = own.place.converted(own.array, "float64")
    array = view.place.copy_of(array) if isinstance(array, numpy.ndarray) else array
    if array.shape == shape:
        return module.moveaxis(array, axes, [*range(-len(axes), 0)])
    if list(array.shape) != [shape[axis] for axis in axes]:
        raise ValueError(
            "weights have the shape of the array, or that of its reduced axes"
        )
    kept = [length for axis, length in enumerate(shape) if axis not in axes]
    return module.broadcast_to(array, (*kept, *array.shape))


def weighted_quantiles(
    view: View, fractions: Any, grouping: Grouping, weights: Array, omits_nan: bool
) -> Array:
    """The first sorted element at which the weights so far reach each fraction. This waits, to check the weights."""
    place, axes = view.place, _reduced_axes(view, grouping)
    module, groups = place.module, grouping.shape(view.array.shape)
    size = math.prod(view.array.shape[axis] for axis in axes)
    if not size:
        raise ValueError("the weights must have a finite total above 0")
    rows = module.moveaxis(view.array, axes, [*range(-len(axes), 0)]).reshape(-1, size)
    shares = _rows_of_weights(view, weights, axes).reshape(-1, size)
    if (shares < 0).any():
        raise ValueError("weights must be non-negative")
    take = getattr(module, "take_along_dim", None) or module.take_along_axis
    values, order = topk(rows, size, largest=False)
    shares = take(shares, order, -1)
    so_far = cumsum(
        module.where(values == values, shares, 0) if omits_nan else shares, -1
    )
    totals = so_far[:, -1:]
    has_number = values[:, :1] == values[:, :1] if omits_nan else True
    if (~(module.isfinite(totals) & (totals > 0)) & has_number).any():
        raise ValueError("the weights must have a finite total above 0")
    with numpy.errstate(all="ignore"):
        reached = (so_far / totals)[:, None]
    wanted = place.copy_of(fractions.reshape(-1, 1))
    found = take(values, count(reached, "x < q || x == 0", q=wanted, axis=-1), -1)
    if not omits_nan:
        found = module.where(values[:, -1:] == values[:, -1:], found, values[:, -1:])
    return found.T.reshape((len(fractions), *groups))
