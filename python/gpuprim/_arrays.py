"""Where the elements of a PyTorch, CuPy or NumPy array are, and making arrays beside them."""

import functools
import importlib.util
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy

Array = Any

# Beyond this the library may refuse a view, so it is copied.
_MOST_STRIDED_AXES = 6

# gpuprim's names for the types, by NumPy's.
TYPES = {
    f"{kind}{bits}": f"{kind[0]}{bits}"
    for kind in ("uint", "int", "float")
    for bits in (8, 16, 32, 64)
} | {
    "bool": "bool",
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
}


DTYPES = {ours: name for name, ours in TYPES.items()}


def dtype_name(dtype: Any) -> str:
    """NumPy's, for a type of any library."""
    name = str(dtype).removeprefix("torch.")
    return name if name in TYPES else numpy.dtype(dtype).name


class Event(Protocol):
    def synchronize(self) -> None: ...


class Place:
    """NumPy's memory. `stream` is the array library's current one on `gpu`."""

    __slots__ = ("gpu", "module", "stream")

    stream_owner: Any = None  # what keeps the stream alive, if anything must

    def __init__(self, gpu: int | None = None, stream: int = 0):
        self.module: Any = numpy
        self.gpu, self.stream = gpu, stream

    def empty(self, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        """A new array, and its address."""
        array = numpy.empty(shape, dtype)
        return array, array.ctypes.data

    def converted(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype)

    def copy_of(self, array: Array) -> Array:
        """Of a NumPy array."""
        return array

    def joined(self, arrays: list[Array]) -> Array:
        return self.module.concatenate(arrays)

    def is_capturing(self) -> bool:
        """Whether work goes into a CUDA graph, and runs only when that is launched."""
        return False

    def record_event(self) -> Event | None:
        """One that follows the work queued so far; None if no work is on its way."""
        return None

    def release_cached_memory(self) -> None:
        """Makes the library give back the device memory that it keeps for new arrays."""


@functools.lru_cache(maxsize=256)
def _torch_stream(torch: Any, gpu: int, _current: int) -> Any:
    return torch.cuda.current_stream(gpu)


class _TorchPlace(Place):
    __slots__ = ("_like",)

    def __init__(self, torch: Any, like: Array, gpu: int | None):
        self.module, self._like, self.gpu = torch, like, gpu
        # torch.cuda.current_stream takes several microseconds to wrap the same number.
        self.stream = 0 if gpu is None else torch._C._cuda_getCurrentRawStream(gpu)

    def empty(self, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        # PyTorch parses bare sizes twice as fast as a tuple.
        array = self._like.new_empty(*shape or [()], dtype=getattr(self.module, dtype))
        return array, array.data_ptr()

    def converted(self, array: Array, dtype: str) -> Array:
        return array.detach().to(getattr(self.module, dtype), copy=True)

    def copy_of(self, array: Array) -> Array:
        return self.module.tensor(array, device=self._like.device)

    def is_capturing(self) -> bool:
        # The default stream cannot be captured.
        return bool(self.stream and self.module.cuda.is_current_stream_capturing())

    def record_event(self) -> Event | None:
        if self.gpu is None or self.is_capturing():
            return None
        event: Event = _torch_stream(self.module, self.gpu, self.stream).record_event()
        return event

    def release_cached_memory(self) -> None:
        self.module.cuda.empty_cache()


class _CuPyPlace(Place):
    __slots__ = ("stream_owner",)

    def __init__(self, cupy: Any, gpu: int | None):
        self.module, self.gpu = cupy, gpu
        # CuPy 12 tells only the stream of the current device.
        self.stream_owner = self._on_device(cupy.cuda.get_current_stream)
        self.stream = self.stream_owner.ptr

    def _on_device(self, function: Any, *arguments: object) -> Any:
        if self.module.cuda.runtime.getDevice() == self.gpu:
            return function(*arguments)
        with self.module.cuda.Device(self.gpu):
            return function(*arguments)

    def empty(self, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
        array = self._on_device(self.module.ndarray, shape, dtype)
        return array, array.data.ptr

    def copy_of(self, array: Array) -> Array:
        return self._on_device(self.module.asarray, array)

    def is_capturing(self) -> bool:
        return bool(self.stream and self.stream_owner.is_capturing())

    def record_event(self) -> Event | None:
        return (
            None if self.is_capturing() else self._on_device(self.stream_owner.record)
        )

    def release_cached_memory(self) -> None:
        self._on_device(self.module.get_default_memory_pool().free_all_blocks)


class View:
    """An array's elements. `array` is the one that was given, unless that had to be copied.

    `strides` are in elements, and None for C order without gaps. `borrowed` holds another library's
    memory, which that may reuse as soon as it is let go.
    """

    __slots__ = ("address", "array", "borrowed", "place", "size", "strides", "type")

    def __init__(
        self,
        array: Array,
        address: int,
        size: int,
        strides: Sequence[int] | None,
        place: Place,
    ):
        type = _type_of(array.dtype)
        if type is None:
            raise TypeError(f"gpuprim does not read elements of {array.dtype}")
        self.array, self.address, self.size, self.strides = (
            array,
            address,
            size,
            strides,
        )
        self.type, self.place = type, place
        self.borrowed: Array | None = None

    @property
    def is_plain(self) -> bool:
        """Whether its address and size say all."""
        return self.strides is None and self.borrowed is None


@functools.cache
def _type_of(dtype: Any) -> str | None:
    return TYPES.get(getattr(dtype, "name", None) or str(dtype).removeprefix("torch."))


def _torch_place(torch: Any, tensor: Array) -> Place:
    if tensor.is_cuda:
        return _TorchPlace(torch, tensor, tensor.get_device())
    if not tensor.is_cpu:
        raise TypeError("the array is neither on the CPU nor on an NVIDIA GPU")
    return _TorchPlace(torch, tensor, None)


def _torch_view(torch: Any, tensor: Array) -> View:
    if tensor.is_neg():
        tensor = tensor.detach().resolve_neg()
    strides = None if tensor.is_contiguous() else tensor.stride()
    if strides and len(strides) > _MOST_STRIDED_AXES:
        tensor, strides = tensor.detach().contiguous(), None
    return View(
        tensor, tensor.data_ptr(), tensor.numel(), strides, _torch_place(torch, tensor)
    )


def _can_be_read_in_place(array: Array) -> bool:
    return bool(array.flags.c_contiguous) or (
        array.ndim <= _MOST_STRIDED_AXES
        and not any(step % array.itemsize for step in array.strides)
    )


def _strides_of(array: Array) -> list[int] | None:
    return (
        None
        if array.flags.c_contiguous
        else [step // array.itemsize for step in array.strides]
    )


def _cupy_view(cupy: Any, array: Array) -> View:
    if not _can_be_read_in_place(array):
        with array.device:
            array = array.copy()
    place = _CuPyPlace(cupy, array.device.id)
    return View(array, array.data.ptr, array.size, _strides_of(array), place)


def _numpy_view(data: object) -> View:
    if isinstance(data, numpy.ma.MaskedArray):
        raise TypeError("a mask would be ignored: pass the array's compressed()")
    array = numpy.asarray(data)
    needs: Any = "A" if array.itemsize and _can_be_read_in_place(array) else "CA"
    array = numpy.require(array, array.dtype.newbyteorder("="), needs)
    return View(array, array.ctypes.data, array.size, _strides_of(array), Place())


def imported(name: str, array_type: str) -> Any:
    """The module, or None. While another thread is still importing it, it can have made no array."""
    module = sys.modules.get(name)
    return module if module and array_type in vars(module) else None


def _holder_of_results() -> Any:
    """A library that can make GPU arrays and write to them."""
    library = imported("cupy", "ndarray") or imported("torch", "Tensor")
    for name in "cupy", "torch":
        if not library and importlib.util.find_spec(name):
            library = importlib.import_module(name)
    if not library:
        raise TypeError(
            "install CuPy or PyTorch, to hold the result for this GPU array"
        )
    return library


def _foreign_view(data: Any) -> View:
    if not hasattr(data, "__dlpack_device__") or data.__dlpack_device__()[0] == 1:
        return _numpy_view(data)
    borrowed = _holder_of_results().from_dlpack(data)
    view = view_of(borrowed)
    view.borrowed = borrowed
    return view


@functools.lru_cache(maxsize=256)
def _viewer(kind: type) -> Callable[[Any], View]:
    torch, cupy = imported("torch", "Tensor"), imported("cupy", "ndarray")
    if torch and issubclass(kind, torch.Tensor):
        return functools.partial(_torch_view, torch)
    if cupy and issubclass(kind, cupy.ndarray):
        return functools.partial(_cupy_view, cupy)
    return _numpy_view if issubclass(kind, numpy.ndarray) else _foreign_view


def view_of(data: Any) -> View:
    return _viewer(data.__class__)(data)


def views_of(arrays: Sequence[Any]) -> list[View]:
    """Of arrays that are all in one place."""
    views = [*map(view_of, arrays)]
    if len({(view.place.gpu, view.place.stream) for view in views}) > 1:
        raise ValueError("the arrays must all be on one device")
    return views


def place_of(like: Any) -> Place:
    """As view_of(like).place, without a look at its elements."""
    torch, cupy = imported("torch", "Tensor"), imported("cupy", "ndarray")
    if torch and isinstance(like, torch.Tensor):
        return _torch_place(torch, like)
    if cupy and isinstance(like, cupy.ndarray):
        return _CuPyPlace(cupy, like.device.id)
    if like is None or isinstance(like, numpy.ndarray):
        return Place()
    return view_of(like).place


def given_out(result: Array, out: Array | None) -> Array:
    """The result, in a caller's `out` if there is one."""
    if out is None:
        return result
    if tuple(out.shape) != tuple(result.shape):
        raise ValueError(f"out must have the shape {tuple(result.shape)}")
    out[...] = result
    return out


def map_arrays(tree: Any, kind: Any, function: Callable[[Array], Any]) -> Any:
    """Replaces what is of that kind, also within lists, tuples and dicts."""
    if isinstance(tree, kind):
        return function(tree)
    if isinstance(tree, dict):
        return {key: map_arrays(each, kind, function) for key, each in tree.items()}
    if not isinstance(tree, (list, tuple)):
        return tree
    items = [map_arrays(each, kind, function) for each in tree]
    return getattr(tree, "_make", type(tree))(items)
