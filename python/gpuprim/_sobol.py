"""Sobol points."""

from typing import Any, Literal

import numpy

from ._arrays import Array, dtype_name, place_of
from ._inputs import Settings
from ._library import library
from ._plans import new_array, plan_for

Scramble = bool | Literal["none", "shift", "lms", "owen"]
Distribution = Literal["uniform", "normal", "brownian"]
Seed = int | numpy.random.Generator | None


def sequence_settings(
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


def sobol_points(
    n: int,
    d: int,
    sequence: Settings,
    bits: int,
    skip: int,
    like: Array | None,
    warns: bool = False,
) -> Array:
    place = place_of(like)
    settings = (
        *sequence,
        ("sobol.points", n or 1),
        ("sobol.bits", bits),
        ("sobol.skip", skip),
    )
    plan = plan_for(place, settings)
    if warns:
        plan.warn_of_config()
    points, address = new_array(place, (n, d), str(dict(sequence)["sobol.type"]))
    if n:
        plan.work(n * d, library.gpuprim_plan_generate, 0, n, address, place.stream)
    return points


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

    >>> gpuprim.sobol(2, 3, scramble=False).tolist()
    [[0.0, 0.0, 0.0], [0.5, 0.5, 0.5]]

    The array is of the library and on the device of `like`; without it, NumPy's. `seed` is another
    name for `rng`, and without either each call has a new scramble.
    """
    sequence = sequence_settings(
        "sobol",
        d,
        scramble,
        "lms",
        seed if rng is None else rng,
        distribution,
        dtype_name(dtype),
    )
    return sobol_points(n, d, sequence, bits, skip, like, warns=bool(skip))
