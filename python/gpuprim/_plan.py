"""A config that is kept ready, to add batches to or to call."""

import os
import secrets
import threading
import weakref
from typing import Any, cast

from ._accumulator import Accumulator, as_inputs
from ._arrays import Array, Place, View, place_of, view_of
from ._config import Config, ConfigLike
from ._custom import Kernel
from ._handle import gpu_of
from ._inputs import Inputs, Settings, number_in
from ._jax import jax_device_among
from ._keys import offsets_for
from ._library import NoGpuError
from ._plans import with_room
from ._public import is_compiling
from ._repeat import Repeat
from ._statistics import ReadyStatistics, Statistics

# For compiled graphs, which can hold a number but no object.
PLANS: "weakref.WeakValueDictionary[int, Plan]" = weakref.WeakValueDictionary()


class Plan:
    """A config that works on arrays. It is a path, the text of an INI file, or a dict of sections.

    >>> plan = gpuprim.Plan({"count": {"where": "x > LIMIT"}, "define": {"LIMIT": 0}})
    >>> for batch in [1.0, -2.0, 3.0], [4.0]:
    ...     plan.update(batch)
    >>> plan.result()
    Statistics(count=3)
    >>> plan.set("LIMIT", 2.5)
    >>> plan([1.0, -2.0, 3.0])
    Statistics(count=1)

    Keywords change the config: `bins=64`, `LIMIT=3`, `kernel={"block_threads": 128}`, or a full name
    such as "input.y.type". The type and the device are those of the arrays. Work is queued on their
    library's current stream, and can be captured in a CUDA graph once the plan has been used.
    """

    def __init__(self, config: ConfigLike, **settings: Any):
        self._config = Config(config)
        if unused := self._config.apply(settings):
            raise TypeError(
                f"'{next(iter(unused))}' is an array of this config: give it to update()"
            )
        self._primitive, self._inputs = self._config.describe()
        self._offsets = self._config.get(f"{self._primitive}.offsets")
        self._takes_only_x = self._inputs == ("x",)
        if self._inputs:
            self._config.set("kernel.replays", "yes")
        self._lock: threading.Lock | _HeldAtFork = threading.Lock()
        self._kernel = Kernel(self._config) if self._primitive == "custom" else None
        self._accumulators: dict[tuple[Settings, int | None], Accumulator] = {}
        # What the latest arrays were like, where they were, and the state that they went to.
        self._kind: object = None
        self._like: Array = None
        self._jax_device: Any = None
        self._repeat: Repeat | None = None
        self._current = self._stand_in()
        self._names = self._current.names if self._current else ()
        if self._current:
            self._current.warn_of_config()
        self._number = secrets.randbits(62)
        PLANS[self._number] = self

    def _stand_in(self) -> Any:
        """One on the CPU, which shows the config's faults before any array is there; None if it needs a GPU."""
        stated, errors = self._config.get("input.type"), []
        for type in dict.fromkeys([stated or "f32", "f32", "i64", "u8"]):
            types = tuple(
                (
                    "input.type" if name == "x" else f"input.{name}.type",
                    "i64" if name == self._offsets else type,
                )
                for name in self._inputs
            )
            try:
                return Accumulator(self._config, types, None)
            except NoGpuError:
                return None
            except ValueError as error:
                errors.append(error)
        raise errors[0]

    def _gathered(
        self, first: Array, arrays: dict[str, Array], is_all: bool
    ) -> View | Inputs:
        if not self._inputs:
            raise TypeError(f"[{self._primitive}] takes no batches: call the plan")
        if first is not None:
            if self._inputs[0] in arrays:
                raise TypeError(f"got multiple values for '{self._inputs[0]}'")
            arrays = {self._inputs[0]: first, **arrays}
        if arrays.keys() != set(self._inputs):
            is_number = any(
                name not in self._inputs and number_in(each) is not None
                for name, each in arrays.items()
            )
            raise TypeError(
                f"the plan reads {', '.join(self._inputs)}, but got {', '.join(arrays) or 'no array'}"
                + "; to change a number, use set()" * is_number
            )
        if self._takes_only_x:
            return view_of(arrays["x"])
        inputs = Inputs(
            {
                name: view_of(arrays[name])
                for name in self._inputs
                if name != self._offsets
            }
        )
        if not self._offsets:
            return inputs
        offsets = offsets_for(
            arrays[self._offsets], inputs, inputs.largest if is_all else 2**63 - 1
        )
        return Inputs(inputs.views, {self._offsets: offsets})

    def _accumulator_for(self, types: Settings, place: Place) -> Accumulator:
        if (types, place.gpu) not in self._accumulators:
            self._accumulators[types, place.gpu] = with_room(
                place, Accumulator, self._config, types, place.gpu
            )
        return self._accumulators[types, place.gpu]

    def _switch(
        self, given: View | Inputs, values: list[Array], starts_anew: bool
    ) -> None:
        place, types = given.place, as_inputs(given).settings
        if (
            self._accumulators.get((types, place.gpu)) is not self._current
            and not starts_anew
        ):
            if not self._current.is_empty:
                now = ", ".join(str(type) for _, type in types)
                where = "the CPU" if place.gpu is None else f"GPU {place.gpu}"
                raise TypeError(
                    f"a batch of {now} on {where} cannot follow those so far: reset the plan first"
                )
            if place.is_capturing():
                raise ValueError(
                    "update the plan with such arrays once before the capture, and then reset it"
                )
        chosen = self._accumulator_for(types, place)
        if chosen is not self._current and not chosen.is_empty:
            chosen.follow(place)
            chosen.reset(place)
        self._current, self._like = chosen, place.empty((), "int64")[0]
        self._jax_device = jax_device_among(values)

    def _enter(
        self, first: Array, arrays: dict[str, Array], starts_anew: bool
    ) -> View | Inputs:
        """Makes the state for these arrays the current one."""
        given: View | Inputs
        if self._takes_only_x and not arrays and first is not None:
            given = view_of(first)
            kind: object = first.__class__, given.type, given.place.gpu
        else:
            given = self._gathered(first, arrays, starts_anew)
            kind = (
                first.__class__,
                [*map(type, arrays.values())],
                given.place.gpu,
                as_inputs(given).settings,
            )
        if kind != self._kind:
            self._switch(given, [first, *arrays.values()], starts_anew)
            self._kind, self._repeat = kind, None
        self._follow(given.place)
        self._repeat = self._repeat or Repeat.after(self._current, given)
        return given

    def _follow(self, place: Place) -> None:
        if place.stream != self._current.stream:
            self._current.follow(place)
            self._repeat = None

    def _place(self) -> Place:
        if not self._inputs:
            raise TypeError(
                f"[{self._primitive}] keeps nothing between calls: call the plan"
            )
        place = place_of(self._like)
        self._follow(place)
        return place

    def update(self, a: Array = None, /, **arrays: Array) -> None:
        """Adds a batch, without waiting. Several arrays go by the names that the config uses.

        Batches are joined along their first axis, and positions count through all of them.
        """
        if is_compiling():
            from . import _torch_ops

            return _torch_ops.change_plan(self, "update", a, arrays)
        with self._lock:
            if arrays or not (self._repeat and self._repeat.update(a)):
                given = self._enter(a, arrays, False)
                self._current.update(given)

    def survey(self, a: Array = None, /, **arrays: Array) -> None:
        """Shows a batch to a histogram without a range. Survey all batches, then update with them."""
        if is_compiling():
            from . import _torch_ops

            return _torch_ops.change_plan(self, "survey", a, arrays)
        with self._lock:
            given = self._enter(a, arrays, False)
            self._current.survey(as_inputs(given))

    def reset(self) -> None:
        """Forgets the batches so far."""
        if is_compiling():
            from . import _torch_ops

            return _torch_ops.change_plan(self, "reset", None, {})
        with self._lock:
            place = self._place()
            self._current.reset(place)

    def result(self) -> Statistics:
        """The fields for the batches so far, as arrays where those were. More batches may follow.

        It does not wait. Sums and extremes of whole arrays of integers are Python ints, so reading one waits.
        A config with [check] waits too, to give `checks`.
        """
        if is_compiling():
            from . import _torch_ops

            return cast(Statistics, _torch_ops.outside_graph(self.result))
        with self._lock:
            place = self._place()
            found: Statistics = self._current.result(place, self._jax_device)
            return found

    def __call__(self, a: Array = None, /, **arrays: Any) -> Any:
        """Resets, updates and gives the result. For [custom], launches the kernel and gives None."""
        if is_compiling():
            from . import _torch_ops

            return _torch_ops.call_plan(self, a, arrays)
        with self._lock:
            if (
                self._repeat
                and not arrays
                and (repeated := self._repeat.compute(a)) is not None
            ):
                return repeated
            if not self._inputs:
                return self._call_without_input(a, arrays)
            given = self._enter(a, arrays, True)
            found = self._current.compute(given, self._jax_device)
            if found is not None:
                return found
            self._current.reset(given.place)
            self._current.update(given)
            return self._current.result(given.place, self._jax_device)

    def _call_without_input(
        self, a: Array, arrays: dict[str, Any]
    ) -> Statistics | None:
        if self._kernel and a is None:
            self._kernel.launch(arrays)
            return None
        if self._kernel:
            raise TypeError("give a kernel's arrays by name, as in plan(x=x, y=y)")
        if a is not None or arrays:
            raise TypeError(f"[{self._primitive}] reads no array")
        self._current = self._accumulator_for((), Place(gpu_of("auto")))
        return ReadyStatistics.of(*self._current.run())

    def set(self, name: str, value: Any) -> None:
        """Changes a number, as in set("define.LIMIT", 3.5) or set("histogram.range", (0, 2)).

        It compiles nothing and waits for nothing. Work that is queued or captured keeps the old
        number. After a new range or new edges, reset the plan.
        """
        if is_compiling():
            from . import _torch_ops

            _torch_ops.outside_graph(self.set, name, value)
            return
        if self._kernel:
            raise ValueError(
                "the numbers of [custom] are macros of its kernel: make a new plan, or give an argument's value in the call"
            )
        with self._lock:
            name = self._config.full_name(name) or f"define.{name}"
            if self._accumulators:
                self._set_in_use(name, value)
            else:
                self._set_before_use(name, value)

    def _set_before_use(self, name: str, value: Any) -> None:
        old = self._config.get(name)
        # The stand-in may need other kernels for the value, so it only vouches for the name.
        if self._current:
            self._current.set(name, value if old is None else old)
        self._config.set(name, value)
        try:
            self._current = self._stand_in()
        except ValueError:
            self._config.set(name, old)
            raise

    def _set_in_use(self, name: str, value: Any) -> None:
        self._current.set(name, value)
        self._config.set(name, value)
        for key, other in [*self._accumulators.items()]:
            try:
                if other is not self._current:
                    other.set(name, value)
                    other.is_empty = False  # so that it is reset before its next use
            except ValueError:
                del self._accumulators[key]
        if self._inputs and self._current.is_empty and not name.startswith("define."):
            self._current.reset(self._place())

    def _fields_for(
        self, first: Array, arrays: dict[str, Array]
    ) -> list[tuple[tuple[int, ...], str]]:
        """The shapes and types that a call would give for arrays like these, which are not read."""
        inputs = as_inputs(self._gathered(first, arrays, True))
        with self._lock:
            return Accumulator(self._config, inputs.settings, None).fields_for(inputs)

    def __reduce__(self) -> Any:
        raise TypeError(
            "a Plan holds kernels and memory, so it cannot be pickled or copied: make one from its config"
        )

    def __repr__(self) -> str:
        reads = f" of {', '.join(self._inputs)}" * bool(self._inputs)
        gives = f" -> {', '.join(self._names)}" * bool(self._names)
        gpu = self._current.gpu if self._accumulators else False
        where = (
            "" if gpu is False else " on the CPU" if gpu is None else f" on GPU {gpu}"
        )
        return f"<gpuprim.Plan [{self._primitive}]{reads}{gives}{where}>"


class _HeldAtFork:
    def __enter__(self) -> None:
        raise RuntimeError(
            "another thread was using this plan when the process forked: make a new one"
        )

    def __exit__(self, *_: object) -> None:
        pass


def _refuse_plans_in_use() -> None:
    for plan in PLANS.values():
        if isinstance(plan._lock, _HeldAtFork) or plan._lock.locked():
            plan._lock = _HeldAtFork()


os.register_at_fork(after_in_child=_refuse_plans_in_use)
