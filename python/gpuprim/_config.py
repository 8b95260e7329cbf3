"""A config of the C library, from a file, a text or a dict."""

import functools
import numbers
import os
import weakref
from collections.abc import Iterable, Mapping
from ctypes import byref, c_void_p
from typing import Any

from ._library import ConfigInfo, OptionInfo, check, library

ConfigLike = str | os.PathLike[str] | Mapping[str, Mapping[str, Any]]


def as_text(value: Any) -> bytes:
    if not isinstance(value, (str, int, float, tuple)):
        value = value.tolist() if hasattr(value, "tolist") else value
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
    is_list = isinstance(value, (tuple, list, range))
    text = ", ".join(map(str, value)) if is_list else str(value)
    if "\0" in text:
        raise ValueError("embedded null character")
    return os.fsencode(text)


@functools.cache
def _keys() -> set[str]:
    options = [OptionInfo() for _ in range(library.gpuprim_option_count())]
    for index, option in enumerate(options):
        check(library.gpuprim_option_get(index, byref(option)))
    return {f"{each.section.decode()}.{each.key.decode()}" for each in options}


def unknown_keyword(name: str) -> TypeError:
    return TypeError(f"'{name}' is no key of this config, nor a name that it uses")


class Config:
    def __init__(self, source: ConfigLike | None = None):
        self.handle = c_void_p()
        # Keywords that were taken for names of [define]. Only a plan can tell whether they are.
        self.guessed: list[str] = []
        if source is None or isinstance(source, Mapping):
            check(library.gpuprim_config_create(byref(self.handle)))
        elif not isinstance(source, (str, os.PathLike)):
            raise TypeError(
                "a config is a path, the text of an INI file, or a dict of sections"
            )
        elif isinstance(source, str) and (
            "\n" in source or source.strip()[:1] + source.strip()[-1:] == "[]"
        ):
            check(library.gpuprim_config_parse(byref(self.handle), as_text(source)))
        else:
            check(library.gpuprim_config_read(byref(self.handle), as_text(source)))
        weakref.finalize(self, library.gpuprim_config_destroy, self.handle)
        for name, keys in source.items() if isinstance(source, Mapping) else ():
            self._add_section(name, keys)

    def _add_section(self, name: str, keys: object) -> None:
        if not isinstance(keys, Mapping):
            raise TypeError(f"a section is a dict of keys, but '{name}' is {keys!r}")
        self.set(name, None)
        for key, value in keys.items():
            self.set(f"{name}.{key}", value)

    def set(self, name: str, value: object) -> None:
        """None removes the key."""
        text = None if value is None else as_text(value)
        check(library.gpuprim_config_set(self.handle, as_text(name), text))

    def set_all(self, settings: Iterable[tuple[str, object]]) -> "Config":
        for name, value in settings:
            if value is not None:
                self.set(name, value)
        return self

    def get(self, name: str) -> str | None:
        text = library.gpuprim_config_get(self.handle, as_text(name))
        return None if text is None else os.fsdecode(text)

    def info(self) -> ConfigInfo:
        info = ConfigInfo()
        check(library.gpuprim_config_get_info(self.handle, byref(info)))
        return info

    def describe(self) -> tuple[str, tuple[str, ...]]:
        """Its primitive, and the names of the arrays that it reads."""
        info = self.info()
        return (info.primitive or b"").decode(), tuple(
            dict.fromkeys(info.inputs.decode().split())
        )

    def full_name(self, name: str) -> str | None:
        """With its section, if it is a name of [define] or a key that this config can have."""
        if "." in name:
            return name
        if self.get(f"define.{name}") is not None:
            return f"define.{name}"
        names = (
            f"{section}.{name}"
            for section in (self.describe()[0], "input", "kernel", "plot")
        )
        return next((each for each in names if each in _keys()), None)

    def apply(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """Gives those that name an input, and are no numbers."""
        unknown = {}
        for name, value in keywords.items():
            if isinstance(value, Mapping):
                self._add_section(name, value)
            elif full_name := self.full_name(name):
                self.set(full_name, value)
            else:
                unknown[name] = value
        inputs = self.describe()[1]
        for name, value in [*unknown.items()]:
            if isinstance(value, numbers.Real):
                self.set(f"define.{name}", unknown.pop(name))
                self.guessed.append(name)
            elif name not in inputs:
                raise unknown_keyword(name)
        return unknown
