"""The arguments `axis`, `block` and `keepdims`, and the shapes that they give."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy

Axes = int | Sequence[int] | None
Shape = tuple[int, ...]

_AxisError: Any = getattr(numpy, "exceptions", numpy).AxisError


def _whole_numbers(given: Any) -> Shape:
    is_list = isinstance(given, Iterable) and getattr(given, "ndim", None) != 0
    return tuple(map(operator.index, given if is_list else [given]))


class Grouping(NamedTuple):
    """With neither `axis` nor `block`, an array is one group."""

    axis: Shape | None
    block: Shape | None
    keepdims: bool

    def setting(self, section: str) -> tuple[str, object]:
        if self.block or self.axis == ():
            return f"{section}.block", self.block or (1,)
        return f"{section}.axis", self.axis or "all"

    def shape(self, shape: Shape) -> Shape:
        """That of the groups of an array."""
        rank = len(shape)
        if self.block:
            if len(self.block) > rank:
                raise ValueError(
                    f"the block {self.block} has more axes than the shape {tuple(shape)}"
                )
            tiles = (1,) * (rank - len(self.block)) + self.block
            return tuple(-(-length // tile) for length, tile in zip(shape, tiles))
        if self.axis is None:
            return (1,) * rank if self.keepdims else ()
        for axis in self.axis:
            if not -rank <= axis < rank:
                raise _AxisError(axis, rank)
        reduced = {axis % rank for axis in self.axis}
        if len(reduced) < len(self.axis):
            raise ValueError("duplicate value in 'axis'")
        if self.keepdims:
            return tuple(
                1 if axis in reduced else length for axis, length in enumerate(shape)
            )
        return tuple(length for axis, length in enumerate(shape) if axis not in reduced)


def grouping_of(
    axis: Axes, block: Axes = None, keepdims: bool = False, rank: int = 1
) -> Grouping:
    if axis is not None and block is not None:
        raise ValueError("give axis or block, not both")
    tiles = None if block is None else _whole_numbers(block)
    if tiles is not None and min(tiles, default=0) < 1:
        raise ValueError(f"each length of a block is 1 or more, unlike in {tiles}")
    axes = None if axis is None else _whole_numbers(axis)
    return Grouping(None if axes == () and not rank else axes, tiles, bool(keepdims))


WHOLE = Grouping(None, None, False)
