"""What the parsers of every language raise."""


class ParseError(Exception):
    """Text that its language rejects. `incomplete` means that more input could have made it valid."""

    def __init__(self, message: str, offset: int = 0, *, incomplete: bool = False) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
        self.incomplete = incomplete


class LimitError(ParseError):
    """Text past a limit of size or nesting. It may well be valid, and may have run."""
