"""The fields of a Plan's result. They share one allocation, and become arrays when they are asked for."""

import math
from collections.abc import Iterable
from ctypes import c_char_p, c_void_p
from typing import Any, NamedTuple

from ._arrays import Array, Place, place_of
from ._group_fields import field_dtype, narrowed
from ._jax import as_jax
from ._library import FIELD_I128, Field
from ._statistics import ReadyStatistics, Statistics, number_of


class Slot(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    has_halves: bool
    start: int
    end: int


class Layout:
    """`request` is the names, places and count that the library takes, once `allocate` has run."""

    def __init__(
        self, fields: Iterable[tuple[Field, str]], is_wide: bool, are_unsigned: bool
    ):
        """Each field comes with its op or formula."""
        self.slots: dict[str, Slot] = {}
        self.are_unsigned, end = are_unsigned, 0
        for field, op in fields:
            has_halves, start = field.type == FIELD_I128, end
            shape = tuple(field.axes[: field.rank])
            end += math.prod(shape) * (1 + has_halves)
            self.slots[field.name.decode()] = Slot(
                field_dtype(field.type, op, is_wide), shape, has_halves, start, end
            )
        self.names = tuple(self.slots)
        wanted = {
            name: slot for name, slot in self.slots.items() if slot.end > slot.start
        }
        self._offsets = [*enumerate(8 * slot.start for slot in wanted.values())]
        self._outs = (c_void_p * len(wanted))()
        self.request = (
            (c_char_p * len(wanted))(*map(str.encode, wanted)),
            self._outs,
            len(wanted),
        )
        # To cut a field out takes as long as to allocate it, so an only field is the allocation.
        first = next(iter(self.slots.values()), None)
        self.is_one_array = bool(
            first and len(self.slots) == 1 and not first.has_halves
        )
        self._memory = (
            (first.shape, first.dtype)
            if first and self.is_one_array
            else ((end,), "int64")
        )

    def allocate(self, place: Place) -> Array:
        memory, address = place.empty(*self._memory)
        self.aim(address)
        return memory

    def aim(self, address: int) -> None:
        """At an allocation like those of `allocate`."""
        for index, offset in self._offsets:
            self._outs[index] = address + offset


class LaidOutStatistics(Statistics):
    def __init__(self, layout: Layout, memory: Array, jax_device: Any):
        self._names, self._layout = layout.names, layout
        self._memory, self._jax_device = memory, jax_device

    def _array(self, name: str) -> Any:
        slot = self._layout.slots[name]
        if self._layout.is_one_array:
            return self._memory
        place, words = place_of(self._memory), self._memory[slot.start : slot.end]
        if not slot.has_halves:
            return words.view(getattr(place.module, slot.dtype)).reshape(slot.shape)
        if not slot.shape:
            return number_of(FIELD_I128, *words.tolist())
        return narrowed(
            place, words.reshape(*slot.shape, 2), self._layout.are_unsigned, True
        )

    def __getitem__(self, name: str) -> Any:
        array = self._array(name)
        return as_jax(array, self._jax_device) if self._jax_device else array

    def __reduce__(self) -> Any:
        return ReadyStatistics, (self._names, [self[name] for name in self._names])
