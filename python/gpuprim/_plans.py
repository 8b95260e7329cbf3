"""The plans that are kept for further calls."""

import itertools
import threading

from ._arrays import Array, Place
from ._plan import Plan, Settings

MOST_PLANS = 128
MOST_BYTES = 1 << 30
# A smaller plan is not worth evicting for its memory, nor asking whether a graph has captured it.
_LARGE_PLAN_BYTES = 1 << 20

_plans: dict[object, Plan] = {}
_lock = threading.Lock()  # over changes to _plans
_clock = itertools.count()


def _evict(most_plans: int, most_bytes: int) -> None:
    """Keeps the latest plans, within both limits. One that a graph uses is not evicted for memory."""
    with _lock:
        latest_first = sorted(_plans.items(), key=lambda item: -item[1].last_use)
        total = 0
        for age, (key, plan) in enumerate(latest_first):
            is_counted = plan.bytes >= _LARGE_PLAN_BYTES and not plan.is_in_graph
            total += plan.bytes if is_counted else 0
            if age >= most_plans or (is_counted and total > most_bytes):
                del _plans[key]


def _make_room(place: Place, error: Exception) -> None:
    """Frees what can be had again, if the error is that memory has run out."""
    if not isinstance(error, MemoryError) and "out of " not in str(error):
        raise error
    _evict(MOST_PLANS, 0)
    place.release_cached_memory()


def new_array(place: Place, shape: tuple[int, ...], dtype: str) -> tuple[Array, int]:
    """As place.empty, for an array that may be large."""
    try:
        return place.empty(shape, dtype)
    except (MemoryError, RuntimeError) as error:
        _make_room(place, error)
    return place.empty(shape, dtype)


def plan_for(place: Place, settings: Settings, fields: tuple[str, ...] = ()) -> Plan:
    """A plan has one state, so each stream and each thread gets its own."""
    key = (settings, fields, place.gpu, place.stream, threading.get_ident())
    plan = _plans.get(key) or _add(key, place, settings, fields)
    plan.last_use = next(_clock)
    if plan.bytes >= _LARGE_PLAN_BYTES and place.is_capturing():
        plan.is_in_graph = True
    return plan


def _add(
    key: object, place: Place, settings: Settings, fields: tuple[str, ...]
) -> Plan:
    try:
        plan = Plan(settings, place.gpu, fields)
    except RuntimeError as error:
        _make_room(place, error)
        plan = Plan(settings, place.gpu, fields)
    _evict(MOST_PLANS - 1, MOST_BYTES - plan.bytes)
    with _lock:
        _plans[key] = plan
    return plan


def clear_plans() -> None:
    """Frees the plans that are kept for further calls, with their GPU memory."""
    with _lock:
        _plans.clear()
