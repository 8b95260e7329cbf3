"""A call with further keywords, keys, offsets or weights, as the settings and inputs of a plan."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from ._arrays import Array, view_of
from ._group_fields import finished_fields, new_fields
from ._grouping import WHOLE, Grouping
from ._inputs import Inputs, Settings, names_in, split_keywords
from ._keys import count_groups, offsets_for
from ._kept_plan import KeptPlan
from ._plans import plan_for, with_room


class Call:
    """`arrays` are those given by position. Each of `keyed`, such as `by`, is an array or an expression."""

    def __init__(
        self,
        settings: Settings,
        arrays: Mapping[str, Array],
        keywords: Mapping[str, Any],
        groups: int | None = None,
        offsets: Array | None = None,
        **keyed: Array | str | None,
    ):
        self._section = settings[0][0].partition(".")[0]
        self._groups, self._offsets, self._arrays = groups, offsets, dict(arrays)
        for key, value in keyed.items():
            if value is None:
                continue
            if not isinstance(value, str):
                self._arrays[key], value = value, key
            settings += ((f"{self._section}.{key}", value),)
        self._given = dict(settings)
        self._by = self._given.get(f"{self._section}.by")
        if groups is not None and self._by is None:
            raise ValueError("groups is the number of keys, so it needs by")
        if twice := keywords.keys() & self._arrays.keys():
            raise TypeError(f"got multiple values for '{twice.pop()}'")
        self._used = names_in(
            value
            for name, value in settings
            if name.startswith("fields.")
            or name.endswith((".where", ".map", ".by", ".weights"))
        )
        more, self._numbers = split_keywords(keywords, self._used)
        self._arrays.update(more)
        self.settings = settings + self._numbers
        self.has_keys = self._by is not None or offsets is not None
        # Numbers alone need nothing but their settings.
        self.is_plain = not (more or self.has_keys) and all(
            value is None for value in keyed.values()
        )

    def prepare(
        self, names: tuple[str, ...], grouping: Grouping
    ) -> tuple[KeptPlan, Inputs]:
        # Without a map, x is the value.
        used = self._used | (
            {"x"} if self._given.get(f"{self._section}.map", "") is None else set()
        )
        views = {
            name: view_of(array) for name, array in self._arrays.items() if name in used
        }
        inputs = Inputs(
            views or {name: view_of(array) for name, array in self._arrays.items()}
        )
        settings, section = self.settings, self._section
        if (grouping != WHOLE) + (self._by is not None) + (
            self._offsets is not None
        ) > 1:
            raise ValueError("give only one of axis, block, by and offsets")
        if self._offsets is not None:
            inputs = Inputs(
                inputs.views,
                {"offsets": offsets_for(self._offsets, inputs, inputs.largest)},
            )
            settings += ((f"{section}.offsets", "offsets"),)
        elif self._by is not None:
            if self._groups is None:
                where = self._given.get(f"{section}.where")
                self._groups = count_groups(
                    str(self._by), where, inputs.views, self._numbers
                )
            settings += ((f"{section}.groups", operator.index(self._groups)),)
        elif grouping != WHOLE:
            grouping.shape(inputs.shape)
            settings += (grouping.setting(section),)
        return plan_for(inputs.place, (*inputs.settings, *settings), names), inputs

    def fields(
        self,
        names: tuple[str, ...],
        grouping: Grouping,
        ops: Sequence[str] | None = None,
    ) -> list[Array]:
        """As arrays beside the inputs. `ops` are the formulas, if the names are the caller's own."""
        plan, inputs = self.prepare(names, grouping)
        shapes = plan.field_shapes(inputs)
        if grouping.keepdims and not grouping.block:
            kept = grouping.shape(inputs.shape)
            rank = len(grouping._replace(keepdims=False).shape(inputs.shape))
            shapes = [
                shape
                if name.startswith("edges") and not ops
                else (*kept, *shape[rank:])
                for name, shape in zip(names, shapes)
            ]
        is_mapped = self._given.get(f"{self._section}.map", "") is not None
        fields = new_fields(plan, inputs, ops or names, shapes, is_mapped)
        outs = [
            address if math.prod(shape) else 0
            for (_, address), shape in zip(fields, shapes)
        ]
        with_room(inputs.place, plan.compute_inputs, inputs, *outs)
        self.plan = plan
        return finished_fields(plan, inputs, fields, is_mapped)
