"""The jumps of JavaScript, as Python exceptions."""

from parsers.languages.javascript.values import UNDEFINED, ErrorObject, Unknown, Value


class Signal(Exception):
    """A jump out of the present statement."""

    def __init__(self, value: Value = UNDEFINED) -> None:
        self.value = value


class Throw(Signal):
    """A JavaScript exception. A host's function may raise it."""


class Exit(Signal):
    """The end of the whole script, which no `catch` or `finally` sees. A host's function may raise it."""


class Return(Signal):
    pass


class Break(Signal):
    pass


class Continue(Signal):
    pass


def error(name: str, message: Value = None) -> Throw:
    return Throw(ErrorObject(name=name, message=Unknown(kind="string") if message is None else message))
