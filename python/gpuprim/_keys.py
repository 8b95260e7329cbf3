"""The arguments `groups` and `offsets`, where they need a look at the data."""

from collections.abc import Mapping

import numpy

from ._arrays import Array, View, view_of
from ._inputs import Inputs, Settings, names_in
from ._plans import plan_for
from ._statistics import StatisticsOfWhole


def count_groups(
    by: str, where: object, views: Mapping[str, View], numbers: Settings
) -> int:
    """The greatest key that is taken, plus 1. This waits for it."""
    used = names_in([by, where])
    inputs = Inputs(
        {name: view for name, view in views.items() if name in used} or views
    )
    if inputs.place.is_capturing():
        raise ValueError("a graph cannot wait for the greatest key: give groups")
    is_whole = f"f64({by}) == floor(f64({by})) && isfinite(f64({by})) && ({by}) >= 0"
    settings = (
        *inputs.settings,
        *[each for each in numbers if each[0].removeprefix("define.") in used],
        ("reduce.ops", "max"),
        ("reduce.map", by),
        ("reduce.where", is_whole if where is None else f"({where}) && {is_whole}"),
    )
    greatest = StatisticsOfWhole(
        plan_for(inputs.place, settings, ("max",)), inputs, ("max",)
    ).max
    return 0 if greatest is None or numpy.isnan(float(greatest)) else int(greatest) + 1


def _check_offsets(view: View, elements: int) -> None:
    offsets = view.place.converted(view.array, "int64")
    is_wrong = (offsets < 0) | (offsets > elements)
    is_wrong[1:] |= offsets[1:] < offsets[:-1]
    if is_wrong.any():
        position = int(view.place.converted(is_wrong, "uint8").argmax())
        raise ValueError(
            f"at position {position} the offsets have {view.array[position].item()}, but they may"
            f" never decrease, and must lie from 0 to the end of the {elements} elements"
        )


def offsets_for(offsets: Array, inputs: Inputs, elements: int) -> View:
    """Beside the inputs, and checked. That waits if they are on a GPU, so a graph goes without."""
    view = view_of(offsets)
    if view.array.ndim != 1 or not view.size or view.type[0] not in "iu":
        raise ValueError("offsets are a flat array of at least one integer")
    if view.strides is not None:
        view = view_of(view.place.converted(view.array, "int64"))
    if not (view.place.gpu is not None and view.place.is_capturing()):
        _check_offsets(view, elements)
    if view.place.gpu is None and inputs.place.gpu is not None:
        view = view_of(inputs.place.copy_of(numpy.asarray(view.array, numpy.int64)))
    return view
