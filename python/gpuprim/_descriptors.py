"""Views as the C library takes them."""

import array
import ctypes
import functools
from collections.abc import Sequence

from ._arrays import View

# A gpuprim_array is its size, data, type, device and rank together, shape, and strides.
_WORDS, _WORD_BYTES = 6, 8
_HOST = 0xFFFFFFFF


@functools.cache
def _type_name(type: str) -> tuple[object, int]:
    """A C string that lasts, and its address."""
    text = ctypes.create_string_buffer(type.encode())
    return text, ctypes.addressof(text)


class Descriptors:
    """A C array of gpuprim_array at `address`. The views have one type and one place."""

    __slots__ = ("_lengths", "_words", "address")

    def __init__(self, views: Sequence[View]):
        # Filling ctypes structures one by one takes five times as long.
        lengths: list[int] = [0]
        starts = []
        for view in views:
            starts.append(len(lengths))
            lengths += view.array.shape
            lengths += view.strides or ()
        self._lengths = array.array("q", lengths)
        base, type = self._lengths.buffer_info()[0], _type_name(views[0].type)[1]
        device = _HOST if views[0].place.gpu is None else views[0].place.gpu
        words: list[int] = []
        for view, start in zip(views, starts):
            rank, shape = view.array.ndim, base + _WORD_BYTES * start
            strides = shape + _WORD_BYTES * rank if view.strides else 0
            words += (
                _WORDS * _WORD_BYTES,
                view.address,
                type,
                rank << 32 | device,
                shape,
                strides,
            )
        self._words = array.array("Q", words)
        self.address = self._words.buffer_info()[0]
