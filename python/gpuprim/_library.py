"""The C library, as gpuprim.h declares it."""

import ctypes
import errno
import importlib.util
import os
import sys
import warnings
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
FIELD_NULL, FIELD_U64, FIELD_I128, FIELD_F64, FIELD_I64, FIELD_ELEMENTS, FIELD_TEXT = (
    range(7)
)
MEANS_TIME = 2


class _Sized(ctypes.Structure):
    def __init__(self, **members: object):
        super().__init__(ctypes.sizeof(self), **members)


class Field(_Sized):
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
        ("meaning", c_int),
    )


class ResultInfo(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("primitive", c_char_p),
        ("type", c_char_p),
        ("elements", c_uint64),
        ("bytes", c_uint64),
        ("kernel_us", c_double),
        ("field_count", c_size_t),
        ("warning", c_char_p),
        ("files", c_void_p),
        ("file_count", c_size_t),
        ("generated", c_char_p),
        ("left_out", c_uint64),
        ("check_count", c_size_t),
    )


class Check(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("condition", c_char_p),
        ("holds", c_int),
    )


class OptionInfo(_Sized):
    _fields_ = (("size", c_size_t), ("section", c_char_p), ("key", c_char_p))


class ConfigInfo(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("primitive", c_char_p),
        ("inputs", ctypes.c_char * 2048),
        ("check_count", c_size_t),
    )


class PartInfo(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_char_p),
        ("unread", c_char_p),
        ("channels", c_uint),
        ("elements", c_uint64),
        ("types", c_char_p),
    )


class PlanInfo(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("is_flat", c_int),
        ("needs_survey", c_int),
        ("has_quantiles", c_int),
        ("finds_groups", c_int),
        ("limit", c_uint64),
        ("stages", c_uint),
    )


class RunOptions(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("verify", c_int),
        ("repeat", c_uint),
        ("output", c_void_p),
    )


IsWanted = ctypes.CFUNCTYPE(c_int, c_void_p)
Receiver = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, c_int, c_void_p)

# A letter for the result and each parameter: int, size_t, uint64_t, string, pointer, or void.
_TYPES = {
    "i": c_int,
    "z": c_size_t,
    "u": c_uint64,
    "s": c_char_p,
    "p": c_void_p,
    "v": None,
}
_SIGNATURES = {
    "version": "s:",
    "error_message": "s:",
    "nvrtc_prefer": "i:s",
    "interrupt_when": "v:pp",
    "config_create": "i:p",
    "config_read": "i:ps",
    "config_parse": "i:ps",
    "config_set": "i:pss",
    "config_get": "s:ps",
    "config_get_info": "i:pp",
    "config_destroy": "v:p",
    "option_count": "z:",
    "option_get": "i:zp",
    "device_count": "i:p",
    "device_open": "i:pi",
    "device_order_streams": "i:ppp",
    "input_open": "i:pppz",
    "input_part_count": "z:p",
    "input_get_part": "i:pzp",
    "input_select": "i:pz",
    "input_close": "v:p",
    "output_open": "i:pspp",
    "output_add_file": "i:pspp",
    "output_commit": "i:p",
    "output_close": "v:p",
    "plan_create": "i:pppp",
    "plan_destroy": "i:p",
    "plan_get_info": "i:pp",
    "plan_warning": "s:p",
    "plan_set": "i:pss",
    "plan_set_many": "i:pppz",
    "plan_reset_on": "i:pp",
    "plan_update": "i:ppup",
    "plan_update_inputs": "i:ppp",
    "plan_survey_inputs": "i:ppp",
    "plan_end_pass": "i:ppp",
    "plan_finish": "i:ppp",
    "plan_field_name": "s:pz",
    "plan_describe_field": "i:psp",
    "plan_describe_field_so_far": "i:psp",
    "plan_describe_field_of_inputs": "i:pspp",
    "plan_compute": "i:ppuppzp",
    "plan_compute_array": "i:ppppzp",
    "plan_compute_each": "i:ppzppzp",
    "plan_compute_inputs": "i:ppppzp",
    "plan_write_fields": "i:pppzp",
    "plan_place_arrays": "i:pppzp",
    "plan_generate": "i:puupp",
    "plan_launch": "i:ppp",
    "plan_run": "i:pppp",
    "plan_run_each": "i:ppzzppp",
    "result_get_info": "i:pp",
    "result_get_field": "i:pzp",
    "result_get_check": "i:pzp",
    "result_destroy": "v:p",
}

library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "libgpuprim.so.0"))
for _name, _signature in _SIGNATURES.items():
    _function = getattr(library, f"gpuprim_{_name}")
    _function.restype = _TYPES[_signature[0]]
    _function.argtypes = [_TYPES[letter] for letter in _signature[2:]]


class NoGpuError(RuntimeError):
    """There is no driver or no device, or the process was forked after CUDA had started."""


class OutOfMemoryError(MemoryError, RuntimeError):
    """On the host or on the GPU."""


class MissingFileError(FileNotFoundError, ValueError):
    """A config, or a file that it names."""


def error_message() -> str:
    return str(library.gpuprim_error_message().decode(errors="replace"))


def check(status: int) -> None:
    if not status:
        return
    message = error_message()
    if status == INVALID:
        is_missing = os.strerror(errno.ENOENT) in message
        raise (MissingFileError if is_missing else ValueError)(message)
    if status == NO_GPU:
        raise NoGpuError(message)
    is_full = "out of memory" in message or "out of host memory" in message
    raise (OutOfMemoryError if is_full else RuntimeError)(message)


def warn(lines: str, category: type[Warning] = RuntimeWarning) -> None:
    """A warning for each, at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for line in lines.splitlines():
        warnings.warn(line, category, stacklevel=level)


def cuda_homes() -> list[str]:
    """Where pip and conda put CUDA for PyTorch and CuPy."""
    nvidia = importlib.util.find_spec("nvidia")
    is_conda = Path(sys.prefix, "conda-meta").is_dir()
    return [
        *(nvidia and nvidia.submodule_search_locations or []),
        *[sys.prefix] * is_conda,
    ]


check(library.gpuprim_nvrtc_prefer(b":".join(map(os.fsencode, cuda_homes()))))
