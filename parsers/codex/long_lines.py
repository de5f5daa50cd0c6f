"""Getting through a rollout that is mostly inline images, in about the time that it takes to hash it."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator

LONG_LINE_BYTES = 256 << 10
_IMAGE = re.compile(rb'"image(?:_url": ?|Url": ?|s": ?\[)"data:image/[\w.+-]{1,40};base64,')
_TAIL_BYTES = 64  # enough to tell one image from another
_CHUNKS_AHEAD = 8


def without_images(line: bytes) -> bytes:
    """A record with only the end of each image's data. Data with an escape or with signs of a crash stays."""
    kept, done, position = [], 0, 0
    while (image := _IMAGE.search(line, position)) and (position := line.find(b'"', image.end())) >= 0:
        start, end = image.end(), position - _TAIL_BYTES
        if start < end and line.find(b"\\", start, position) < 0 and line.find(b"\0", start, position) < 0:
            kept.append(line[done:start])
            done = end
    return b"".join([*kept, line[done:]]) if kept else line


def hashed_aside(chunks: Iterable[bytes], update: Callable[[bytes], None]) -> Iterator[bytes]:
    """The chunks, each of which is also given to `update` on a second thread. Hashing needs no interpreter lock."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as thread:
        for chunk in chunks:
            pending.append(thread.submit(update, chunk))
            if len(pending) > _CHUNKS_AHEAD:
                pending.popleft().result()
            yield chunk
