"""A Plan's short way for a dense PyTorch tensor that is like the one before.

The usual way takes longer than the launch itself.
"""

from typing import Any

from ._accumulator import Accumulator
from ._arrays import Array, View
from ._interrupt import LONG_ON_CPU
from ._layout import LaidOutStatistics, Layout
from ._library import check, library

_compute, _update = library.gpuprim_plan_compute, library.gpuprim_plan_update


class Repeat:
    """Its calls do nothing, and say so, for any other array."""

    def __init__(self, state: Accumulator, layout: Layout, view: View):
        torch = view.place.module
        self._state, self._layout = state, layout
        self._kind, self._dtype, self._device = (
            type(view.array),
            view.array.dtype,
            view.array.device,
        )
        self._gpu, self._stream = view.place.gpu, view.place.stream
        self._stream_of = (
            None if self._gpu is None else torch._C._cuda_getCurrentRawStream
        )
        # PyTorch makes a tensor like another in half the time that it takes to parse a shape and a type.
        self._empty_like, self._template = torch.empty_like, layout.allocate(view.place)

    @staticmethod
    def after(state: Accumulator, given: object) -> "Repeat | None":
        if not (
            isinstance(given, View)
            and given.is_plain
            and given.place.module.__name__ == "torch"
        ):
            return None
        if not state.flat_layout or state.needs_survey or state.has_checks:
            return None
        return Repeat(state, state.flat_layout, given)

    def _suits(self, tensor: Any) -> bool:
        return (
            type(tensor) is self._kind
            and tensor.dtype is self._dtype
            and tensor.is_contiguous()
            and not tensor.is_neg()
            and tensor.device == self._device
            and (
                self._stream_of(self._gpu) == self._stream
                if self._stream_of
                else tensor.numel() < LONG_ON_CPU
            )
        )

    def update(self, tensor: Array) -> bool:
        if not self._suits(tensor):
            return False
        self._state.is_empty = False
        if status := _update(
            self._state.handle, tensor.data_ptr(), tensor.numel(), self._stream
        ):
            check(status)
        return True

    def compute(self, tensor: Array) -> LaidOutStatistics | None:
        if not self._suits(tensor):
            return None
        layout, memory = self._layout, self._empty_like(self._template)
        layout.aim(memory.data_ptr())
        names, outs, count = layout.request
        self._state.is_empty = False
        if status := _compute(
            self._state.handle,
            tensor.data_ptr(),
            tensor.numel(),
            names,
            outs,
            count,
            self._stream,
        ):
            check(status)
        return LaidOutStatistics(layout, memory, None)
