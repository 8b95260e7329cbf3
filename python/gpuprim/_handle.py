"""A plan of the C library, for inputs of certain types on one device."""

import functools
import itertools

import weakref
from collections.abc import Callable
from ctypes import byref, c_int, c_void_p
from typing import Any, Literal

from ._arrays import Array, Place
from ._borrowed import hold_until
from ._config import Config, as_text, unknown_keyword
from ._inputs import Inputs
from ._interrupt import LONG_ON_CPU, call_interruptibly
from ._library import NO_GPU, Field, check, library, warn
from ._results import checks_of, values_of

Device = int | Literal["auto", "cpu"]


@functools.cache
def device_of(gpu: int | None) -> c_void_p:
    device = c_void_p()
    if gpu is not None:
        check(library.gpuprim_device_open(byref(device), gpu))
    return device


def gpu_of(device: Device) -> int | None:
    """For "auto" it is the first, or None if there is none."""
    if device == "auto":
        status = library.gpuprim_device_count(byref(c_int()))
        check(0 if status == NO_GPU else status)
        return None if status else 0
    if device == "cpu":
        return None
    if isinstance(device, str):
        raise ValueError(
            f"device is 'auto', 'cpu' or the number of a GPU, not {device!r}"
        )
    return device


class PlanHandle:
    def __init__(self, config: Config, gpu: int | None, input: c_void_p | None = None):
        self.handle, self.gpu = c_void_p(), gpu
        check(
            library.gpuprim_plan_create(
                byref(self.handle), config.handle, device_of(gpu), input
            )
        )
        weakref.finalize(self, library.gpuprim_plan_destroy, self.handle)
        self.read_by_graphs: list[Array] = []
        for name in config.guessed:
            if f"define.{name} has no effect" in self._warnings():
                raise unknown_keyword(name)

    def _warnings(self) -> str:
        return str(library.gpuprim_plan_warning(self.handle).decode(errors="replace"))

    def warn_of_config(self) -> None:
        warn(self._warnings())

    def set(self, name: str, value: object) -> None:
        check(library.gpuprim_plan_set(self.handle, as_text(name), as_text(value)))

    def field_names(self) -> tuple[str, ...]:
        names = (
            library.gpuprim_plan_field_name(self.handle, i) for i in itertools.count()
        )
        return tuple(name.decode() for name in itertools.takewhile(bool, names))

    def described(self, name: str, inputs: Inputs | None = None) -> Field:
        """Its axes last until the next such call."""
        field = Field()
        if inputs:
            check(
                library.gpuprim_plan_describe_field_of_inputs(
                    self.handle, name.encode(), inputs.pointer, byref(field)
                )
            )
        else:
            check(
                library.gpuprim_plan_describe_field(
                    self.handle, name.encode(), byref(field)
                )
            )
        return field

    def work(self, size: int, function: Callable[..., int], *arguments: Any) -> None:
        """Calls a function of the library that goes through so many elements."""
        if self.gpu is None and size >= LONG_ON_CPU:
            call_interruptibly(function, self.handle, *arguments)
        elif status := function(self.handle, *arguments):
            check(status)

    def hold(self, place: Place, borrowed: list[Array]) -> None:
        """Until the work that is queued has read them."""
        if event := place.record_event():
            hold_until(event, borrowed)
        else:
            self.read_by_graphs += borrowed

    def judge(self, stream: int) -> dict[str, bool]:
        """The checks of the result so far. It waits for that."""
        result = c_void_p()
        try:
            check(library.gpuprim_plan_finish(self.handle, stream, byref(result)))
            return checks_of(result)
        finally:
            library.gpuprim_result_destroy(result)

    def run(
        self, input: c_void_p | None = None, options: Any = None
    ) -> tuple[dict[str, Any], dict[str, bool]]:
        """The fields and the checks."""
        result = c_void_p()
        try:
            call_interruptibly(
                library.gpuprim_plan_run, self.handle, input, options, byref(result)
            )
            values, checks, warnings = values_of(result)
        finally:
            library.gpuprim_result_destroy(result)
        warn(warnings)
        return values, checks
