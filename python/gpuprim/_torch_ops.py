"""The custom ops through which torch.compile keeps calls in its graph.

TorchDynamo traces the public functions here. Those under allow_in_graph it leaves to AOTAutograd,
which runs them on fake tensors, so they can be plain Python.
"""

import importlib
import json
from collections.abc import Callable
from typing import Any


from ._plan import PLANS, Plan
from ._public import FUNCTIONS
from ._reductions import USUAL_OPS, op_names
from ._scan import Selection
from ._statistics import ReadyStatistics, Statistics
from ._topk import TopK
from ._torch_shapes import fake_outputs, fake_plan_outputs, tensors_of

torch: Any = importlib.import_module("torch")

# The compiler drops and reorders ops that change no tensor. Those that change a plan claim to change this one.
_PLAN_STATE = torch.zeros((), device="cpu")


def _op(
    name: str, schema: str, function: Any, fake: Any, mutates: tuple[str, ...] = ()
) -> Any:
    op = torch.library.custom_op(
        f"gpuprim::{name}", function, mutates_args=mutates, schema=schema
    )
    op.register_fake(fake)
    return op


def _packed(tree: Any) -> tuple[list[Any], str]:
    """Its tensors, and the rest as text."""
    tensors: list[Any] = []

    def stand_in(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            tensors.append(value.detach())
            return {"$tensor": len(tensors) - 1}
        if isinstance(value, torch.dtype):
            return str(value)
        if isinstance(value, (torch.SymInt, torch.SymFloat)):
            return int(value) if isinstance(value, torch.SymInt) else float(value)
        raise TypeError(f"a compiled call cannot take {value!r}")

    text = json.dumps(tree, default=stand_in)
    return tensors, text


def _unpacked(tensors: list[Any], text: str) -> Any:
    return json.loads(
        text,
        object_hook=lambda each: tensors[each["$tensor"]]
        if "$tensor" in each
        else each,
    )


def _run_function(tensors: list[Any], call: str) -> list[Any]:
    name, arguments, keywords = _unpacked(tensors, call)
    return tensors_of(name, arguments, keywords, tensors[0].device)


def _run_plan(tensors: list[Any], call: str, _: Any) -> list[Any]:
    number, first, arrays = _unpacked(tensors, call)
    fields = PLANS[number](first, **arrays).values()
    # An op's results may share no memory.
    return [
        each.clone()
        if isinstance(each, torch.Tensor)
        else torch.tensor(-(2**63) if each is None else each, device=tensors[0].device)
        for each in fields
    ]


def _change_plan(tensors: list[Any], call: str, number: int, _: Any) -> None:
    method, arguments, keywords = _unpacked(tensors, call)
    getattr(PLANS[number], method)(*arguments, **keywords)


def _nothing(*_: Any) -> None:
    pass


_function_op = _op(
    "call",
    "(Tensor[] tensors, str call) -> Tensor[]",
    _run_function,
    lambda tensors, call: fake_outputs(*_unpacked(tensors, call)),
)
_plan_op = _op(
    "call_plan",
    "(Tensor[] tensors, str call, Tensor state) -> Tensor[]",
    _run_plan,
    lambda tensors, call, _: fake_plan_outputs(*_unpacked(tensors, call)),
)
_change_op = _op(
    "change_plan",
    "(Tensor[] tensors, str call, SymInt plan, Tensor(a!) state) -> ()",
    _change_plan,
    _nothing,
    ("state",),
)
_launch_op = _op(
    "launch",
    "(Tensor(a!)[] tensors, str call, SymInt plan, Tensor state) -> ()",
    _change_plan,
    _nothing,
    ("tensors",),
)


def _in_graph(name: str, arguments: Any, keywords: Any) -> Any:
    return _function_op(*_packed((name, arguments, keywords)))


def _plan_in_graph(number: int, first: Any, arrays: Any, state: Any) -> Any:
    return _plan_op(*_packed((number, first, arrays)), state)


def _change_in_graph(
    number: int, method: str, arguments: Any, arrays: Any, state: Any
) -> None:
    op = _launch_op if method == "__call__" else _change_op
    op(*_packed((method, arguments, arrays)), number, state)


torch.compiler.allow_in_graph([_in_graph, _plan_in_graph, _change_in_graph])


def _eagerly(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **keywords)


outside_graph: Callable[..., Any] = torch.compiler.disable(_eagerly)


def _has_tensor(values: Any) -> bool:
    return any(
        _has_tensor(each)
        if isinstance(each, (list, tuple))
        else isinstance(each, torch.Tensor)
        for each in values
    )


def call(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    gives_lists = keywords.get("each") and (
        keywords.get("axis") is not None or keywords.get("block") is not None
    )
    if (
        gives_lists
        or keywords.get("out") is not None
        or not _has_tensor([*arguments, *keywords.values()])
    ):
        return outside_graph(FUNCTIONS[name], *arguments, **keywords)
    if name == "sobol" and keywords.get("rng") is None and keywords.get("seed") is None:
        keywords = {**keywords, "rng": torch.randint(2**62, (), device="cpu")}
    found = _in_graph(name, arguments, keywords)
    if name == "stats":
        return ReadyStatistics(
            op_names(
                arguments[1] if len(arguments) > 1 else keywords.get("ops", USUAL_OPS)
            ),
            found,
        )
    if name == "reduce":
        return ReadyStatistics(tuple(arguments[0]), found)
    if name == "histogramdd":
        return found[0], list(found[1:])
    if name in ("topk", "select"):
        return (TopK if name == "topk" else Selection)(*found)
    return found[0] if len(found) == 1 else tuple(found)


def change_plan(plan: Plan, method: str, first: Any, arrays: dict[str, Any]) -> None:
    arguments = () if first is None else (first,)
    if method != "reset" and not _has_tensor([*arguments, *arrays.values()]):
        outside_graph(getattr(plan, method), *arguments, **arrays)
    else:
        _change_in_graph(plan._number, method, arguments, arrays, _PLAN_STATE)


def call_plan(plan: Plan, first: Any, arrays: dict[str, Any]) -> Statistics | None:
    if plan._primitive == "custom":
        change_plan(plan, "__call__", first, arrays)
        return None
    if not _has_tensor([first, *arrays.values()]):
        found: Statistics = outside_graph(plan, first, **arrays)
        return found
    return ReadyStatistics(
        plan._names, _plan_in_graph(plan._number, first, arrays, _PLAN_STATE)
    )
