"""A plan that serves the calls of one function, with the fields that it asks for."""

import functools
import math
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_void_p
from typing import Any

from ._arrays import Place, View
from ._config import Config, as_text
from ._descriptors import Descriptors
from ._handle import PlanHandle
from ._inputs import Inputs, Settings
from ._library import Field, check, library


def _bytes_for(settings: Settings) -> int:
    """Roughly. An exact total has a dozen words."""
    keys: list[tuple[str, Any]] = [
        (name.rpartition(".")[2], value)
        for name, value in settings
        if value is not None
    ]
    cells: int = math.prod(
        value
        for key, value in keys
        if key in ("bins", "groups") and isinstance(value, int)
    )
    return cells * (96 if any(key in ("by", "weights") for key, _ in keys) else 8)


class KeptPlan(PlanHandle):
    def __init__(self, settings: Settings, gpu: int | None, fields: tuple[str, ...]):
        super().__init__(Config().set_all(settings), gpu)
        self._fields = fields
        self._names = (c_char_p * len(fields))(*map(str.encode, fields))
        self._outs = (c_void_p * len(fields))()
        self.settings = settings
        self.bytes = _bytes_for(settings)
        self._is_histogram = "counts" in fields
        self.last_use = 0

    def take_numbers(self, settings: Settings) -> bool:
        """Takes settings like its own but for their numbers, unless they need other kernels."""
        changed = [new for new, old in zip(settings, self.settings) if new != old]
        texts = c_char_p * len(changed)
        names = texts(*[name.encode() for name, _ in changed])
        values = texts(*[as_text(value) for _, value in changed])
        if library.gpuprim_plan_set_many(self.handle, names, values, len(changed)):
            return False
        self.settings = settings
        return True

    @functools.cached_property
    def field_types(self) -> list[int]:
        return [self.described(name).type for name in self._fields]

    @functools.cached_property
    def values_type(self) -> str:
        """Of the array that [select] or [scan] writes."""
        return str(self.described("values").element_type.decode())

    def has_exact_edges(self) -> bool:
        return not library.gpuprim_plan_describe_field(
            self.handle, b"exact_edges", byref(Field())
        )

    def write_exact_edges(self, address: int, place: Place) -> None:
        name, out = c_char_p(b"exact_edges"), c_void_p(address)
        check(
            library.gpuprim_plan_write_fields(
                self.handle, byref(name), byref(out), 1, place.stream
            )
        )

    def compute(self, view: View, *outs: int) -> None:
        """For a plan without groups."""
        self._outs[:] = [*outs]
        request = self._names, self._outs, len(outs), view.place.stream
        if view.strides is None:
            self.work(
                view.size,
                library.gpuprim_plan_compute,
                view.address,
                view.size,
                *request,
            )
        elif self._is_histogram:
            # The kernels for many bins read dense pieces, which the library gathers.
            described = Descriptors([view])
            self.work(
                view.size,
                library.gpuprim_plan_compute_array,
                described.address,
                *request,
            )
        else:
            return self.compute_each(Descriptors([view]), outs)
        if view.borrowed is not None:
            self.hold(view.place, [view.borrowed])

    def _compute_wanted(
        self,
        function: Any,
        arguments: tuple[int, ...],
        described: Descriptors,
        outs: Sequence[int],
    ) -> None:
        names = self._names
        if not all(outs):
            wanted = [name for name, out in zip(names, outs) if out]
            names, outs = (c_char_p * len(wanted))(*wanted), [*filter(None, outs)]
        if not outs:
            return
        self._outs[: len(outs)] = [*outs]
        place, size = described.first.place, described.largest * described.count
        self.work(
            size, function, *arguments, names, self._outs, len(outs), place.stream
        )
        if described.borrowed:
            self.hold(place, described.borrowed)

    def compute_each(self, described: Descriptors, outs: Sequence[int]) -> None:
        """Each of `outs` gets that field of one array after another. One that is 0 gets nothing."""
        arrays = described.address, described.count
        self._compute_wanted(library.gpuprim_plan_compute_each, arrays, described, outs)

    def compute_inputs(self, inputs: Inputs, *outs: int) -> None:
        self._compute_wanted(
            library.gpuprim_plan_compute_inputs, (inputs.pointer,), inputs, outs
        )

    def field_shapes(self, inputs: Inputs) -> list[tuple[int, ...]]:
        fields = (self.described(name, inputs) for name in self._fields)
        return [tuple(field.axes[: field.rank]) for field in fields]
