"""The arrays and numbers of a call, by the names that its expressions use."""

import array

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy

from ._arrays import Array, View, view_of
from ._descriptors import Descriptors, c_string

# Pairs of a config's section.key and its value. None leaves the key out.
Settings = tuple[tuple[str, object], ...]

_INPUTS_BYTES = 32
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
# For the keywords of NumPy's reductions that ours lack.
_INSTEAD = {
    "dtype": ": results have 64 bits, and map='f32(x)' converts the elements",
    "out": ": assign the result instead",
    "initial": ": combine it with the result instead",
}


def expression(text: object) -> str | None:
    if text is None or isinstance(text, str):
        return text
    raise TypeError(
        "where and map are compiled, so each is an expression such as 'x > 0'"
    )


def names_in(texts: Iterable[object]) -> set[str]:
    return {
        name for text in texts if isinstance(text, str) for name in _NAME.findall(text)
    }


def number_in(value: Any) -> int | float | None:
    """None for an array. One element on a GPU is an array, as to read it would wait."""
    if isinstance(value, str):
        raise TypeError(f"a name stands for an array or a number, not for {value!r}")
    if not isinstance(value, (int, float)):
        if getattr(value, "ndim", None) != 0 or view_of(value).place.gpu is not None:
            return None
        value = value.item()
    return int(value) if isinstance(value, int) else float(value)


def split_keywords(
    keywords: Mapping[str, Any], used: set[str]
) -> tuple[dict[str, Array], Settings]:
    """The arrays, and the settings for the numbers."""
    arrays, numbers = {}, []
    for name, value in keywords.items():
        if name not in used:
            raise TypeError(
                f"got the keyword argument '{name}', which no expression uses{_INSTEAD.get(name, '')}"
            )
        number = number_in(value)
        if number is None:
            arrays[name] = value
        else:
            numbers.append((f"define.{name}", repr(number)))
    return arrays, tuple(numbers)


def _broadcast_shape(views: Mapping[str, View]) -> tuple[int, ...]:
    shapes = {name: tuple(view.array.shape) for name, view in views.items()}
    if len({*shapes.values()}) == 1:
        return next(iter(shapes.values()))
    try:
        return numpy.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(f"the shapes do not broadcast: {listed}") from None


class NamedArrays(Descriptors):
    """A gpuprim_inputs at `pointer`."""

    __slots__ = ("_fields", "_named", "_names", "pointer")

    def __init__(self, named: Mapping[str, View]):
        super().__init__([*named.values()])
        self._named = named  # some may be copies that nothing else keeps
        self._names = array.array("Q", [c_string(name)[1] for name in named])
        self._fields = array.array(
            "Q", [_INPUTS_BYTES, self._names.buffer_info()[0], self.address, self.count]
        )
        self.pointer = self._fields.buffer_info()[0]


class Inputs(NamedArrays):
    """They broadcast to `shape`, but for the offsets. `settings` state their types."""

    __slots__ = ("place", "settings", "shape", "views")

    def __init__(
        self, views: Mapping[str, View], offsets: Mapping[str, View] | None = None
    ):
        if not views:
            raise TypeError("give at least one array that the expressions use")
        self.views, self.shape = views, _broadcast_shape(views)
        named = {**views, **offsets} if offsets else views
        if len({name.lower() for name in named}) < len(named):
            raise ValueError("the names of arrays must differ in more than their case")
        if len({(view.place.gpu, view.place.stream) for view in named.values()}) > 1:
            raise ValueError("the arrays must all be on one device")
        super().__init__(named)
        self.place, self.largest = self.first.place, math.prod(self.shape)
        self.settings: Settings = (
            ("input.type", named.get("x", self.first).type),
            *[
                (f"input.{name}.type", view.type)
                for name, view in named.items()
                if name != "x"
            ],
        )
