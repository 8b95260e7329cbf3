"""Results for JAX's arrays, which cannot be written to. They are made in another library, and handed over."""

import importlib
from collections.abc import Iterable
from typing import Any

import numpy

from ._arrays import Array, imported, map_arrays, view_of
from ._statistics import ReadyStatistics


def jax_device_among(values: Iterable[Any]) -> Any:
    """That of the first JAX array; None if there is none. Of a list, only the first item is looked at."""
    jax = imported("jax", "Array")
    for value in values if jax else ():
        first = value[0] if isinstance(value, (list, tuple)) and value else value
        if isinstance(first, jax.core.Tracer):
            raise TypeError(
                "gpuprim cannot run inside jax.jit or jax.grad: call it on their results"
            )
        if isinstance(first, jax.Array):
            return next(iter(first.devices()))
    return None


def _handed_over(array: Array, device: Any) -> Array:
    jax: Any = importlib.import_module("jax")
    # Without this, JAX would round exact sums to float32.
    scope = (
        jax
        if hasattr(jax, "enable_x64")
        else importlib.import_module("jax.experimental")
    )
    with scope.enable_x64(True):
        if isinstance(array, (numpy.ndarray, numpy.generic)):
            return jax.device_put(array, device)
        view = view_of(array)
        if view.strides is not None or view.address % 256:
            array = view.place.joined([array.reshape(-1)]).reshape(array.shape)
        return jax.numpy.from_dlpack(array)


def as_jax(result: Any, device: Any) -> Any:
    if isinstance(result, ReadyStatistics):
        return ReadyStatistics(
            tuple(result), as_jax([result[name] for name in result], device)
        )
    cupy, torch = imported("cupy", "ndarray"), imported("torch", "Tensor")
    kinds = (
        numpy.ndarray,
        numpy.generic,
        cupy.ndarray if cupy else (),
        torch.Tensor if torch else (),
    )
    return map_arrays(result, kinds, lambda array: _handed_over(array, device))
