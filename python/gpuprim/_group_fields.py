"""The fields of a reduction by groups, as arrays beside the input."""

import itertools
import math
from collections.abc import Sequence

from ._arrays import Array, Place, View
from ._grouping import Grouping, Shape
from ._library import FIELD_F64, FIELD_I128, FIELD_U64
from ._plan import Settings
from ._plans import new_array, plan_for, with_room


def _dtype(field_type: int, name: str, view: View, is_mapped: bool) -> str:
    if field_type == FIELD_F64:
        return "float64"
    may_pass_int64 = "count" not in name and (view.array.itemsize == 8 or is_mapped)
    return "uint64" if field_type == FIELD_U64 and may_pass_int64 else "int64"


def _narrowed(halves: Array, views: Sequence[View], is_mapped: bool) -> Array:
    """Integer sums of 128 bits in 64. This waits for them, unless they are sure to fit."""
    place, low, high = views[0].place, halves[..., 0], halves[..., 1]
    bits = 8 * views[0].array.itemsize + max(view.size for view in views).bit_length()
    if views[0].type == "u64" and not is_mapped:
        if not high.any():
            return place.converted(low, "uint64")
    elif (bits <= 63 and not is_mapped) or not (high != low >> 63).any():
        return place.converted(low, "int64")
    raise OverflowError(
        "a group's sum does not fit in 64 bits: map='f64(x)' sums them as reals"
    )


def group_fields(
    views: Sequence[View], settings: Settings, names: tuple[str, ...], shape: Shape
) -> list[Array]:
    """For views of one type. Each field has the groups of all, in that shape."""
    place = views[0].place
    plan = plan_for(place, (("input.type", views[0].type), *settings), names)
    is_mapped = dict(settings).get("reduce.map") is not None
    fields = [
        new_array(
            place,
            (*shape, 2) if type == FIELD_I128 else shape,
            _dtype(type, name, views[0], is_mapped),
        )
        for name, type in zip(names, plan.field_types)
    ]
    if math.prod(shape):
        with_room(place, plan.compute_each, views, [address for _, address in fields])
    return [
        _narrowed(array, views, is_mapped) if type == FIELD_I128 else array
        for (array, _), type in zip(fields, plan.field_types)
    ]


def _joined(place: Place, pieces: Sequence[Array]) -> Array:
    if len({piece.dtype for piece in pieces}) > 1:
        pieces = [place.converted(piece, "float64") for piece in pieces]
    return pieces[0] if len(pieces) == 1 else place.joined(list(pieces))


def fields_of_each(
    views: list[View], settings: Settings, names: tuple[str, ...], grouping: Grouping
) -> list[Array]:
    """Each field has an entry a view: it is an array of numbers, or with groups a list of arrays."""
    is_whole = grouping == (None, None, False)
    runs, start = [], 0
    shapes = [] if is_whole else [grouping.shape(view.array.shape) for view in views]
    sizes = [1] * len(views) if is_whole else [*map(math.prod, shapes)]
    for _, alike in itertools.groupby(views, lambda view: view.type):
        run = list(alike)
        run_sizes = sizes[start : (start := start + len(run))]
        fields = group_fields(run, settings, names, (sum(run_sizes),))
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
