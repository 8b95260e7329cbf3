"""What the command line does, on files."""

import contextlib
import itertools
import os
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_void_p
from typing import Any, Literal, overload

from ._config import Config, ConfigLike, as_text
from ._handle import Device, PlanHandle, gpu_of
from ._interrupt import call_interruptibly
from ._library import (
    INVALID,
    PartInfo,
    Receiver,
    RunOptions,
    check,
    error_message,
    library,
    warn,
)
from ._results import values_of
from ._statistics import ReadyStatistics, Statistics

File = str | os.PathLike[str]
ByPart = dict[str, Statistics | None]


def _listed(files: Any) -> list[bytes]:
    """Each is a path, or a list of paths."""
    lists = (each if isinstance(each, (list, tuple)) else [each] for each in files)
    paths = [*itertools.chain(*lists)]
    if not all(isinstance(each, (str, os.PathLike)) for each in paths):
        raise TypeError("run reads files by their paths: for arrays, use Plan")
    return [*map(as_text, paths)]


class _Parts:
    """Runs the parts of an input, each to a result of its own."""

    def __init__(self, input: c_void_p):
        self._input, self._parts = (
            input,
            [PartInfo() for _ in range(library.gpuprim_input_part_count(input))],
        )
        for index, part in enumerate(self._parts):
            check(library.gpuprim_input_get_part(input, index, byref(part)))
        if not self._parts:
            raise ValueError("each is for input files, and this config reads none")
        self._names = [part.name.decode() for part in self._parts]
        self._results: ByPart = dict.fromkeys(self._names)
        self._warnings: dict[str, None] = {}
        self._errors: list[Exception] = []

    def _receive(self, _: object, index: int, status: int, result: int) -> int:
        try:
            if not result:
                self._warnings[f"{self._names[index]}: {error_message()}"] = None
            elif status:
                raise RuntimeError(f"{self._names[index]}: {error_message()}")
            else:
                values, checks, warnings = values_of(result)
                self._results[self._names[index]] = ReadyStatistics.of(values, checks)
                self._warnings.update(dict.fromkeys(warnings.splitlines()))
        except Exception as error:
            self._errors.append(error)
        return INVALID if self._errors else 0

    def run(self, config: Config, gpu: int | None, options: Any) -> ByPart:
        plans, receiver = {}, Receiver(self._receive)
        kinds = [(part.types, part.channels) for part in self._parts]
        for kind, alike in itertools.groupby(range(len(kinds)), kinds.__getitem__):
            indices = list(alike)
            if kind[0] is None:
                for index in indices:
                    self._warnings[
                        f"{self._names[index]}: {self._parts[index].unread.decode(errors='replace')}"
                    ] = None
                continue
            check(library.gpuprim_input_select(self._input, indices[0]))
            if kind not in plans:
                plans[kind] = PlanHandle(config, gpu, self._input)
            try:
                call_interruptibly(
                    library.gpuprim_plan_run_each,
                    plans[kind].handle,
                    self._input,
                    indices[0],
                    len(indices),
                    options,
                    receiver,
                    None,
                )
            except ValueError as error:
                raise (self._errors or [error])[0] from None
        warn("\n".join(self._warnings))
        return self._results


@overload
def run(
    config: ConfigLike,
    *files: File | Sequence[File],
    each: Literal[False] = False,
    **settings: Any,
) -> Statistics: ...
@overload
def run(
    config: ConfigLike,
    *files: File | Sequence[File],
    each: Literal[True],
    **settings: Any,
) -> ByPart: ...
def run(
    config: ConfigLike,
    *files: File | Sequence[File],
    each: bool = False,
    output: File | Sequence[File] = (),
    verify: bool = False,
    device: Device = "auto",
    **settings: Any,
) -> Statistics | ByPart:
    """Runs a config on files, as gpuprim-run does, and gives its fields as NumPy values.

    >>> numpy.save("w.npy", [3.0, -4.0]); numpy.save("b.npy", [1.0, 0.0])
    >>> gpuprim.run({"reduce": {"ops": "min, count"}}, "w.npy", "b.npy")
    Statistics(min=-4.0, count=4)
    >>> gpuprim.run("[reduce]", "w.npy", "b.npy", each=True, ops="norm")
    {'w.npy': Statistics(norm=5.0), 'b.npy': Statistics(norm=1.0)}

    The config and further keywords are as for `Plan`. A keyword that names an input gives its file.
    With `each`, there is a result for each file, tensor and column of numbers by its name, and None for one that
    cannot be read. `output` is a file to write, as with -o, or several.
    """
    own = Config(config)
    paths = _listed(files)
    for name, given in own.apply(settings).items():
        paths += [name.encode() + b"=" + path for path in _listed([given])]
    if each and own.describe()[1] and own.get("input.columns") is None:
        own.set("input.columns", "numbers")
    input, written = c_void_p(), c_void_p()
    with contextlib.ExitStack() as stack:
        stack.callback(library.gpuprim_input_close, input)
        stack.callback(library.gpuprim_output_close, written)
        call_interruptibly(
            library.gpuprim_input_open,
            byref(input),
            own.handle,
            (c_char_p * len(paths))(*paths),
            len(paths),
        )
        for path in _listed([output or ()]):
            if written:
                check(library.gpuprim_output_add_file(written, path, own.handle, input))
            else:
                check(
                    library.gpuprim_output_open(byref(written), path, own.handle, input)
                )
        gpu, options = (
            gpu_of(device),
            byref(RunOptions(verify=bool(verify), output=written)),
        )
        found: Statistics | ByPart = (
            _Parts(input).run(own, gpu, options)
            if each
            else ReadyStatistics.of(*PlanHandle(own, gpu, input).run(input, options))
        )
        if written:
            check(library.gpuprim_output_commit(written))
    return found
