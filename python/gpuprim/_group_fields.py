"""The fields of a reduction by groups, as arrays beside the input."""

import functools
import itertools
import math
import re
from collections.abc import Sequence

from ._arrays import Array, Place, views_of
from ._descriptors import Descriptors, dense_tensors
from ._grouping import WHOLE, Grouping, Shape
from ._library import FIELD_F64, FIELD_I128, FIELD_U64
from ._inputs import Settings
from ._kept_plan import KeptPlan
from ._plans import new_array, plan_for, with_room


_COUNTS = re.compile(r"[\s(]*(arg|count|nan|inf_count|below|above|outside|positions)")
_MAPS = "reduce.map", "topk.map"


@functools.lru_cache(maxsize=256)
def field_dtype(field_type: int, op: str, is_wide: bool) -> str:
    """`is_wide` says that the values may need all of 64 bits."""
    if field_type == FIELD_F64:
        return "float64"
    is_value = not _COUNTS.match(op)
    return "uint64" if field_type == FIELD_U64 and is_value and is_wide else "int64"


def narrowed(
    place: Place, halves: Array, are_unsigned: bool, may_not_fit: bool
) -> Array:
    """Integer sums of 128 bits in 64. This waits for them if they may not fit."""
    low, high = halves[..., 0], halves[..., 1]
    if may_not_fit and (high if are_unsigned else high != low >> 63).any():
        raise OverflowError(
            "a group's sum does not fit in 64 bits: map='f64(x)' sums them as reals"
        )
    return place.converted(low, "uint64" if are_unsigned else "int64")


def new_fields(
    plan: KeptPlan,
    described: Descriptors,
    ops: Sequence[str],
    shapes: Sequence[Shape],
    is_mapped: bool,
) -> list[tuple[Array, int]]:
    is_wide = is_mapped or described.itemsize == 8
    return [
        new_array(
            described.first.place,
            (*shape, 2) if type == FIELD_I128 else shape,
            field_dtype(type, op, is_wide),
        )
        for op, shape, type in zip(ops, shapes, plan.field_types)
    ]


def finished_fields(
    plan: KeptPlan,
    described: Descriptors,
    fields: list[tuple[Array, int]],
    is_mapped: bool,
) -> list[Array]:
    if FIELD_I128 not in plan.field_types:
        return [array for array, _ in fields]
    first = described.first
    are_unsigned = first.type == "u64" and not is_mapped
    may_not_fit = (
        is_mapped or 8 * described.itemsize + described.largest.bit_length() > 63
    )
    return [
        narrowed(first.place, array, are_unsigned, may_not_fit)
        if type == FIELD_I128
        else array
        for (array, _), type in zip(fields, plan.field_types)
    ]


def group_fields(
    described: Descriptors, settings: Settings, names: tuple[str, ...], shape: Shape
) -> list[Array]:
    """Each field has the groups of all, in that shape."""
    place = described.first.place
    plan = plan_for(place, (("input.type", described.first.type), *settings), names)
    is_mapped = any(value is not None and key in _MAPS for key, value in settings)
    fields = new_fields(plan, described, names, [shape] * len(names), is_mapped)
    if math.prod(shape):
        with_room(
            place, plan.compute_each, described, [address for _, address in fields]
        )
    return finished_fields(plan, described, fields, is_mapped)


def _joined(place: Place, pieces: Sequence[Array]) -> Array:
    if len({piece.dtype for piece in pieces}) > 1:
        pieces = [place.converted(piece, "float64") for piece in pieces]
    return pieces[0] if len(pieces) == 1 else place.joined(list(pieces))


def fields_of_each(
    arrays: list[Array], settings: Settings, names: tuple[str, ...], grouping: Grouping
) -> list[Array]:
    """Each field has an entry for each: it is an array of numbers, or with groups a list of arrays."""
    is_whole = grouping == WHOLE
    if is_whole and (dense := dense_tensors(arrays)):
        return group_fields(dense, settings, names, (len(arrays),))
    views, runs, start = views_of(arrays), [], 0
    shapes = [] if is_whole else [grouping.shape(view.array.shape) for view in views]
    sizes = [1] * len(views) if is_whole else [*map(math.prod, shapes)]
    for _, alike in itertools.groupby(views, lambda view: view.type):
        run = list(alike)
        run_sizes = sizes[start : (start := start + len(run))]
        fields = group_fields(Descriptors(run), settings, names, (sum(run_sizes),))
        runs.append(
            fields if is_whole else [_split(field, run_sizes) for field in fields]
        )
    if is_whole:
        return [_joined(views[0].place, pieces) for pieces in zip(*runs)]
    return [
        [piece.reshape(shape) for piece, shape in zip(itertools.chain(*pieces), shapes)]
        for pieces in zip(*runs)
    ]


def _split(field: Array, sizes: list[int]) -> list[Array]:
    return [
        field[end - size : end] for size, end in zip(sizes, itertools.accumulate(sizes))
    ]
