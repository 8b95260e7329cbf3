"""The tensors that a compiled call gives, and their types and shapes before it has run."""

import concurrent.futures
import importlib
import inspect
import math
from collections.abc import Callable
from typing import Any

from ._arrays import map_arrays
from ._grouping import grouping_of
from ._plan import PLANS
from ._public import FUNCTIONS
from ._statistics import Statistics

torch: Any = importlib.import_module("torch")

_QUANTILES = (
    "quantile",
    "percentile",
    "median",
    "nanquantile",
    "nanpercentile",
    "nanmedian",
)
_GROUPS = "axis", "block", "by", "offsets"
# Their tensors are no data, but say what the result is to be.
_SHAPING = "bins", "range", "q", "offsets"


def _tensor(value: Any, device: Any) -> Any:
    if isinstance(value, torch.Tensor):
        is_plain = value.is_contiguous() and not value.storage_offset()
        return value if is_plain else value.clone(memory_format=torch.contiguous_format)
    return torch.tensor(value, device=device)


def tensors_of(
    name: str, arguments: Any, keywords: dict[str, Any], device: Any
) -> list[Any]:
    """What a public function gives, as a flat list."""
    if name == "sobol" and isinstance(keywords.get("rng"), torch.Tensor):
        keywords = {**keywords, "rng": int(keywords["rng"])}
    is_whole = (
        not keywords.get("each")
        and not keywords.get("keepdims")
        and all(keywords.get(key) is None for key in _GROUPS)
    )
    if name in ("stats", "reduce") and is_whole:
        # As one group, the fields are tensors, and nothing waits.
        fields = FUNCTIONS[name](*arguments, **{**keywords, "keepdims": True})
        return [each.reshape(()) for each in fields.values()]
    found = FUNCTIONS[name](*arguments, **keywords)
    if isinstance(found, Statistics):
        found = tuple(found.values())
    elif name == "histogramdd":
        found = found[0], *found[1]
    return [
        _tensor(each, device)
        for each in (found if isinstance(found, tuple) else [found])
    ]


def _by_name(name: str, arguments: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    function = FUNCTIONS[name]
    if name in _QUANTILES:
        function = FUNCTIONS["median" if "median" in name else "quantile"]
    return dict(zip(inspect.signature(function).parameters, arguments)) | keywords


def _really(function: Callable[[], Any]) -> Any:
    """Tensors are fake only in the thread that compiles."""
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def _trial(name: str, given: dict[str, Any], positional: int) -> list[Any]:
    """The call on the CPU with one element along each axis, which shows its faults and its types."""

    def small(key: str, tensor: Any) -> Callable[[], Any]:
        is_table = key == "sample" and tensor is given[key] and tensor.ndim == 2
        shape = [
            int(length) if key in _SHAPING or (is_table and axis) else 1
            for axis, length in enumerate(tensor.shape)
        ]
        dtype = tensor.dtype
        if key == "bins":
            return (
                lambda: torch.arange(1, math.prod(shape) + 1, device="cpu")
                .reshape(shape)
                .to(dtype)
            )
        return lambda: torch.zeros(shape, dtype=dtype, device="cpu")

    makers = {
        key: map_arrays(value, torch.Tensor, lambda each: small(key, each))
        for key, value in given.items()
    }
    if isinstance(given.get("offsets"), list):
        makers["offsets"] = [0] * len(given["offsets"])
    if name in _QUANTILES and given.get("weights") is not None:
        makers["weights"] = lambda: makers["a"]().double() + 1
    if name == "sobol":
        makers["n"] = 1

    def call() -> list[Any]:
        items = [*map_arrays(makers, Callable, lambda make: make()).items()]
        return tensors_of(
            name,
            [value for _, value in items[:positional]],
            dict(items[positional:]),
            "cpu",
        )

    found: list[Any] = _really(call)
    return found


def _tensors_in(tree: Any) -> list[Any]:
    tensors: list[Any] = []
    map_arrays(tree, torch.Tensor, tensors.append)
    return tensors


def _shapes(name: str, given: dict[str, Any], trial: list[Any]) -> list[Any]:
    shapes = [tuple(each.shape) for each in trial]
    unknown = torch.library.get_ctx().new_dynamic_size
    if name == "sobol":
        return [(given["n"], given["d"])]
    if name in ("histogram2d", "histogramdd") or given.get("each") or given.get("pad"):
        return shapes
    if name in ("select", "bincount"):
        return [(unknown(),)] * len(shapes)
    data = _tensors_in([value for key, value in given.items() if key not in _SHAPING])
    whole = tuple(torch.broadcast_shapes(*[each.shape for each in data]))
    axis = given.get("axis", -1 if name == "topk" else None)
    if name in ("scan", "cumsum", "topk"):
        lengths = [math.prod(whole)] if axis is None or not whole else [*whole]
        if name == "topk":
            lengths[axis or 0] = torch.sym_min(given["k"], lengths[axis or 0])
        return [tuple(lengths)] * len(shapes)
    if given.get("offsets") is not None or given.get("groups") is not None:
        groups: tuple[Any, ...] = ()
    elif given.get("by") is not None:
        groups = (unknown(),)
    else:
        groups = grouping_of(
            axis, given.get("block"), given.get("keepdims", False), len(whole)
        ).shape(whole)
    if name == "histogram":
        rule: Any = given.get("bins")
        is_known = not (
            isinstance(rule, str) or (torch.is_tensor(rule) and not rule.ndim)
        )
        bins = shapes[0][-1] if is_known else unknown()
        return [(*groups, *shapes[0][len(groups) : -1], bins), (bins + 1,)]
    return [(*shape[: len(shape) - len(groups)], *groups) for shape in shapes]


def fake_outputs(name: str, arguments: Any, keywords: dict[str, Any]) -> list[Any]:
    given = _by_name(name, arguments, keywords)
    trial = _trial(name, given, len(arguments))
    like = _tensors_in([value for key, value in given.items() if key != "rng"])[0]
    return [
        like.new_empty(shape, dtype=each.dtype)
        for each, shape in zip(trial, _shapes(name, given, trial))
    ]


def fake_plan_outputs(number: int, first: Any, arrays: dict[str, Any]) -> list[Any]:
    plan, like = PLANS[number], _tensors_in([first, arrays])[0]
    is_flat = plan._current.is_flat

    def shell(tensor: Any) -> Callable[[], Any]:
        shape, dtype = (
            [1 if is_flat else int(length) for length in tensor.shape],
            tensor.dtype,
        )
        return lambda: torch.zeros((), dtype=dtype, device="cpu").expand(shape)

    makers = map_arrays([first, arrays], torch.Tensor, shell)
    fields = _really(
        lambda: plan._fields_for(*map_arrays(makers, Callable, lambda make: make()))
    )
    length = (
        torch.library.get_ctx().new_dynamic_size()
        if plan._primitive == "select"
        else None
    )
    return [
        like.new_empty(
            (length,) if length is not None and shape else shape,
            dtype=getattr(torch, dtype),
        )
        for shape, dtype in fields
    ]
