"""Histograms, exact sums, quantiles, scans and Sobol points, on PyTorch, CuPy, JAX and NumPy arrays.

A GPU array is read where it is, on its library's current stream, and the result stays there.

>>> float(gpuprim.sum([1e16, 1.0, -1e16]))
1.0
"""

from . import (
    _histogram,
    _histogramdd,
    _integrate,
    _library,
    _order,
    _reductions,
    _run,
    _scan,
    _sobol,
    _topk,
)
from ._engine import Sobol
from ._integrate import Integral

from ._plan import Plan
from ._plans import clear_plans
from ._public import public as _public_function
from ._scan import Selection
from ._statistics import Statistics
from ._topk import TopK

__version__: str = _library.library.gpuprim_version().decode()

sum = _public_function(_reductions.sum)
stats = _public_function(_reductions.stats)
count = _public_function(_reductions.count)
reduce = _public_function(_reductions.reduce)
bincount = _public_function(_reductions.bincount)
histogram = _public_function(_histogram.histogram)
histogram2d = _public_function(_histogramdd.histogram2d)
histogramdd = _public_function(_histogramdd.histogramdd)
quantile = _public_function(_order.quantile)
percentile = _public_function(_order.percentile)
median = _public_function(_order.median)
nanquantile = _public_function(_order.nanquantile)
nanpercentile = _public_function(_order.nanpercentile)
nanmedian = _public_function(_order.nanmedian)
topk = _public_function(_topk.topk)
scan = _public_function(_scan.scan)
cumsum = _public_function(_scan.cumsum)
select = _public_function(_scan.select)
sobol = _public_function(_sobol.sobol)
integrate = _public_function(_integrate.integrate)
run = _public_function(_run.run)

__all__ = [
    "Integral",
    "Plan",
    "Selection",
    "Sobol",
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
    "run",
    "scan",
    "select",
    "sobol",
    "stats",
    "sum",
    "topk",
]
