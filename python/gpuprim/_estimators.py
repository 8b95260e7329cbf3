"""NumPy's rules for the number of bins. The statistics that they need are taken where the array is."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy

from ._arrays import Array
from ._edges import numpy_dtype, scalar_of
from ._inputs import names_in
from ._order import quantile
from ._reductions import reduce, stats

_NUMPY = tuple(int(part) for part in numpy.__version__.split(".")[:2])
_RULES = ("auto", "fd", "doane", "scott", "stone", "rice", "sturges", "sqrt")


class _Samples:
    """The finite values within the range. Their ends have NumPy's types, so that widths round as its do."""

    def __init__(self, array: Array, type: str, range: Any, keywords: dict[str, Any]):
        value, where = keywords["map"] or "x", keywords["where"]
        self.array, self.value = array, value
        self.ends = None if range is None else tuple(map(scalar_of, range))
        conditions = [f"({where})"] * bool(where) + [f"isfinite({value})"]
        if self.ends:
            if not (numpy.isfinite(self.ends).all() and self.ends[0] <= self.ends[1]):
                raise ValueError(
                    "range is two finite numbers: the lower end, and the upper"
                )
            conditions.append(f"{self.ends[0]} <= ({value}) <= {self.ends[1]}")
        used = names_in([value, where])
        self.named = {name: each for name, each in keywords.items() if name in used}
        self.taking = {
            "where": " && ".join(conditions),
            "map": keywords["map"],
            **self.named,
        }
        self.found = stats(array, "count min max mean std", **self.taking)
        self.size = self.found["count"]
        self.is_whole = isinstance(self.found["min"], int)
        dtype = numpy_dtype(type) if keywords["map"] is None else "float64"
        self.scalar = int if self.is_whole else numpy.dtype(dtype).type

    def spread(self) -> Any:
        return self.scalar(self.found["max"]) - self.scalar(self.found["min"])

    def outer_edges(self) -> tuple[Any, Any]:
        low, high = self.ends or map(
            self.scalar, (self.found["min"], self.found["max"])
        )
        return (low - 0.5, high + 0.5) if low == high else (low, high)

    def sqrt(self) -> Any:
        return self.spread() / numpy.sqrt(self.size)

    def sturges(self) -> Any:
        return self.spread() / (numpy.log2(self.size) + 1)

    def rice(self) -> Any:
        return self.spread() / (2 * self.size ** (1 / 3))

    def scott(self) -> Any:
        return (24 * math.sqrt(math.pi) / self.size) ** (1 / 3) * self.found["std"]

    def fd(self) -> Any:
        low, high = quantile(self.array, [0.25, 0.75], **self.taking).tolist()
        return 2 * (high - low) * self.size ** (-1 / 3)

    def auto(self) -> Any:
        width = max(self.fd(), self.sqrt() / 2) if _NUMPY >= (2, 3) else self.fd()
        return min(width, self.sturges()) if width else self.sturges()

    def doane(self) -> Any:
        size, mean, std = self.size, self.found["mean"], self.found["std"]
        if size <= 2 or not std:
            return 0
        formula = f"mean(((f64({self.value}) - ({mean!r})) / {std!r})^3)"
        arrays = (
            {"x": self.array}
            if "x" in names_in([formula, self.taking["where"]])
            else {}
        )
        skewness = reduce(
            {"g": formula}, where=self.taking["where"], **arrays, **self.named
        )["g"]
        error = math.sqrt(6 * (size - 2) / ((size + 1) * (size + 3)))
        return self.spread() / (
            1 + numpy.log2(size) + numpy.log2(1 + abs(skewness) / error)
        )

    def stone(self, histogram: Callable[..., Any]) -> Any:
        """The least cross-validated risk. Empty bins in front let one kernel serve every count."""
        size, most = self.size, max(100, math.isqrt(self.size))
        if size <= 1 or not self.spread():
            return 0
        ends = self.outer_edges()
        front = float(ends[0]) - (float(ends[1]) - float(ends[0])) * numpy.arange(
            most, 0, -1
        )

        def risk(bins: int) -> Any:
            edges = numpy.histogram_bin_edges(numpy.empty(0, self.scalar), bins, ends)
            padded = numpy.concatenate([front[bins:], edges])
            shares = (
                numpy.array(histogram(self.array, padded, **self.taking)[0].tolist())[
                    -bins:
                ]
                / size
            )
            return (2 - (size + 1) * shares.dot(shares)) / (
                (size - 1) * (self.spread() / bins)
            )

        best = min(range(1, most + 1), key=risk)
        if best == most:
            warnings.warn(
                "the number of bins may be too low", RuntimeWarning, stacklevel=4
            )
        return self.spread() / best


def estimate_bins(
    rule: str,
    array: Array,
    type: str,
    range: Any,
    histogram: Callable[..., Any],
    **keywords: Any,
) -> int:
    """`keywords` are `where`, `map` and their names. This waits for the statistics."""
    if rule not in _RULES:
        raise ValueError(
            f"{rule!r} is no rule for the bins: those are {', '.join(_RULES)}"
        )
    samples = _Samples(array, type, range, keywords)
    if not samples.size:
        return 1
    width = samples.stone(histogram) if rule == "stone" else getattr(samples, rule)()
    if not width:
        return 1
    if samples.is_whole and _NUMPY >= (2, 1):
        width = max(width, 1)
    low, high = samples.outer_edges()
    return int(math.ceil((high - low) / width))
