"""A result of the C library, as NumPy values."""

import ctypes
from ctypes import byref, c_void_p
from typing import Any

import numpy

from ._library import (
    FIELD_F64,
    FIELD_I128,
    FIELD_NULL,
    FIELD_U64,
    Field,
    ResultInfo,
    check,
    library,
)

NULL_HIGH_HALF = -(2**63)


def _words(address: int, count: int) -> Any:
    words = numpy.empty(count, numpy.int64)
    if count:
        ctypes.memmove(words.ctypes.data, address, words.nbytes)
    return words


def _narrowest(halves: Any) -> Any:
    """Integers of 128 bits, in the first of int64, uint64 and Python's own that holds them all."""
    low, high = halves[::2], halves[1::2]
    if (high == low >> 63).all():
        return low.copy()
    if not high.any():
        return low.astype(numpy.uint64)
    return (high.astype(object) << 64) + low.astype(numpy.uint64).astype(object)


def _values(field: Field) -> Any:
    if field.type == FIELD_I128:
        return _narrowest(_words(field.values, 2 * field.length))
    if field.exact:
        halves = _words(field.exact, 2 * field.length)
        if (halves[1::2] != NULL_HIGH_HALF).all():
            return _narrowest(halves)
    words = _words(field.values, field.length)
    if field.type == FIELD_F64:
        return words.view(numpy.float64)
    return (
        words.view(numpy.uint64)
        if field.type == FIELD_U64 and (words < 0).any()
        else words
    )


def values_of(result: c_void_p | int) -> tuple[dict[str, Any], str]:
    """Copies of the fields by their names, and the warnings."""
    info, field, values = ResultInfo(), Field(), {}
    check(library.gpuprim_result_get_info(result, byref(info)))
    for index in range(info.field_count):
        check(library.gpuprim_result_get_field(result, index, byref(field)))
        values[field.name.decode()] = (
            None
            if field.type == FIELD_NULL
            else _values(field).reshape(field.axes[: field.rank])[()]
        )
    return values, info.warning.decode(errors="replace")
