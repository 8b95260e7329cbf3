"""Where the elements of a PyTorch, CuPy or NumPy array are, and making arrays beside them."""

import sys
from typing import Any

import numpy

from . import _dlpack

Array = Any

_NUMPY_TYPES = {
    f"{kind}{bits}": f"{kind[0]}{bits}"
    for kind in ("uint", "int", "float")
    for bits in (8, 16, 32, 64)
} | {"bool": "u8", "bfloat16": "bf16"}


class Place:
    """NumPy's memory. `stream` is the array library's current one on `gpu`."""

    __slots__ = ("gpu", "stream")

    def __init__(self, gpu: int | None = None, stream: int = 0):
        self.gpu, self.stream = gpu, stream

    def empty(self, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        """A new array, and its address."""
        array = numpy.empty(shape, dtype)
        return array, array.ctypes.data


class _TorchPlace(Place):
    __slots__ = ("_like", "_torch")

    def __init__(self, torch: Any, like: Array, gpu: int | None):
        self._torch, self._like, self.gpu = torch, like, gpu
        # torch.cuda.current_stream takes several microseconds to wrap the same number.
        self.stream = 0 if gpu is None else torch._C._cuda_getCurrentRawStream(gpu)

    def empty(self, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        # PyTorch parses bare sizes twice as fast as a tuple.
        array = self._like.new_empty(*shape or [()], dtype=getattr(self._torch, dtype))
        return array, array.data_ptr()


class _CuPyPlace(Place):
    __slots__ = ("_cupy",)

    def __init__(self, cupy: Any, gpu: int | None):
        self._cupy, self.gpu = cupy, gpu
        self.stream = cupy.cuda.get_current_stream(gpu).ptr

    def empty(self, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        if self._cupy.cuda.runtime.getDevice() != self.gpu:
            with self._cupy.cuda.Device(self.gpu):
                return self.empty(shape, dtype)
        array = self._cupy.ndarray(shape, dtype)
        return array, array.data.ptr


class View:
    """Elements in C order. `array` is the one that was given, unless that had to be copied."""

    __slots__ = ("address", "array", "place", "size", "type")

    def __init__(
        self, array: Array, address: int, size: int, type: str | None, place: Place
    ):
        if type is None:
            raise TypeError(f"gpuprim does not read elements of {array.dtype}")
        self.array, self.address, self.size = array, address, size
        self.type, self.place = type, place


def _torch_view(torch: Any, tensor: Array) -> View:
    tensor = tensor.resolve_neg().contiguous()
    address, type, gpu = _dlpack.describe(torch.utils.dlpack.to_dlpack(tensor))
    return View(tensor, address, tensor.numel(), type, _TorchPlace(torch, tensor, gpu))


def _cupy_view(cupy: Any, array: Array) -> View:
    if not array.flags.c_contiguous:
        with array.device:
            array = array.copy()
    # The work goes on CuPy's own stream, so there is nothing to wait for.
    address, type, gpu = _dlpack.describe(array.__dlpack__(stream=-1))
    return View(array, address, array.size, type, _CuPyPlace(cupy, gpu))


def _numpy_view(data: object) -> View:
    if isinstance(data, numpy.ma.MaskedArray):
        raise TypeError("a mask would be ignored: pass the array's compressed()")
    array = numpy.asarray(data)
    array = numpy.require(array, array.dtype.newbyteorder("="), ["C", "A"])
    return View(
        array,
        array.ctypes.data,
        array.size,
        _NUMPY_TYPES.get(array.dtype.name),
        Place(),
    )


def view_of(data: Any) -> View:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(data, torch.Tensor):
        return _torch_view(torch, data)
    if cupy and isinstance(data, cupy.ndarray):
        return _cupy_view(cupy, data)
    if hasattr(data, "__dlpack_device__") and data.__dlpack_device__()[0] != 1:
        library = cupy or torch
        if not library:
            raise TypeError(
                "import cupy or torch, to hold the result for this GPU array"
            )
        return view_of(library.from_dlpack(data))
    return _numpy_view(data)


def place_of(like: Any) -> Place:
    """As view_of(like).place, without putting its elements in order."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(like, torch.Tensor) and (like.is_cuda or like.is_cpu):
        return _TorchPlace(torch, like, like.get_device() if like.is_cuda else None)
    if cupy and isinstance(like, cupy.ndarray):
        return _CuPyPlace(cupy, like.device.id)
    if like is None or isinstance(like, numpy.ndarray):
        return Place()
    return view_of(like).place
