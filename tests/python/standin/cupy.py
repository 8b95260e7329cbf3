"""What gpuprim uses of CuPy 12, on the stand-in driver, whose streams run only when waited for."""

import copy
import ctypes
import threading
from ctypes import byref, c_size_t, c_uint64, c_void_p
from types import SimpleNamespace

import numpy

float64, int64 = numpy.float64, numpy.int64
_driver = ctypes.CDLL("libcuda.so.1")
_context = c_void_p()
_local = threading.local()
# An event is waited for only while this is set, so a test can keep work from running.
running = threading.Event()
running.set()


def _bare_call(name, version, *arguments):
    function = c_void_p()
    _driver.cuGetProcAddress_v2(
        f"cu{name}".encode(), byref(function), version, c_uint64(), None
    )
    return ctypes.CFUNCTYPE(ctypes.c_int)(function.value)(*arguments)


def _call(name, version, *arguments):
    _bare_call("CtxPushCurrent", 4000, _context)
    status = _bare_call(name, version, *arguments)
    _bare_call("CtxPopCurrent", 4000, byref(c_void_p()))
    if status:
        raise MemoryError(name) if status == 2 else RuntimeError(name)


def free_bytes():
    free = c_size_t()
    _driver.cuMemGetInfo_v2(byref(free), byref(c_size_t()))
    return free.value


class Event:
    def __init__(self, stream):
        self._handle = c_void_p()
        _call("EventCreate", 2000, byref(self._handle), 2)
        _call("EventRecord", 2000, self._handle, c_void_p(stream.ptr))

    def synchronize(self):
        running.wait()
        _call("EventSynchronize", 2000, self._handle)


class Stream:
    def __init__(self, null=False):
        handle = c_void_p()
        if not null:
            _call("StreamCreate", 2000, byref(handle), 1)
        self.ptr, self.capturing = handle.value or 0, False

    def __enter__(self):
        _local.stream = self
        return self

    def __exit__(self, *_):
        del _local.stream

    def is_capturing(self):
        return self.capturing

    def record(self):
        return Event(self)

    def synchronize(self):
        _call("StreamSynchronize", 2000, c_void_p(self.ptr))


def get_current_stream():
    return getattr(_local, "stream", _null_stream)


class ndarray:
    """The stand-in's memory is the host's, so `host` shows it as it is now, without waiting."""

    flags, device = SimpleNamespace(c_contiguous=True), SimpleNamespace(id=0)

    def __init__(self, shape, dtype):
        self.dtype, self.size, address = (
            numpy.dtype(dtype),
            int(numpy.prod(shape)),
            c_uint64(),
        )
        self.shape, self.ndim, self.itemsize = shape, len(shape), self.dtype.itemsize
        size = self.size * self.dtype.itemsize
        _call("MemAlloc", 3020, byref(address), c_size_t(size))
        self.data = SimpleNamespace(ptr=address.value)
        memory = (ctypes.c_char * size).from_address(address.value)
        self.host = numpy.frombuffer(memory, dtype).reshape(shape)

    def _showing(self, host):
        other = copy.copy(self)
        other.host, other.dtype, other.shape, other.ndim = (
            host,
            host.dtype,
            host.shape,
            host.ndim,
        )
        return other

    def __getitem__(self, index):
        return self._showing(self.host[index])

    def view(self, dtype):
        return self._showing(self.host.view(dtype))

    def reshape(self, shape):
        return self._showing(self.host.reshape(shape))

    def tolist(self):
        get_current_stream().synchronize()
        return self.host.tolist()


def array(values):
    made = ndarray(values.shape, values.dtype)
    made.host[...] = values
    return made


def from_dlpack(data):
    return data.__dlpack__()


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


_bare_call("Init", 2000, 0)
_bare_call("DevicePrimaryCtxRetain", 7000, byref(_context), 0)
_null_stream = Stream(null=True)
cuda = SimpleNamespace(
    Stream=Stream,
    get_current_stream=get_current_stream,
    runtime=SimpleNamespace(getDevice=lambda: 0),
)
