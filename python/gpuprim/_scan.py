"""Running totals, and the places of matches."""

import math
import operator
from typing import Any, Literal, NamedTuple


from ._arrays import DTYPES, Array, dtype_name, given_out, view_of
from ._call import Call
from ._grouping import WHOLE, grouping_of
from ._inputs import Inputs, expression
from ._kept_plan import KeptPlan
from ._plans import new_array, with_room

# Before the number of matches is known, there is room for so many, or for one element in so many.
_LEAST_ROOM, _ELEMENTS_A_PLACE = 1 << 16, 32


class Selection(NamedTuple):
    positions: Array
    values: Array


def rows_type(type: str, inputs: Inputs) -> str:
    """PyTorch can do little with uint64, and gives int64 itself."""
    is_torch = inputs.place.module.__name__ == "torch"
    return "i64" if is_torch and type == "u64" != inputs.first.type else type


def _can_take(out: Array, type: str, inputs: Inputs) -> bool:
    """Whether the kernels can write straight to it."""
    own = view_of(out)
    end = own.address + own.size * own.array.itemsize
    return (
        own.array is out
        and (own.type, own.strides, own.place.gpu) == (type, None, inputs.place.gpu)
        and getattr(getattr(out, "flags", None), "writeable", True)
        and all(
            view.strides is None
            and not own.address - view.size * view.array.itemsize < view.address < end
            for view in inputs.views.values()
        )
    )


def scan(
    a: Array,
    op: Literal["sum", "min", "max"] | None = None,
    axis: int | None = None,
    *,
    exclusive: bool = False,
    combine: str | None = None,
    identity: float | str | None = None,
    map: str | None = None,
    out: Array | None = None,
    **named: Any,
) -> Array:
    """The running sum, minimum or maximum along an axis, or through the flattened array.

    >>> gpuprim.scan([2, 1, 5, 3], "max")
    array([2, 2, 5, 5])

    In place of `op`, `combine` is an associative expression in a and b, where a is the earlier.
    With `exclusive`, each total leaves its own element out. Further keywords are as for `sum`.
    """
    if op is not None and combine is not None:
        raise ValueError("give op or combine, not both")
    settings = (
        ("scan.op", op),
        ("scan.combine", expression(combine)),
        ("scan.identity", identity),
        ("scan.exclusive", "yes" if exclusive else "no"),
        ("scan.map", expression(map)),
    )
    if axis is not None and not view_of(a).array.ndim and axis in (0, -1):
        axis = None
    grouping = WHOLE if axis is None else grouping_of(operator.index(axis))
    plan, inputs = Call(settings, {"x": a}, named).prepare(("values",), grouping)
    shape = (math.prod(inputs.shape),) if axis is None else inputs.shape
    type = rows_type(plan.values_type, inputs)
    if out is not None and tuple(out.shape) == shape and _can_take(out, type, inputs):
        values, address, out = out, view_of(out).address, None
    else:
        values, address = new_array(inputs.place, shape, DTYPES[type])
    if math.prod(shape):
        with_room(inputs.place, plan.compute_inputs, inputs, address)
    return given_out(values, out)


def cumsum(
    a: Array,
    axis: int | None = None,
    dtype: Any = None,
    out: Array | None = None,
    *,
    exclusive: bool = False,
    map: str | None = None,
    **named: Any,
) -> Array:
    """As numpy.cumsum, where `a` is, with the same bits on every run.

    >>> gpuprim.cumsum([1, 2, 3], exclusive=True)
    array([0, 1, 3])

    Reals are added in float64 or better, and each total is rounded once: to float32, unless `a` or
    `dtype` is float64. Integers are added in 64 bits, and wrap.
    """
    if dtype is None:
        return scan(a, axis=axis, exclusive=exclusive, map=map, out=out, **named)
    name = dtype_name(dtype)
    view = view_of(a)
    if "float" in name:
        map = f"{'f64' if name == 'float64' else 'f32'}({map or 'x'})"
    elif map is None and (name == "bool" or "float" in DTYPES[view.type]):
        a = view.place.converted(view.array, name)
    totals = scan(a, axis=axis, exclusive=exclusive, map=map, **named)
    if DTYPES[view_of(totals).type] != name:
        totals = view.place.converted(totals, name)
    return given_out(totals, out)


def _matches(
    plan: KeptPlan, inputs: Inputs, room: int, is_padded: bool
) -> tuple[Array, Selection]:
    place = inputs.place
    arrays = [
        new_array(place, shape, dtype)
        for shape, dtype in (
            ((), "int64"),
            ((room,), "int64"),
            ((room,), DTYPES[plan.values_type]),
        )
    ]
    (count, _), (positions, _), (values, _) = arrays
    if is_padded:
        positions[...], values[...] = -1, 0
    plan.set("select.limit", room)
    outs = [address for _, address in arrays[: 3 if room else 1]]
    with_room(place, plan.compute_inputs, inputs, *outs)
    return count, Selection(positions, values)


def select(
    a: Array,
    where: str,
    limit: int | None = None,
    *,
    map: str | None = None,
    pad: bool = False,
    **named: Any,
) -> Selection:
    """The positions in C order, and the values, of the first `limit` elements that satisfy `where`.

    >>> gpuprim.select([1.0, numpy.inf, 3.0], "!isfinite(x)")
    Selection(positions=array([1]), values=array([inf]))

    To size the arrays, it waits for the count. With `pad` it does not: they have `limit` entries,
    and the positions past the last match are -1. Further keywords are as for `count`.
    """
    if where is None:
        raise TypeError("where is an expression such as 'x > 0'")
    if limit is not None and operator.index(limit) < 0:
        raise ValueError("limit must not be negative")
    settings = (("select.where", expression(where)), ("select.map", expression(map)))
    plan, inputs = Call(settings, {"x": a}, named).prepare(
        ("count", "positions", "values"), WHOLE
    )
    if pad:
        if limit is None:
            raise ValueError("pad needs a limit")
        return _matches(plan, inputs, operator.index(limit), True)[1]
    if inputs.place.is_capturing():
        raise RuntimeError(
            "a graph cannot wait for the count: give a limit and pad=True"
        )
    size = math.prod(inputs.shape)
    most = size if limit is None else min(operator.index(limit), size)
    room = min(most, max(_LEAST_ROOM, size // _ELEMENTS_A_PLACE))
    count, found = _matches(plan, inputs, room, False)
    wanted = min(int(count), most)
    if wanted > room:
        del found
        return _matches(plan, inputs, wanted, False)[1]
    if wanted == room:
        return found
    # Copies, so that a few matches do not keep all the room.
    return Selection(*[inputs.place.joined([each[:wanted]]) for each in found])
