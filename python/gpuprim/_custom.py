"""The kernel of a [custom] config, launched on the caller's arrays."""

from typing import Any

import numpy

from ._arrays import view_of, views_of
from ._config import Config
from ._handle import PlanHandle
from ._inputs import NamedArrays, number_in
from ._library import check, library


class Kernel:
    def __init__(self, config: Config):
        self._config = config
        self._plans: dict[int, PlanHandle] = {}

    def launch(self, arguments: dict[str, Any]) -> None:
        numbers = {name: number_in(each) for name, each in arguments.items()}
        buffers = [name for name, number in numbers.items() if number is None]
        views = dict(zip(buffers, views_of([arguments[name] for name in buffers])))
        gpu = views[buffers[0]].place.gpu if buffers else None
        if gpu is None:
            raise TypeError(
                "a kernel takes arrays on a GPU, by the names of its [arg.NAME] sections"
            )
        for name, view in views.items():
            if view.borrowed is None and view.array is not arguments[name]:
                raise ValueError(
                    f"{name}: the kernel would get a copy: make the array contiguous"
                )
        for name, number in numbers.items():
            if number is not None:
                views[name] = view_of(numpy.array(number))
        if gpu not in self._plans:
            self._plans[gpu] = PlanHandle(self._config, gpu)
            self._plans[gpu].warn_of_config()
        plan, named = self._plans[gpu], NamedArrays(views)
        place = named.first.place
        check(library.gpuprim_plan_launch(plan.handle, named.pointer, place.stream))
        if named.borrowed:
            plan.hold(place, named.borrowed)
