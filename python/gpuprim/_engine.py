"""scipy.stats.qmc.Sobol, on any device."""

import copy
import functools
import importlib.util
import operator
from typing import Any

import numpy

from ._arrays import Array, dtype_name, place_of, view_of
from ._jax import as_jax, jax_device_among
from ._library import warn
from ._sobol import Distribution, Scramble, Seed, sequence_settings, sobol_points

_USUAL_BITS = 30


@functools.cache
def _register_with_scipy() -> None:
    """SciPy's functions take only what it counts as an engine."""
    if importlib.util.find_spec("scipy"):
        importlib.import_module("scipy.stats.qmc").QMCEngine.register(Sobol)


def _count(n: Any) -> int:
    if operator.index(n) < 0:
        raise ValueError("the number of points must not be negative")
    return operator.index(n)


class Sobol:
    """A Sobol sequence that goes on from one draw to the next, usable where SciPy's is.

    >>> engine = gpuprim.Sobol(2, scramble=False)
    >>> engine.random_base2(1).tolist()
    [[0.0, 0.0], [0.5, 0.5]]
    >>> engine.fast_forward(1).random().tolist()
    [[0.25, 0.75]]

    The points are of the library and on the device of `like`; without it, NumPy's. The other
    keywords are as for `sobol`.
    """

    MAXDIM = 21201

    def __init__(
        self,
        d: int,
        scramble: Scramble = True,
        bits: int | None = None,
        rng: Seed = None,
        *,
        seed: Seed = None,
        optimization: None = None,
        distribution: Distribution = "uniform",
        dtype: Any = "float64",
        like: Array | None = None,
    ):
        if not isinstance(d, (int, numpy.integer)) or d < 0:
            raise ValueError("d must be a non-negative integer")
        if d > self.MAXDIM:
            raise ValueError(f"there can be {self.MAXDIM} dimensions at most")
        if bits is not None and not 1 <= bits <= 64:
            raise ValueError("bits must be from 1 to 64")
        if optimization is not None:
            raise ValueError(
                "gpuprim does not optimise points, which would spoil their balance"
            )
        if rng is not None and seed is not None:
            raise TypeError("seed is another name for rng: give only one")
        _register_with_scipy()
        given = seed if rng is None else rng
        self.d, self.scramble, self.num_generated = int(d), scramble, 0
        self.bits = _USUAL_BITS if bits is None else operator.index(bits)
        self.maxn = 2**self.bits
        self._sequence = sequence_settings(
            "sobol", self.d, scramble, "lms", given, distribution, dtype_name(dtype)
        )
        # SciPy's functions draw the seeds of further engines from this one.
        is_seed = isinstance(given, (int, numpy.integer))
        self.rng = numpy.random.default_rng(
            given if is_seed else numpy.random.default_rng(given).integers(2**63)
        )
        self.rng_seed = copy.deepcopy(self.rng)
        self._is_on_grid = (
            bits not in (None, 32, 64)
            and distribution == "uniform"
            and "float" in dtype_name(dtype)
        )
        self._jax_device = jax_device_among([like])
        self._like = place_of(like).empty((), "int64")[0]
        self._init_quad = {"d": d, "scramble": scramble or True, "bits": bits}
        if self.d:
            sobol_points(0, self.d, self._sequence, 32, 0, self._like)

    def _draw(self, n: int) -> Array:
        if self.num_generated + n > self.maxn:
            raise ValueError(
                f"{self.bits} bits give {self.maxn} points, and {self.num_generated} are drawn, so {n} more cannot be: raise bits"
            )
        if not self.num_generated and n & (n - 1):
            warn(
                "The balance properties of Sobol' points require n to be a power of 2.",
                UserWarning,
            )
        if self.d and n:
            points = sobol_points(
                n,
                self.d,
                self._sequence,
                32 if self.bits <= 32 else 64,
                self.num_generated,
                self._like,
            )
        else:
            points = place_of(self._like).empty(
                (n, self.d), str(dict(self._sequence)["sobol.type"])
            )[0]
        self.num_generated += n
        if self._is_on_grid:
            return place_of(points).module.floor(points * float(self.maxn)) / float(
                self.maxn
            )
        return points

    def _handed_out(self, array: Array) -> Array:
        return as_jax(array, self._jax_device) if self._jax_device else array

    def random(self, n: int = 1, *, workers: int = 1) -> Array:
        """The next `n` points. All cores work, whatever `workers` is."""
        return self._handed_out(self._draw(_count(n)))

    def random_base2(self, m: int) -> Array:
        """The next 2^m points, which must bring their number to a power of two."""
        n = 2 ** _count(m)
        total = self.num_generated + n
        if total & (total - 1):
            raise ValueError(
                f"The balance properties of Sobol' points require their number to be a power of 2, but {self.num_generated} + 2**{m} is {total}: random() draws any number"
            )
        return self.random(n)

    def integers(
        self,
        l_bounds: Any,
        *,
        u_bounds: Any = None,
        n: int = 1,
        endpoint: bool = False,
        workers: int = 1,
    ) -> Array:
        """The next `n` points as integers from `l_bounds` to below `u_bounds`, or from 0 to below `l_bounds`."""
        low, high = map(
            numpy.asarray, (0, l_bounds) if u_bounds is None else (l_bounds, u_bounds)
        )
        if low.dtype.kind not in "iu" or high.dtype.kind not in "iu":
            raise ValueError("the bounds must be integers")
        low, high = (numpy.broadcast_to(each, self.d) for each in (low, high))
        widths = high.astype(float) - low + bool(endpoint)
        if (widths <= 0).any():
            raise ValueError("each lower bound must be below its upper bound")
        points = self._draw(_count(n))
        place = view_of(points).place
        steps = place.converted(points * place.copy_of(widths), "int64")
        return self._handed_out(steps + place.copy_of(low.astype(numpy.int64)))

    def reset(self) -> "Sobol":
        """Goes back to the first point, with the same scramble."""
        self.num_generated, self.rng = 0, copy.deepcopy(self.rng_seed)
        return self

    def fast_forward(self, n: int) -> "Sobol":
        """Passes over `n` points, at no cost."""
        self.num_generated += _count(n)
        return self

    def __repr__(self) -> str:
        return f"<gpuprim.Sobol d={self.d}, scramble={self.scramble!r}, {self.num_generated} points drawn>"
