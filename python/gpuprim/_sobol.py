"""The functions that make Sobol points."""

from typing import Any, Literal, NamedTuple

import numpy

from ._arrays import Array, Place, place_of
from ._inputs import Settings
from ._plan import first_gpu
from ._plans import new_array, plan_for

Scramble = bool | Literal["none", "shift", "lms", "owen"]
Distribution = Literal["uniform", "normal", "brownian"]
Seed = int | numpy.random.Generator | None


def _dtype_name(dtype: Any) -> str:
    text = str(dtype)
    return (
        text.removeprefix("torch.")
        if text.startswith("torch.")
        else numpy.dtype(dtype).name
    )


def _sequence(
    section: str,
    d: int,
    scramble: Scramble,
    usual: str,
    rng: Seed,
    distribution: str,
    dtype: str,
) -> Settings:
    method = scramble if isinstance(scramble, str) else usual if scramble else "none"
    if method == "none":
        seed = None
    elif isinstance(rng, (int, numpy.integer)):
        seed = hex(rng)
    else:
        seed = hex(numpy.random.default_rng(rng).integers(2**63))
    return (
        (f"{section}.dimensions", d),
        (f"{section}.scramble", method),
        (f"{section}.seed", seed),
        (f"{section}.distribution", distribution),
        (f"{section}.type", dtype),
    )


def sobol(
    n: int,
    d: int,
    *,
    scramble: Scramble = True,
    rng: Seed = None,
    seed: Seed = None,
    bits: Literal[32, 64] = 32,
    skip: int = 0,
    distribution: Distribution = "uniform",
    dtype: Any = "float64",
    like: Array | None = None,
) -> Array:
    """`n` points of `d` coordinates, as scipy.stats.qmc.Sobol(d).random(n).

    The array is of the library and on the device of `like`; without it, NumPy's. `seed` is another
    name for `rng`, and without either each call has a new scramble.
    """
    place = place_of(like)
    name = _dtype_name(dtype)
    settings = (
        *_sequence(
            "sobol",
            d,
            scramble,
            "lms",
            seed if rng is None else rng,
            distribution,
            name,
        ),
        ("sobol.points", n or 1),
        ("sobol.bits", bits),
        ("sobol.skip", skip),
    )
    plan = plan_for(place, settings)
    points, address = new_array(place, (n, d), name)
    if n:
        plan.generate(n, address, place)
    return points


class Integral(NamedTuple):
    """The error and the 95% interval are None without a scramble and two estimates."""

    integral: float
    standard_error: float | None
    interval: tuple[float, float] | None
    n_points: int
    n_estimates: int


def integrate(
    func: str,
    d: int,
    *,
    n_points: int | None = None,
    n_estimates: int | None = None,
    tolerance: float | None = None,
    scramble: Scramble = True,
    rng: Seed = None,
    seed: Seed = None,
    distribution: Distribution = "uniform",
    dtype: Any = "float64",
    device: int | Literal["auto", "cpu"] = "auto",
) -> Integral:
    """The mean of an expression in x[0] to x[d - 1], as scipy.integrate.qmc_quad on the unit cube.

    `n_points` doubles until the interval's half-width is under `tolerance`. `device` is a GPU's
    number; "auto" is the first, or the CPU if there is none.
    """
    if not isinstance(func, str):
        raise TypeError(
            "func is compiled, so it is an expression such as 'prod(2 * x[i])'"
        )
    gpu = first_gpu() if device == "auto" else None if device == "cpu" else device
    settings = (
        *_sequence(
            "integrate",
            d,
            scramble,
            "owen",
            seed if rng is None else rng,
            distribution,
            _dtype_name(dtype),
        ),
        ("integrate.f", func),
        ("integrate.points", n_points),
        ("integrate.replicates", n_estimates),
        ("integrate.tolerance", tolerance),
    )
    fields = ("estimate", "std_error", "interval", "points", "replicates")
    estimate, error, ends, points, replicates = plan_for(
        Place(gpu), settings, fields
    ).run()
    return Integral(
        estimate[0],
        error[0] if error else None,
        (ends[0], ends[1]) if ends else None,
        points[0],
        replicates[0],
    )
