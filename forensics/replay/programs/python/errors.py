"""How a replayed script leaves a block early, and which handler takes which exception."""

import builtins

from forensics.replay.programs.python.values import Named, Thing, Value

_PARENTS = {
    "JSONDecodeError": "ValueError",
    "CalledProcessError": "SubprocessError",
    "TimeoutExpired": "SubprocessError",
    "HTTPError": "URLError",
    "URLError": "OSError",
    "IOError": "OSError",
    "gaierror": "OSError",
}
_EXCEPTIONS = {
    name: [parent.__name__ for parent in kind.__mro__]
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
}


class Jump(Exception):
    def __init__(self, value: Value = None) -> None:
        self.value = value


class Break(Jump):
    pass


class Continue(Jump):
    pass


class Return(Jump):
    pass


class Raised(Jump):
    """Its value is the exception."""

    shown = False  # the real output has its traceback

    @property
    def name(self) -> str:
        return lineage(self.value)[0]


def exception(name: str, message: str = "", code: Value = None) -> Thing:
    return Thing("exception", {"code": code} if name == "SystemExit" else {}, message, (Named(name),))


def is_exception_name(name: str) -> bool:
    return name in _EXCEPTIONS or name in _PARENTS


def lineage(value: Value) -> list[str]:
    """The name of an exception's class, and then those of its ancestors."""
    names = []
    while isinstance(value, Thing) and value.bases:
        names += [value.state] * (value.kind == "class")
        value = value.bases[0]
    name = value.name.rstrip("()").rpartition(".")[2] if isinstance(value, Named) else "Exception"
    while name in _PARENTS:
        names.append(name)
        name = _PARENTS[name]
    return [*names, *_EXCEPTIONS.get(name, [name, "Exception", "BaseException"])]


def catches(handled: Value, error: Value) -> bool:
    if isinstance(handled, tuple):
        return any(catches(each, error) for each in handled[:20] if not isinstance(each, tuple))
    if handled is None:
        return True
    name = lineage(handled)[0]
    return {"IOError": "OSError", "RequestException": "OSError"}.get(name, name) in lineage(error)
