"""Views as the C library takes them."""

import array
import ctypes
import functools
import operator
from collections.abc import Sequence
from typing import Any

from ._arrays import Array, View, imported, view_of

# A gpuprim_array is its size, data, type, device and rank together, shape, and strides.
_WORDS, _WORD_BYTES = 6, 8
_HOST = 0xFFFFFFFF


@functools.cache
def c_string(name: str) -> tuple[object, int]:
    """One that lasts, and its address."""
    text = ctypes.create_string_buffer(name.encode())
    return text, ctypes.addressof(text)


class Descriptors:
    """A C array of `count` gpuprim_arrays at `address`, in the place of `first`."""

    __slots__ = (
        "_lengths",
        "_words",
        "address",
        "borrowed",
        "count",
        "first",
        "itemsize",
        "largest",
    )

    def __init__(self, views: Sequence[View]):
        # Filling ctypes structures one by one takes five times as long.
        self.count, self.first = len(views), views[0]
        self.largest = self.itemsize = 0
        self.borrowed: list[Array] = []
        self._words, self._lengths = array.array("Q"), []
        for view in views:
            shape = view.array.shape
            lengths = array.array("q", (*shape, *(view.strides or ())))
            start, gpu = lengths.buffer_info()[0], view.place.gpu
            self._lengths.append(lengths)
            self._words.fromlist(
                [
                    _WORDS * _WORD_BYTES,
                    view.address,
                    c_string(view.type)[1],
                    len(shape) << 32 | (_HOST if gpu is None else gpu),
                    start,
                    start + _WORD_BYTES * len(shape) if view.strides else 0,
                ]
            )
            self.largest = max(self.largest, view.size)
            self.itemsize = max(self.itemsize, view.array.itemsize)
            if view.borrowed is not None:
                self.borrowed.append(view.borrowed)
        self.address = self._words.buffer_info()[0]

    def become_flat(self, addresses: list[int], sizes: list[int]) -> None:
        """From one array to many like it, each of one axis and without gaps."""
        size, _, type, rank_and_device, *_ = self._words
        self.count, self.largest = len(sizes), max(sizes)
        self._lengths = [array.array("q", sizes)]
        base = self._lengths[0].buffer_info()[0]
        self._words = (
            array.array("Q", [size, 0, type, 1 << 32 | rank_and_device & _HOST, 0, 0])
            * self.count
        )
        self._words[1::_WORDS] = array.array("Q", addresses)
        self._words[4::_WORDS] = array.array(
            "Q", range(base, base + _WORD_BYTES * self.count, _WORD_BYTES)
        )
        self.address = self._words.buffer_info()[0]


def dense_tensors(arrays: Sequence[Any]) -> Descriptors | None:
    """Flat descriptors, if all are contiguous PyTorch tensors of one type on one GPU.

    A model has hundreds, and a View of each would take several times as long as the kernel.
    """
    torch = imported("torch", "Tensor")
    if (
        not torch
        or not isinstance(arrays[0], torch.Tensor)
        or not set(map(type, arrays)) <= {torch.Tensor, torch.nn.Parameter}
    ):
        return None
    tensor = torch.Tensor
    kinds = set(map(operator.attrgetter("dtype", "is_cuda"), arrays))
    if (
        kinds != {(arrays[0].dtype, True)}
        or len(set(map(tensor.get_device, arrays))) > 1
        or not all(map(tensor.is_contiguous, arrays))
        or any(map(tensor.is_neg, arrays))
    ):
        return None
    described = Descriptors([view_of(arrays[0])])
    described.become_flat([*map(tensor.data_ptr, arrays)], [*map(tensor.numel, arrays)])
    return described
