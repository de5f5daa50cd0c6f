"""Tells a full disk from other failures. It is the examiner's trouble, and must never pass for damaged evidence."""

import errno


def is_full(error: BaseException) -> bool:
    """No space, no quota left, or a file as large as it may get."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
