"""The state of a Plan, for inputs of certain types on one device."""

import math
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_void_p
from typing import Any

from ._arrays import DTYPES, Array, Place, View
from ._config import Config
from ._handle import PlanHandle, device_of
from ._inputs import Inputs, Settings
from ._jax import as_jax
from ._layout import LaidOutStatistics, Layout
from ._library import FIELD_ELEMENTS, Field, PlanInfo, check, library
from ._plans import new_array, with_room
from ._scan import rows_type
from ._statistics import ReadyStatistics, Statistics


class Accumulator(PlanHandle):
    def __init__(self, config: Config, types: Settings, gpu: int | None):
        super().__init__(config.set_all(types), gpu)
        info = self._info()
        self.is_flat, self.needs_survey = bool(info.is_flat), bool(info.needs_survey)
        self.has_checks, self._has_stages = (
            bool(config.info().check_count),
            info.stages > 1,
        )
        self._computes = self.is_flat or (
            (info.has_quantiles or self._has_stages) and not info.finds_groups
        )
        self.names = self.field_names()
        self._row_names = [
            name for name in self.names if self.described(name).type == FIELD_ELEMENTS
        ]
        self._ops = {
            name: config.get(f"fields.{name}") or name
            for name in self.names
            if name not in self._row_names
        }
        has_map = any(config.get(name) for name in ("reduce.map", "topk.map"))
        self._are_unsigned = not has_map and all(type == "u64" for _, type in types)
        self._is_wide = has_map or any(type == "u64" for _, type in types)
        self.flat_layout = self.layout(self.described) if self.is_flat else None
        self.stream: int | None = None
        self._stream_owner = None
        self._forget()

    def _forget(self) -> None:
        self.is_empty, self._is_surveyed = True, False
        self._rows: list[list[Array]] = []
        self._matches = 0
        self._computed: tuple[Layout, Array] | None = None

    def layout(self, describe: Callable[[str], Field]) -> Layout:
        fields = ((describe(name), op) for name, op in self._ops.items())
        return Layout(fields, self._is_wide, self._are_unsigned)

    def _rows_for(self, inputs: Inputs) -> list[tuple[tuple[int, ...], str]]:
        fields = (self.described(name, inputs) for name in self._row_names)
        return [
            (
                tuple(field.axes[: field.rank]),
                DTYPES[rows_type(field.element_type.decode(), inputs)],
            )
            for field in fields
        ]

    def fields_for(self, inputs: Inputs) -> list[tuple[tuple[int, ...], str]]:
        slots = self.layout(lambda name: self.described(name, inputs)).slots.values()
        sums = "uint64" if self._are_unsigned else "int64"
        fields = [
            (slot.shape, sums if slot.has_halves and slot.shape else slot.dtype)
            for slot in slots
        ]
        return fields + self._rows_for(inputs)

    def _described_so_far(self, name: str) -> Field:
        field = Field()
        check(
            library.gpuprim_plan_describe_field_so_far(
                self.handle, name.encode(), byref(field)
            )
        )
        return field

    def follow(self, place: Place) -> None:
        """There is one state, so work on another stream must wait for the work so far."""
        if self.stream is not None:
            check(
                library.gpuprim_device_order_streams(
                    device_of(self.gpu), self.stream, place.stream
                )
            )
        self.stream, self._stream_owner = place.stream, place.stream_owner

    def reset(self, place: Place) -> None:
        self._forget()
        check(library.gpuprim_plan_reset_on(self.handle, place.stream))

    def _read(self, function: Any, inputs: Inputs, *request: Any) -> None:
        self.is_empty = False
        self.work(
            inputs.largest, function, inputs.pointer, *request, inputs.place.stream
        )
        if inputs.borrowed:
            self.hold(inputs.place, inputs.borrowed)

    def survey(self, inputs: Inputs) -> None:
        self._read(library.gpuprim_plan_survey_inputs, inputs)
        self._is_surveyed = True

    def _update_in_passes(self, inputs: Inputs) -> None:
        if not self.is_empty:
            raise ValueError(
                "an aggregate inside another needs all the data in one batch: reset the plan first"
            )
        goes_on = c_int(1)
        while goes_on:
            self._read(library.gpuprim_plan_update_inputs, inputs)
            check(
                library.gpuprim_plan_end_pass(
                    self.handle, inputs.place.stream, byref(goes_on)
                )
            )

    def update(self, given: View | Inputs) -> None:
        if self.needs_survey and not self._is_surveyed:
            if not self.is_empty:
                raise ValueError(
                    "the range of the bins came from the first batch alone: give a range, or survey() every batch before the first update()"
                )
            self._read(library.gpuprim_plan_survey_inputs, as_inputs(given))
        if isinstance(given, View) and self.is_flat and given.is_plain:
            self.is_empty = False
            self.work(
                given.size,
                library.gpuprim_plan_update,
                given.address,
                given.size,
                given.place.stream,
            )
        elif self._has_stages:
            self._update_in_passes(as_inputs(given))
        elif self._row_names:
            self._update_rows(as_inputs(given))
        else:
            self._read(library.gpuprim_plan_update_inputs, as_inputs(given))

    def _update_rows(self, inputs: Inputs) -> None:
        place, is_select = inputs.place, "count" in self._ops
        if is_select and place.is_capturing():
            raise ValueError(
                "a graph cannot wait for the count: use gpuprim.select with a limit and pad=True"
            )
        made = [new_array(place, *each) for each in self._rows_for(inputs)]
        rows, outs = [array for array, _ in made], [address for _, address in made]
        # An array without elements has no address, and none is written.
        spare = place.empty((), "int64")
        names = (c_char_p * len(outs))(*map(str.encode, self._row_names))
        places = (c_void_p * len(outs))(
            *[out if math.prod(rows[0].shape) else spare[1] for out in outs]
        )
        check(
            library.gpuprim_plan_place_arrays(
                self.handle, names, places, len(outs), place.stream
            )
        )
        self._read(library.gpuprim_plan_update_inputs, inputs)
        if is_select:
            before, self._matches = (
                self._matches,
                int(self._fields(place, None)["count"]),
            )
            wanted = min(self._matches, self._info().limit) - before
            rows = [place.joined([each[: max(wanted, 0)]]) for each in rows]
        self._rows.append(rows)

    def _info(self) -> PlanInfo:
        info = PlanInfo()
        check(library.gpuprim_plan_get_info(self.handle, byref(info)))
        return info

    def _fields(self, place: Place, jax_device: Any) -> Statistics:
        if self._computed:
            return LaidOutStatistics(*self._computed, jax_device)
        layout = self.flat_layout or self.layout(self._described_so_far)
        memory = with_room(place, layout.allocate, place)
        if layout.request[2]:
            check(
                library.gpuprim_plan_write_fields(
                    self.handle, *layout.request, place.stream
                )
            )
        return LaidOutStatistics(layout, memory, jax_device)

    def result(self, place: Place, jax_device: Any) -> Statistics:
        found = self._fields_and_rows(place, jax_device)
        return found._judged(self.judge(place.stream)) if self.has_checks else found

    def _fields_and_rows(self, place: Place, jax_device: Any) -> Statistics:
        fields = self._fields(place, jax_device)
        if not self._row_names:
            return fields
        empty = [
            place.empty((0,), DTYPES[self.described(name).element_type.decode()])[0]
            for name in self._row_names
        ]
        pieces = zip(*self._rows or [empty])
        rows = [
            each[0] if len(each) == 1 else place.joined(list(each)) for each in pieces
        ]

        return ReadyStatistics(
            self.names,
            [*fields.values(), *(as_jax(rows, jax_device) if jax_device else rows)],
        )

    def compute(self, given: View | Inputs, jax_device: Any) -> Statistics | None:
        """Reset, update and result in one call; None if the job does not allow that."""
        if self.has_checks:
            return None
        place, layout = given.place, self.flat_layout
        self._is_surveyed = False
        if layout and isinstance(given, View) and given.is_plain:
            memory = layout.allocate(place)
            self.is_empty = False
            self.work(
                given.size,
                library.gpuprim_plan_compute,
                given.address,
                given.size,
                *layout.request,
                place.stream,
            )
            return LaidOutStatistics(layout, memory, jax_device)
        if not self._computes:
            return None
        inputs = as_inputs(given)
        self._forget()
        layout = layout or self.layout(lambda name: self.described(name, inputs))
        memory = with_room(place, layout.allocate, place)
        if layout.request[2]:
            self._read(library.gpuprim_plan_compute_inputs, inputs, *layout.request)
        self._computed = None if self.is_flat else (layout, memory)
        return LaidOutStatistics(layout, memory, jax_device)


def as_inputs(given: View | Inputs) -> Inputs:
    return Inputs({"x": given}) if isinstance(given, View) else given
