"""Histograms, exact sums and Sobol points, on PyTorch, CuPy and NumPy arrays.

A GPU array is read where it is, on its library's current stream, and the result stays there.
"""

from . import _library
from ._histogram import histogram
from ._histogramdd import histogram2d, histogramdd
from ._plans import clear_plans
from ._reductions import bincount, count, reduce, stats, sum
from ._sobol import Integral, integrate, sobol
from ._statistics import Statistics

__version__: str = _library.library.gpuprim_version().decode()

__all__ = [
    "Integral",
    "Statistics",
    "bincount",
    "clear_plans",
    "count",
    "histogram",
    "histogram2d",
    "histogramdd",
    "integrate",
    "reduce",
    "sobol",
    "stats",
    "sum",
]
