"""The fields of a reduction, by name."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

from ._arrays import Array, View
from ._inputs import Inputs
from ._library import FIELD_F64, FIELD_U64
from ._plan import Plan

Number = int | float | None

_WORDS_A_FIELD = 2
_NULL_WORD, _NULL_WIDE = -1, -(2**127)


def _number(type: int, low: int, high: int) -> Number:
    if type == FIELD_F64:
        return float(struct.unpack("d", struct.pack("q", low))[0])
    if type == FIELD_U64:
        return None if low == _NULL_WORD else low
    wide = (high << 64) + low % 2**64
    return None if wide == _NULL_WIDE else wide


class Statistics(Mapping[str, Any]):
    """Results by the names of the ops, as keys or attributes."""

    _names: tuple[str, ...]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(name)
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"Statistics({dict(self)})"


class StatisticsOfGroups(Statistics):
    """Arrays where the input is."""

    def __init__(self, names: tuple[str, ...], fields: list[Array]):
        self._names, self._fields = names, dict(zip(names, fields))

    def __getitem__(self, name: str) -> Array:
        return self._fields[name]


class StatisticsOfWhole(Statistics):
    """Python numbers. They stay on the device until the first look, which waits for them."""

    def __init__(self, plan: Plan, view: View | Inputs, names: tuple[str, ...]):
        self._names, self._types = names, plan.field_types
        self._values: dict[str, Number] = {}
        self._words: Array
        self._words, address = view.place.empty((len(names), _WORDS_A_FIELD), "int64")
        step = 8 * _WORDS_A_FIELD
        outs = range(address, address + step * len(names), step)
        if isinstance(view, View):
            plan.compute(view, *outs)
        else:
            plan.compute_inputs(view, *outs)
        # The first look may come under another stream, or from another thread.
        self._written = view.place.record_event()

    def __getitem__(self, name: str) -> Number:
        if self._values:
            return self._values[name]
        if self._written:
            self._written.synchronize()
        rows = zip(self._names, self._types, self._words.tolist())
        values = {key: _number(type, *words) for key, type, words in rows}
        # Without an event they may be a graph's, and each of its launches writes them anew.
        self._values = values if self._written else {}
        return values[name]
