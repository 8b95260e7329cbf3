"""Histograms, exact sums and Sobol points, on PyTorch, CuPy and NumPy arrays.

A GPU array is read where it is, on its library's current stream, and the result stays there.
"""

from . import _library
from ._histogram import histogram
from ._plans import clear_plans
from ._reductions import count, stats, sum
from ._sobol import Integral, integrate, sobol
from ._statistics import Statistics

__version__: str = _library.library.gpuprim_version().decode()

__all__ = [
    "Integral",
    "Statistics",
    "clear_plans",
    "count",
    "histogram",
    "integrate",
    "sobol",
    "stats",
    "sum",
]
