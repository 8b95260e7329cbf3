"""The fields of a reduction, by name."""

import math
import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy

from ._arrays import Array, View
from ._inputs import Inputs
from ._library import FIELD_F64, FIELD_U64
from ._kept_plan import KeptPlan

Number = int | float | None

_WORDS_A_FIELD = 2
_LINE_WIDTH, _MOST_SHOWN = 80, 24
_NULL_WORD, _NULL_WIDE = -1, -(2**127)


def number_of(type: int, low: int, high: int) -> Number:
    if type == FIELD_F64:
        return float(struct.unpack("d", struct.pack("q", low))[0])
    if type == FIELD_U64:
        return None if low == _NULL_WORD else low
    wide = (high << 64) + low % 2**64
    return None if wide == _NULL_WIDE else wide


def _shown(value: Any) -> str:
    """Alike for the arrays of all libraries, and cut short."""
    if isinstance(value, list):
        return f"[{len(value)} arrays]"
    if not getattr(value, "ndim", 0):
        return repr(value.item() if hasattr(value, "item") else value)
    size = math.prod(value.shape)
    if size <= _MOST_SHOWN:
        return numpy.array2string(
            numpy.array(value.tolist()), separator=", ", precision=6
        )
    flat = value.reshape(-1)
    ends = [
        ", ".join(
            f"{each:.6g}" if isinstance(each, float) else str(each)
            for each in end.tolist()
        )
        for end in (flat[:3], flat[-3:])
    ]
    return f"[{ends[0]}, ..., {ends[1]}] ({' x '.join(map(str, value.shape))})"


class Statistics(Mapping[str, Any]):
    """Results by their names, as keys or attributes.

    >>> found = gpuprim.stats([1.0, 2.0, 6.0], "mean argmax")
    >>> found
    Statistics(mean=3.0, argmax=2)
    >>> found.mean == found["mean"]
    True

    If a config has [check], `checks` says by their names whether they hold.
    """

    _names: tuple[str, ...]

    def _judged(self, checks: dict[str, bool]) -> "Statistics":
        if checks:
            self.checks = checks
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._names:
            raise AttributeError(name)
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._names]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __repr__(self) -> str:
        items = [f"{name}={_shown(self[name])}" for name in self._names]
        items += [f"checks={self.checks}"] if "checks" in vars(self) else []
        line = f"Statistics({', '.join(items)})"
        if len(line) <= _LINE_WIDTH and "\n" not in line:
            return line
        lines = [
            item.replace("\n", "\n" + " " * (item.index("=") + 5)) for item in items
        ]
        return "Statistics(\n" + "".join(f"    {each},\n" for each in lines) + ")"


class ReadyStatistics(Statistics):
    """Arrays where the input is, or the values of a run."""

    def __init__(self, names: tuple[str, ...], fields: list[Array]):
        self._names, self._fields = names, dict(zip(names, fields))

    @classmethod
    def of(cls, fields: dict[str, Any], checks: dict[str, bool]) -> Statistics:
        return cls(tuple(fields), [*fields.values()])._judged(checks)

    def __getitem__(self, name: str) -> Array:
        return self._fields[name]


class StatisticsOfWhole(Statistics):
    """Python numbers. They stay on the device until the first look, which waits for them."""

    def __init__(self, plan: KeptPlan, view: View | Inputs, names: tuple[str, ...]):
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
        values = {key: number_of(type, *words) for key, type, words in rows}
        # Without an event they may be a graph's, and each of its launches writes them anew.
        self._values = values if self._written else {}
        return values[name]
