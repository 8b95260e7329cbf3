"""Lets Ctrl-C stop a long call into the library."""

import signal
import threading
from collections.abc import Callable
from typing import Any

from ._library import IsWanted, check, library

# A call on fewer elements than this ends soon enough by itself.
LONG_ON_CPU = 1 << 22

_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGALRM


def call_interruptibly(function: Callable[..., int], *arguments: Any) -> None:
    """Checks the status. Python runs signal handlers when the library calls back, but an exception
    cannot pass through C, so it is kept until the call has ended."""
    if threading.current_thread() is not threading.main_thread():
        return check(function(*arguments))
    handlers: dict[int, Any] = {number: signal.getsignal(number) for number in _SIGNALS}
    handlers = {number: each for number, each in handlers.items() if callable(each)}
    raised: list[BaseException] = []

    def handle(number: int, frame: object) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            raised.append(error)

    is_wanted = IsWanted(lambda _: len(raised))
    try:
        for number in handlers:
            signal.signal(number, handle)
        library.gpuprim_interrupt_when(is_wanted, None)
        status = function(*arguments)
    finally:
        library.gpuprim_interrupt_when(None, None)
        for number, handler in handlers.items():
            if signal.getsignal(number) is handle:
                signal.signal(number, handler)
    if raised:
        raise raised.pop(0)
    check(status)
