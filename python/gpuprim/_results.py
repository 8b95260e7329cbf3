"""A result of the C library, as NumPy values."""

import ctypes
from ctypes import byref, c_char_p, c_void_p
from typing import Any

import numpy

from ._library import (
    FIELD_F64,
    FIELD_I128,
    FIELD_NULL,
    FIELD_TEXT,
    FIELD_U64,
    MEANS_TIME,
    Check,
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
    if field.type == FIELD_TEXT:
        texts = (c_char_p * field.length).from_address(field.values)
        return numpy.array([each.decode() for each in texts], object)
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


def _typed(field: Field) -> Any:
    values = _values(field)
    if field.meaning != MEANS_TIME:
        return values
    if field.type == FIELD_F64:  # good to 256 ns today
        values = numpy.rint(values / 1000).astype("datetime64[us]")
    times = values.astype("datetime64[ns]")
    if field.nulls:
        times[numpy.frombuffer(ctypes.string_at(field.nulls, field.length), bool)] = (
            "NaT"
        )
    return times


def checks_of(result: c_void_p | int) -> dict[str, bool]:
    info = ResultInfo()
    check(library.gpuprim_result_get_info(result, byref(info)))
    verdicts = [Check() for _ in range(info.check_count)]
    for index, verdict in enumerate(verdicts):
        check(library.gpuprim_result_get_check(result, index, byref(verdict)))
    return {each.name.decode(): bool(each.holds) for each in verdicts}


def values_of(result: c_void_p | int) -> tuple[dict[str, Any], dict[str, bool], str]:
    """Copies of the fields by their names, the checks, and the warnings."""
    info, field, values = ResultInfo(), Field(), {}
    check(library.gpuprim_result_get_info(result, byref(info)))
    for index in range(info.field_count):
        check(library.gpuprim_result_get_field(result, index, byref(field)))
        values[field.name.decode()] = (
            None
            if field.type == FIELD_NULL
            else _typed(field).reshape(field.axes[: field.rank])[()]
        )
    return values, checks_of(result), info.warning.decode(errors="replace")
