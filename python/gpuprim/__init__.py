"""Histograms, exact sums, quantiles, scans and Sobol points, on PyTorch, CuPy and NumPy arrays.

A GPU array is read where it is, on its library's current stream, and the result stays there.
"""

from . import _library
from ._histogram import histogram
from ._histogramdd import histogram2d, histogramdd
from ._order import (
    TopK,
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
    topk,
)
from ._plans import clear_plans
from ._reductions import bincount, count, reduce, stats, sum
from ._scan import Selection, cumsum, scan, select
from ._sobol import Integral, integrate, sobol
from ._statistics import Statistics

__version__: str = _library.library.gpuprim_version().decode()

__all__ = [
    "Integral",
    "Selection",
    "Statistics",
    "TopK",
    "bincount",
    "clear_plans",
    "count",
    "cumsum",
    "histogram",
    "histogram2d",
    "histogramdd",
    "integrate",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "quantile",
    "reduce",
    "scan",
    "select",
    "sobol",
    "stats",
    "sum",
    "topk",
]
