"""Reads a DLPack capsule. It is never consumed, so its owner frees it."""

import ctypes
import struct

# DLTensor: data, device type and number, dimensions, type code, bits, lanes, shape, strides, offset.
_TENSOR = struct.Struct("PiiiBBHPPQ")
_TensorBytes = ctypes.c_char * _TENSOR.size
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

_CPU, _CUDA, _CUDA_HOST, _CUDA_MANAGED = 1, 2, 3, 13
_TYPES = {
    (code, bits, 1): f"{letters}{bits}"
    for code, letters, sizes in (
        (0, "i", (8, 16, 32, 64)),
        (1, "u", (8, 16, 32, 64)),
        (2, "f", (16, 32, 64)),
        (4, "bf", (16,)),
    )
    for bits in sizes
} | {(6, 8, 1): "bool"}


def describe(capsule: object) -> tuple[int, str | None, int | None]:
    """The first element's address, gpuprim's name for its type, and its GPU."""
    tensor = _TensorBytes.from_address(_pointer_of(capsule, b"dltensor"))
    data, kind, number, _, code, bits, lanes, _, _, offset = _TENSOR.unpack_from(tensor)
    on_gpu = kind in (_CUDA, _CUDA_MANAGED)
    if not on_gpu and kind not in (_CPU, _CUDA_HOST):
        raise TypeError("the array is neither on the CPU nor on an NVIDIA GPU")
    return data + offset, _TYPES.get((code, bits, lanes)), number if on_gpu else None
