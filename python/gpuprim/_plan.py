"""A plan of the C library."""

import ctypes
import functools
import math
import warnings
import weakref
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_void_p
from typing import Any

from ._arrays import Array, Place, View
from ._borrowed import hold_until
from ._descriptors import Descriptors
from ._inputs import Inputs, Settings
from ._library import FIELD_F64, FIELD_NULL, NO_GPU, Field, ResultInfo, check, library


def _as_text(value: object) -> bytes:
    text = "; ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    if "\0" in text:
        raise ValueError("embedded null character")
    return text.encode()


def expression(text: object) -> str | None:
    if text is None or isinstance(text, str):
        return text
    raise TypeError(
        "where and map are compiled, so each is an expression such as 'x > 0'"
    )


@functools.cache
def _device(index: int) -> c_void_p:
    device = c_void_p()
    check(library.gpuprim_device_open(byref(device), index))
    return device


def first_gpu() -> int | None:
    status = library.gpuprim_device_count(byref(c_int()))
    if status == NO_GPU:
        return None
    check(status)
    return 0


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


class Plan:
    def __init__(self, settings: Settings, gpu: int | None, fields: tuple[str, ...]):
        config, self._handle = c_void_p(), c_void_p()
        check(library.gpuprim_config_create(byref(config)))
        try:
            for name, value in settings:
                if value is not None:
                    check(
                        library.gpuprim_config_set(
                            config, name.encode(), _as_text(value)
                        )
                    )
            device = None if gpu is None else _device(gpu)
            check(
                library.gpuprim_plan_create(byref(self._handle), config, device, None)
            )
        finally:
            library.gpuprim_config_destroy(config)
        weakref.finalize(self, library.gpuprim_plan_destroy, self._handle)
        self._fields = [name.encode() for name in fields]
        self._names = (c_char_p * len(fields))(*self._fields)
        self._outs = (c_void_p * len(fields))()
        self.settings = settings
        self.bytes = _bytes_for(settings)
        self._is_histogram = "counts" in fields
        self.last_use = 0
        self.read_by_graphs: list[Array] = []

    def take_numbers(self, settings: Settings) -> bool:
        """Takes settings like its own but for their numbers, unless they need other kernels."""
        changed = [new for new, old in zip(settings, self.settings) if new != old]
        texts = c_char_p * len(changed)
        names = texts(*[name.encode() for name, _ in changed])
        values = texts(*[_as_text(value) for _, value in changed])
        if library.gpuprim_plan_set_many(self._handle, names, values, len(changed)):
            return False
        self.settings = settings
        return True

    def _described(self, name: bytes) -> Field:
        field = Field(ctypes.sizeof(Field))
        check(library.gpuprim_plan_describe_field(self._handle, name, byref(field)))
        return field

    @functools.cached_property
    def field_types(self) -> list[int]:
        return [self._described(name).type for name in self._fields]

    @functools.cached_property
    def values_type(self) -> str:
        """Of the array that [select] or [scan] writes."""
        return str(self._described(b"values").element_type.decode())

    def has_exact_edges(self) -> bool:
        field = Field(ctypes.sizeof(Field))
        return not library.gpuprim_plan_describe_field(
            self._handle, b"exact_edges", byref(field)
        )

    def write_exact_edges(self, address: int, place: Place) -> None:
        name, out = c_char_p(b"exact_edges"), c_void_p(address)
        check(
            library.gpuprim_plan_write_fields(
                self._handle, byref(name), byref(out), 1, place.stream
            )
        )

    def compute(self, view: View, *outs: int) -> None:
        """For a plan without groups."""
        self._outs[:] = [*outs]
        request = self._names, self._outs, len(outs), view.place.stream
        if view.strides is None:
            check(
                library.gpuprim_plan_compute(
                    self._handle, view.address, view.size, *request
                )
            )
        elif self._is_histogram:
            # The kernels for many bins read dense pieces, which the library gathers.
            described = Descriptors([view])
            check(
                library.gpuprim_plan_compute_array(
                    self._handle, described.address, *request
                )
            )
        else:
            return self.compute_each(Descriptors([view]), outs)
        if view.borrowed is not None:
            self._hold(view.place, [view.borrowed])

    def _compute_wanted(
        self,
        function: Any,
        arguments: tuple[int, ...],
        described: Descriptors,
        outs: Sequence[int],
    ) -> None:
        wanted = [(name, out) for name, out in zip(self._fields, outs) if out]
        if not wanted:
            return
        names = (c_char_p * len(wanted))(*[name for name, _ in wanted])
        places = (c_void_p * len(wanted))(*[out for _, out in wanted])
        place = described.first.place
        check(
            function(self._handle, *arguments, names, places, len(wanted), place.stream)
        )
        if described.borrowed:
            self._hold(place, described.borrowed)

    def compute_each(self, described: Descriptors, outs: Sequence[int]) -> None:
        """Each of `outs` gets that field of one array after another. One that is 0 gets nothing."""
        arrays = described.address, described.count
        self._compute_wanted(library.gpuprim_plan_compute_each, arrays, described, outs)

    def set(self, name: str, value: object) -> None:
        """For a key that is not among its settings, and that every call sets."""
        check(library.gpuprim_plan_set(self._handle, name.encode(), _as_text(value)))

    def compute_inputs(self, inputs: Inputs, *outs: int) -> None:
        self._compute_wanted(
            library.gpuprim_plan_compute_inputs, (inputs.pointer,), inputs, outs
        )

    def field_shapes(self, inputs: Inputs) -> list[tuple[int, ...]]:
        field, shapes = Field(ctypes.sizeof(Field)), []
        for name in self._fields:
            check(
                library.gpuprim_plan_describe_field_of_inputs(
                    self._handle, name, inputs.pointer, byref(field)
                )
            )
            shapes.append(tuple(field.axes[: field.rank]))
        return shapes

    def _hold(self, place: Place, borrowed: list[Array]) -> None:
        if event := place.record_event():
            hold_until(event, borrowed)
        else:
            self.read_by_graphs += borrowed

    def generate(self, count: int, address: int, place: Place) -> None:
        check(
            library.gpuprim_plan_generate(self._handle, 0, count, address, place.stream)
        )

    def run(self) -> list[list[Any]]:
        """The values of each field; none for one that is null."""
        result, info = c_void_p(), ResultInfo(ctypes.sizeof(ResultInfo))
        check(library.gpuprim_plan_run(self._handle, None, None, byref(result)))
        try:
            check(library.gpuprim_result_get_info(result, byref(info)))
            for line in info.warning.decode().splitlines():
                warnings.warn(line, RuntimeWarning, stacklevel=3)
            return [_values_of(result, name) for name in self._fields]
        finally:
            library.gpuprim_result_destroy(result)


def _values_of(result: c_void_p, name: bytes) -> list[Any]:
    field = Field(ctypes.sizeof(Field))
    check(library.gpuprim_result_find_field(result, name, byref(field)))
    if field.type == FIELD_NULL:
        return []
    element: Any = ctypes.c_double if field.type == FIELD_F64 else ctypes.c_uint64
    return list((element * field.length).from_address(field.values))
