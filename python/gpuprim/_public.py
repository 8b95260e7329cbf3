"""What every public function does before its own work: it looks out for torch.compile and for JAX."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ._jax import as_jax, jax_device_among

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The functions themselves, by their names.
FUNCTIONS: dict[str, Callable[..., Any]] = {}


def is_compiling() -> bool:
    if "torch._dynamo" not in sys.modules:
        return False
    torch: Any = sys.modules["torch"]
    # Custom ops came with PyTorch 2.4.
    has_ops = hasattr(torch, "library") and hasattr(torch.library, "custom_op")
    return has_ops and torch.compiler.is_dynamo_compiling()


def public(function: _Function) -> _Function:
    name = function.__name__
    FUNCTIONS[name] = function

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if is_compiling():
            from . import _torch_ops

            return _torch_ops.call(name, arguments, keywords)
        if "jax" in sys.modules and (
            device := jax_device_among((*arguments, *keywords.values()))
        ):
            return as_jax(function(*arguments, **keywords), device)
        return function(*arguments, **keywords)

    call.__module__ = "gpuprim"
    return cast(_Function, call)
