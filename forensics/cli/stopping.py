"""Ctrl-C, being terminated and losing the terminal unwind the stack once, so that every clean-up runs to its end."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_CAUSES = {"SIGINT": "interrupted", "SIGTERM": "terminated", "SIGHUP": "hung up", "SIGBREAK": "interrupted"}
_RETRY_SECONDS = 0.05


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(_CAUSES[signal.Signals(number).name])
        self.number = number


@contextmanager
def stoppable() -> Iterator[None]:
    """The first signal raises `Stopped`. Later ones are ignored for good, since the process is ending."""
    usual = (signal.SIG_DFL, signal.default_int_handler)  # what `nohup` or a caller has arranged is left alone
    handlers = {each: signal.getsignal(each) for each in signal.Signals if each.name in _CAUSES}
    handlers = {each: handler for each, handler in handlers.items() if handler in usual}
    report_unraisable = sys.unraisablehook
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        if not received:
            received.append(number)
            raise Stopped(number)

    def try_again(unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised inside a finalizer."""
        if isinstance(unraisable.exc_value, Stopped):
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [received.pop()]).start()
        elif not received:
            report_unraisable(unraisable)

    sys.unraisablehook = try_again
    for each in handlers:
        signal.signal(each, stop)
    try:
        yield
    except Exception:
        if received:  # a library turned it into an error of its own, or the clean-up met the lost terminal
            raise Stopped(received[0]) from None
        raise
    finally:
        sys.unraisablehook = report_unraisable
        for each, handler in handlers.items():
            signal.signal(each, signal.SIG_IGN if received else handler)
