"""The one error that a user can put right."""


class ForensicsError(Exception):
    """A wrong call, or no usable evidence. The message is one line that names the cause and the next step."""
