"""Where a URL or a `user@host` leads."""

import re

from forensics.world.values import HOLE, is_known
from parsers.light import light_by_name

_SCHEME = re.compile(r"[A-Za-z][\w+.-]*(?=://)")
_PORT = re.compile(r":[^:\]]*$")


@light_by_name
class Address:
    """Each part is a value."""

    scheme: str
    user: str  # with the password
    authority: str  # the host and port
    path: str
    query: str

    @property
    def host(self) -> str:
        return _PORT.sub("", self.authority)

    @property
    def place(self) -> str:
        """As a responder is told it: with no credentials and no query."""
        return self.authority + self.path.rstrip("/")

    @property
    def encrypted(self) -> bool:
        """An address that a variable holds gets the benefit of the doubt."""
        return self.scheme in ("https", "ftps", "sftp", "scp", "smtps") or not (self.scheme or self._start_is_known)

    @property
    def disclosed(self) -> str:
        """What the other end learns from it. A variable that holds the address itself is being used, and not sent."""
        name = self.authority if self._start_is_known or self.host.count(".") > 1 else ""
        return " ".join(filter(None, (self.user, name, self.path + self.query)))

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2] if self.path or is_known(self.authority) else self.authority

    @property
    def _start_is_known(self) -> bool:
        return not HOLE.match(self.authority)


def parse_address(url: str) -> Address:
    scheme = match[0] if (match := _SCHEME.match(url)) else ""
    rest, _, query = url.removeprefix(f"{scheme}://").partition("#")[0].partition("?")
    front, slash, path = rest.partition("/")
    user, _, authority = front.rpartition("@")
    return Address(
        scheme=scheme.lower(), user=user, authority=authority, path=slash + path, query=query and f"?{query}"
    )
