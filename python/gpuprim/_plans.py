"""The plans that are kept for further calls. One serves all calls that differ only in their numbers."""

import itertools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from ._arrays import Array, Place
from ._inputs import Settings
from ._kept_plan import KeptPlan

MOST_PLANS = 128
MOST_BYTES = 1 << 30

# The keys that gpuprim_plan_set can change.
_NUMBERS = {
    "edges",
    "ddof",
    "seed",
    "points",
    "skip",
    "tolerance",
    "max_points",
    "groups",
    "quantiles",
    "lower",
    "upper",
}
_TEXTS_WITH_NUMBERS = {"range", "where", "map", "f", "by", "weights"}
_WITHOUT_NUMBERS = str.maketrans("", "", "0123456789.e+-")

# The settings, the fields, and who calls. A plan has one state, so each stream and each thread gets
# its own.
_Key = tuple[Settings, tuple[str, ...], int | None, int, int]

_plans: dict[_Key, KeptPlan] = {}
# By their keys without numbers. A plan that a graph has captured is in no family, since the graph
# may be launched beside later calls.
_families: dict[object, list[KeptPlan]] = {}
_lock = threading.RLock()  # over changes to both
_clock = itertools.count()

_Result = TypeVar("_Result")


def _start_afresh() -> None:
    """Another thread of the parent may have held the lock, or been inside a plan."""
    global _lock
    _lock = threading.RLock()
    clear_plans()


def _form(name: str, value: object) -> object:
    section, key = name.partition(".")[0], name.rpartition(".")[2]
    if section == "define":
        return None
    if (key in _TEXTS_WITH_NUMBERS or section == "fields") and isinstance(value, str):
        return value.translate(_WITHOUT_NUMBERS)
    return value is None if key in _NUMBERS or key in _TEXTS_WITH_NUMBERS else value


def _family_of(key: _Key) -> object:
    return *[(name, _form(name, value)) for name, value in key[0]], *key[1:]


def _leave_family(key: _Key, plan: KeptPlan) -> None:
    family = _family_of(key)
    with _lock:
        others = [each for each in _families.pop(family, []) if each is not plan]
        if others:
            _families[family] = others


def _evict(place: Place, most_plans: int, most_bytes: int) -> None:
    """Keeps the latest plans, within both limits."""
    if place.is_capturing():
        return  # To destroy a plan waits for the device.
    with _lock:
        latest_first = sorted(_plans.items(), key=lambda item: -item[1].last_use)
        total = 0
        for age, (key, plan) in enumerate(latest_first):
            total += plan.bytes
            if (age >= most_plans or total > most_bytes) and not plan.read_by_graphs:
                _leave_family(key, _plans.pop(key))


def with_room(
    place: Place, function: Callable[..., _Result], *arguments: Any
) -> _Result:
    """If memory runs out, frees what can be had again, and calls the function once more."""
    try:
        return function(*arguments)
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and "out of memory" not in str(error):
            raise
    _evict(place, 0, 0)
    place.release_cached_memory()
    return function(*arguments)


def new_array(place: Place, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
    """As place.empty, for an array that may be large."""
    return with_room(place, place.empty, shape, dtype)


def _add(key: _Key, place: Place) -> KeptPlan:
    settings, fields, family = key[0], key[1], _family_of(key)
    with _lock:
        for plan in _families.get(family, ()):
            old_key = (plan.settings, *key[1:])
            if plan.take_numbers(settings):
                _plans[key] = _plans.pop(old_key)
                return plan
    plan = with_room(place, KeptPlan, settings, place.gpu, fields)
    _evict(place, MOST_PLANS - 1, MOST_BYTES - plan.bytes)
    with _lock:
        _plans[key] = plan
        _families.setdefault(family, []).append(plan)
    return plan


def plan_for(
    place: Place, settings: Settings, fields: tuple[str, ...] = ()
) -> KeptPlan:
    key = (settings, fields, place.gpu, place.stream, threading.get_ident())
    plan = _plans.get(key) or _add(key, place)
    plan.last_use = next(_clock)
    if place.stream and place.is_capturing():
        _leave_family(key, plan)
    return plan


def clear_plans() -> None:
    """Frees the plans that are kept for further calls, with their GPU memory.

    >>> gpuprim.clear_plans()
    """
    with _lock:
        _families.clear()
        _plans.clear()


os.register_at_fork(after_in_child=_start_afresh)
