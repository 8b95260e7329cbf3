"""From the arguments of numpy.histogram to the settings that give its edges."""

import functools
import math
import operator
from typing import Any, NamedTuple

import numpy

from ._arrays import TYPES
from ._inputs import Settings

# NumPy has no bfloat16 or float8, and takes bools as bytes.
_DTYPES = {ours: name for name, ours in TYPES.items()} | {
    "bf16": "float32",
    "f8e4m3": "float32",
    "f8e5m2": "float32",
    "bool": "uint8",
}
_EXACT_IN_F64 = 2**53


class Edges(NamedTuple):
    bins: int
    settings: Settings
    # What NumPy would hold them in; or an integer type, if they may be too large for float64.
    dtype: str
    is_even: bool


def numpy_dtype(type: str) -> str:
    return _DTYPES[type]


def _exactly(number: Any) -> int | float:
    """As the library reads it exactly. A large float prints as another whole number than it is."""
    value = number.item() if isinstance(number, numpy.generic) else number
    if isinstance(value, int):
        return int(value)
    return int(value) if _EXACT_IN_F64 < abs(value) < 2**125 else float(value)


def scalar_of(number: Any) -> Any:
    """An array of no dimensions, from any library, as the NumPy scalar of its type."""
    if isinstance(number, (int, float, numpy.generic)):
        return number
    if not hasattr(number, "dtype"):
        return float(number)
    name = str(number.dtype).removeprefix("torch.").replace("bfloat16", "float32")
    return numpy.dtype(name).type(number.item())


def _real_name(dtype: numpy.dtype[Any]) -> str:
    return dtype.name if dtype.kind == "f" and dtype.itemsize < 8 else "float64"


@functools.cache
def _types(type: str, low: Any, high: Any) -> tuple[str, str]:
    """Asks NumPy in what it works out edges between such ends, and in what it keeps them."""
    ends = low(0), high(1)
    edges = numpy.histogram_bin_edges(numpy.empty(0, _DTYPES[type]), 1, ends)
    return _real_name(numpy.linspace(*ends, 2).dtype), _real_name(edges.dtype)


def _whole_dtype(type: str, numbers: tuple[int | float, ...]) -> str | None:
    """The integer type that holds these edges, if the samples are integers and float64 may not."""
    low, high = numbers[0], numbers[-1]
    if "f" in type or max(-low, high, high - low) <= _EXACT_IN_F64:
        return None
    if not all(math.isfinite(each) and each == int(each) for each in numbers):
        return None
    if -(2**63) <= low and high < 2**63:
        return "int64"
    return "uint64" if 0 <= low and high < 2**64 else None


def _even(bins: int, range: object, types: tuple[str, str], whole: str | None) -> Edges:
    keys = (
        "histogram.bins",
        "histogram.range",
        "histogram.step_type",
        "histogram.edge_type",
    )
    return Edges(bins, tuple(zip(keys, (bins, range, *types))), whole or types[1], True)


@functools.lru_cache(maxsize=256, typed=True)
def _over_range(type: str, bins: int, low: Any, high: Any) -> Edges:
    if low == high:
        is_large = isinstance(low, (int, numpy.integer)) and abs(int(low)) >= 2**52
        low, high = (
            (int(low) - 1, int(high) + 1) if is_large else (low - 0.5, high + 0.5)
        )
    ends = _exactly(low), _exactly(high)
    types = _types(type, low.__class__, high.__class__)
    return _even(bins, ends, types, _whole_dtype(type, ends))


@functools.lru_cache(maxsize=256)
def _over_samples(type: str, bins: int) -> Edges:
    scalar: Any = numpy.dtype(_DTYPES[type]).type
    return _even(bins, "auto", _types(type, scalar, scalar), None)


def edges_of(type: str, bins: Any, range: Any) -> Edges:
    """For samples of the library's `type`."""
    if isinstance(bins, (int, float, str)) or getattr(bins, "ndim", 1) == 0:
        if isinstance(bins, float) and bins < 1:
            raise ValueError(f"the number of bins must be from 1 up, not {bins}")
        count = operator.index(bins)
        if range is None:
            return _over_samples(type, count)
        if len(range) != 2:
            raise ValueError("range is two numbers: the lower end, and the upper")
        return _over_range(type, count, scalar_of(range[0]), scalar_of(range[1]))
    is_array = hasattr(bins, "tolist")
    if getattr(bins, "ndim", 1) > 1 or (
        not is_array and any(isinstance(each, (list, tuple)) for each in bins)
    ):
        raise ValueError("bins must be 1d, when they are edges")
    numbers = tuple(map(_exactly, bins.tolist() if is_array else map(scalar_of, bins)))
    settings = (
        ("histogram.bins", len(numbers) - 1),
        ("histogram.edges", numbers),
        ("histogram.edge_type", "float64"),
    )
    given = str(getattr(bins, "dtype", "")).removeprefix("torch.")
    dtype = given if given in ("float16", "float32") else "float64"
    whole = _whole_dtype(type, numbers) if numbers else None
    return Edges(len(numbers) - 1, settings, whole or dtype, False)


def dimension_settings(name: str, types: list[str], bins: Any, range: Any) -> Settings:
    """As numpy.histogramdd has it, which first gives all coordinates one type, and never narrows its edges."""
    common = numpy.result_type(*[_DTYPES[type] for type in types])
    given = {
        key.removeprefix("histogram."): value
        for key, value in edges_of(TYPES[common.name], bins, range).settings
    }
    given["edge_type"] = given.get("step_type", "float64")
    return tuple((f"{name}.{key}", value) for key, value in given.items())
