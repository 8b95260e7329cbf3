"""Integrals over Sobol points."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from ._arrays import Place, dtype_name
from ._handle import Device, gpu_of
from ._inputs import names_in, number_in
from ._plans import plan_for
from ._sobol import Distribution, Scramble, Seed, sequence_settings

Ends = float | Sequence[float] | str | None


class Integral(NamedTuple):
    """The error and the 95% interval are None without a scramble and two estimates."""

    integral: float
    standard_error: float | None
    interval: tuple[float, float] | None
    n_points: int
    n_estimates: int


def _ends(given: Any) -> str | tuple[float, ...] | None:
    if given is None or isinstance(given, str):
        return given
    ends = numpy.array(given.tolist() if hasattr(given, "tolist") else given, float)
    if ends.ndim > 1 or not ends.size:
        raise ValueError("lower and upper are one number, or one for each dimension")
    return tuple(ends.ravel().tolist())


def _integral(found: dict[str, Any], *names: str) -> Integral:
    estimate, error, interval = (found[name] for name in names)
    has_error = error is not None
    return Integral(
        float(estimate),
        float(error) if has_error else None,
        (float(interval[0]), float(interval[1])) if has_error else None,
        int(found["points"]),
        int(found["replicates"]),
    )


def integrate(
    func: str | Mapping[str, str],
    d: int,
    *,
    lower: Ends = None,
    upper: Ends = None,
    n_points: int | None = None,
    n_estimates: int | None = None,
    tolerance: float | None = None,
    max_points: int | None = None,
    scramble: Scramble = True,
    rng: Seed = None,
    seed: Seed = None,
    distribution: Distribution = "uniform",
    dtype: Any = "float64",
    device: Device = "auto",
    **named: float | str,
) -> Any:
    """The integral of an expression in x[0] to x[d - 1] over a box, as scipy.integrate.qmc_quad.

    >>> round(gpuprim.integrate("x[0]^2", 1, lower=-3, upper=3, rng=1).integral, 4)
    18.0
    >>> both = gpuprim.integrate({"top": "max(S)", "all": "sum(S)"}, 3, a=4, S="a * x[i]", rng=1)
    >>> round(both["top"].integral, 2), round(both["all"].integral, 2)
    (3.0, 6.0)

    It gives an `Integral`, or a dict of them for a dict of expressions, which share their points.
    The box is the unit cube by default. Further keywords are the numbers and parts that the
    expressions name. `n_points` doubles, up to `max_points`, until every interval's half-width is
    under `tolerance`. `device` is a GPU's number; "auto" is the first, or the CPU if there is none.
    """
    integrands = (
        {f"fields.{name}": text for name, text in func.items()}
        if isinstance(func, Mapping)
        else {"integrate.f": func}
    )
    if not all(isinstance(text, str) for text in integrands.values()):
        raise TypeError(
            "func is compiled, so it is an expression such as 'prod(2 * x[i])'"
        )
    if unused := named.keys() - names_in(
        [*integrands.values(), *named.values(), lower, upper]
    ):
        raise TypeError(
            f"got the keyword argument '{unused.pop()}', which no expression uses"
        )
    settings = (
        *sequence_settings(
            "integrate",
            d,
            scramble,
            "owen",
            seed if rng is None else rng,
            distribution,
            dtype_name(dtype),
        ),
        *[
            (
                f"define.{name}",
                value if isinstance(value, str) else repr(number_in(value)),
            )
            for name, value in named.items()
        ],
        *integrands.items(),
        ("integrate.lower", _ends(lower)),
        ("integrate.upper", _ends(upper)),
        ("integrate.points", n_points),
        ("integrate.replicates", n_estimates),
        ("integrate.tolerance", tolerance),
        ("integrate.max_points", max_points),
    )
    found, _ = plan_for(Place(gpu_of(device)), settings).run()
    if not isinstance(func, Mapping):
        return _integral(found, "estimate", "std_error", "interval")
    return {
        name: _integral(found, name, f"{name}_std_error", f"{name}_interval")
        for name in func
    }
