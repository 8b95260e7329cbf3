"""The C library, as gpuprim.h declares it."""

import ctypes
import importlib.util
import os
import sys
from ctypes import (
    POINTER,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from pathlib import Path

INVALID, NO_GPU = 2, 4
FIELD_NULL, FIELD_U64, FIELD_I128, FIELD_F64, FIELD_I64 = range(5)


class Field(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_int),
        ("length", c_uint64),
        ("rank", c_uint),
        ("shape", c_uint64 * 2),
        ("values", c_void_p),
        ("tolerance", c_double),
        ("exact", c_void_p),
        ("axes", POINTER(c_uint64)),
        ("group_rank", c_uint),
        ("nulls", c_void_p),
        ("labels", c_void_p),
        ("element_type", c_char_p),
    )


class ResultInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("primitive", c_char_p),
        ("type", c_char_p),
        ("elements", c_uint64),
        ("bytes", c_uint64),
        ("kernel_us", c_double),
        ("field_count", c_size_t),
        ("warning", c_char_p),
    )


_made = POINTER(c_void_p)
_PARAMETERS: dict[str, list[type]] = {
    "nvrtc_prefer": [c_char_p],
    "config_create": [_made],
    "config_set": [c_void_p, c_char_p, c_char_p],
    "config_destroy": [c_void_p],
    "device_count": [POINTER(c_int)],
    "device_open": [_made, c_int],
    "plan_create": [_made, c_void_p, c_void_p, c_void_p],
    "plan_destroy": [c_void_p],
    "plan_set": [c_void_p, c_char_p, c_char_p],
    "plan_set_many": [c_void_p, c_void_p, c_void_p, c_size_t],
    "plan_describe_field": [c_void_p, c_char_p, POINTER(Field)],
    "plan_compute": [
        c_void_p,
        c_void_p,
        c_uint64,
        c_void_p,
        c_void_p,
        c_size_t,
        c_void_p,
    ],
    "plan_compute_array": [c_void_p, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p],
    "plan_compute_each": [
        c_void_p,
        c_void_p,
        c_size_t,
        c_void_p,
        c_void_p,
        c_size_t,
        c_void_p,
    ],
    "plan_compute_inputs": [c_void_p, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p],
    "plan_describe_field_of_inputs": [c_void_p, c_char_p, c_void_p, POINTER(Field)],
    "plan_write_fields": [c_void_p, c_void_p, c_void_p, c_size_t, c_void_p],
    "plan_generate": [c_void_p, c_uint64, c_uint64, c_void_p, c_void_p],
    "plan_run": [c_void_p, c_void_p, c_void_p, _made],
    "result_get_info": [c_void_p, POINTER(ResultInfo)],
    "result_find_field": [c_void_p, c_char_p, POINTER(Field)],
    "result_destroy": [c_void_p],
}

library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libgpuprim.so.0"))
library.gpuprim_version.restype = library.gpuprim_error_message.restype = c_char_p
for _name, _types in _PARAMETERS.items():
    getattr(library, f"gpuprim_{_name}").argtypes = _types


def check(status: int) -> None:
    if status:
        message = library.gpuprim_error_message().decode(errors="replace")
        raise (ValueError if status == INVALID else RuntimeError)(message)


def _cuda_homes() -> list[str]:
    """Where pip and conda put CUDA for PyTorch and CuPy."""
    nvidia = importlib.util.find_spec("nvidia")
    is_conda = Path(sys.prefix, "conda-meta").is_dir()
    return [
        *(nvidia and nvidia.submodule_search_locations or []),
        *[sys.prefix] * is_conda,
    ]


check(library.gpuprim_nvrtc_prefer(b":".join(map(os.fsencode, _cuda_homes()))))
