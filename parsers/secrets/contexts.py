"""Places where the syntax says that a credential follows: URLs, headers, command lines, SQL and prose."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace

from parsers.light import light_by_name
from parsers.secrets.engine import Subject, compiled, span_of
from parsers.secrets.found import BEARER_TOKEN, GENERIC_SECRET, PASSWORD, Found
from parsers.secrets.names import Telling, holder
from parsers.secrets.values import Setting, is_credential

_ARGUMENT = r"""(?P<value>"[^"\n]+"|'[^'\n]+'|[^\s"'`;|\\-][^\s"'`;|\\]*)"""
_LATER = r"\b(?:[^\n|]|\\\r?\n)*?[ \t]"  # further along the same command
_AUTHORIZATION = r"""(?i:authorization)\\*["']?\]?[ \t]*[:=,][ \t]*\\*["'`]?"""
_TOKEN = r"(?P<value>[\w+/=.~:|%-]+)"
_USER_AND_PASSWORD = r"""["']?[\w.@${}-]*:(?P<value>[^\s"'`;\\]+)"""
_SAID_TO_BE = "(?i:(?:api|secret|access) (?:key|token)|secret)(?: is:?|:) "
_LOOK_BACK = 400


@light_by_name
class Context:
    trigger: str
    pattern: str  # its group `value` is the candidate
    kind: str = PASSWORD
    setting: Setting = Setting.DATA
    encoded: bool = False  # the value is the base64 of user:password

    def find(self, subject: Subject) -> Iterator[Found]:
        for match in compiled(self.pattern).finditer(subject.data):
            start, end = span_of(match, "value")
            if start < 0:  # the pattern's way of passing over a lookalike, such as a port before a query
                continue
            if subject.text[start] in "\"'":
                start, end = start + 1, end - 1
            value = subject.text[start:end]
            secret = _basic_password(value) if self.encoded else value
            if is_credential(secret, Telling.PASSWORD if self.kind == PASSWORD else Telling.SECRET, self.setting):
                yield Found(value=value, span=(start, end), kind=self.kind)


def _basic_password(encoded: str) -> str:
    try:
        user, _, password = base64.b64decode(encoded + "==").decode().partition(":")
    except ValueError:
        return ""
    return "" if user == "Aladdin" else password or user  # Aladdin is the example of RFC 7617


def _option(program: str, flag: str) -> Context:
    return Context(trigger=program, pattern=rf"\b{program}{_LATER}{flag}{_ARGUMENT}")


CONTEXTS = (
    Context(
        trigger=r"://[^\s/:]*:[^\s/]+@",
        pattern=r"""://[^\s/:"'<>]*:(?:\d{2,5}[?#]\w+=|(?P<value>[^\s/"'`\\,]+(?:,[^\s/"'`\\,@:.]+)?)@[\w\[$-])""",
    ),
    Context(
        trigger=r"://[\w-]{20,}@",
        pattern=r"https?://(?P<value>[\w-]{20,})(?::x-oauth-basic|:)?@[\w.-]+/[^\s\d]",  # a Sentry DSN ends in digits
        kind=BEARER_TOKEN,
        setting=Setting.BARE,
    ),
    Context(trigger="(?i:basic) ", pattern=rf"{_AUTHORIZATION}(?i:basic) +{_TOKEN}", encoded=True),
    Context(
        trigger="(?i:authorization)|Bearer ",
        pattern=rf"(?:{_AUTHORIZATION}(?i:bearer|token|bot|api-?key|key|ssws|oauth)|\bBearer) +{_TOKEN}",
        kind=BEARER_TOKEN,
        setting=Setting.LITERAL,
    ),
    Context(
        trigger="curl",
        pattern=rf"""\bcurl{_LATER}(?:-[a-zA-Z]*u|--user|--proxy-user)[ =]?{_USER_AND_PASSWORD}""",
    ),
    Context(
        trigger="curl",
        pattern=rf"""\bcurl{_LATER}(?:-[a-zA-Z]*u|--user)[ =]?["']?(?P<value>[\w+/=.-]{{16,}}):[Xx]?(?:["'\s]|$)""",
        kind=GENERIC_SECRET,
        setting=Setting.LITERAL,
    ),
    Context(trigger="-pass", pattern=rf"--(?:[a-z]+-)?pass(?:word|phrase)?={_ARGUMENT}"),
    Context(trigger="-pass", pattern=rf"-pass(?:in|out)? pass:{_ARGUMENT}"),
    _option("(?:mysql|mysqldump|mysqladmin|mariadb)", "-p"),
    _option("(?:docker|podman|az|oc|helm registry) login", "(?:-p|--password) +"),
    _option("(?:mongo|mongosh|mongodump|mongorestore)", "(?:-p|--password) +"),
    _option("redis-cli", "(?:-a|--pass) +"),
    _option("sqlcmd", "-P +"),
    Context(trigger=r"@(?:tcp|unix)\(", pattern=r"""\w:(?P<value>[^\s:"'`]+)@(?:tcp|unix)\("""),  # Go's MySQL driver
    Context(
        trigger="-password-stdin|sudo -S",
        pattern=rf"\b(?:echo(?: -n)?|printf '?%s'?) +{_ARGUMENT} *\| *(?:sudo -S|[^\n|;&]*--password-stdin)",
    ),
    Context(
        trigger=r"auth=\(|Auth\(",
        pattern=r"""(?:\bauth=|(?:Basic|Digest)Auth)\([^,()\n]+, *(?P<value>"[^"\n]+"|'[^'\n]+')\)""",
        setting=Setting.LITERAL,
    ),
    Context(
        trigger=r"""(?:key|token|secret|password)["'],""",  # in a list of arguments, as MCP settings have
        pattern=r"""["']--(?:[a-z]+-)*(?:api-?key|token|secret|password)["'],\s*(?P<value>"[^"\s]+"|'[^'\s]+')""",
        kind=GENERIC_SECRET,
        setting=Setting.LITERAL,
    ),
    Context(trigger=" -Password ", pattern=rf" -Password +{_ARGUMENT}", setting=Setting.BARE),
    Context(
        trigger=" -(?:ApiKey|Token) ",
        pattern=rf" -(?:ApiKey|Token) +{_ARGUMENT}",
        kind=GENERIC_SECRET,
        setting=Setting.BARE,
    ),
    Context(trigger="requirepass ", pattern=rf"(?m)(?:^|--|\d:)requirepass +{_ARGUMENT}", setting=Setting.BARE),
    Context(
        trigger="[?&]sv=20",  # an Azure shared access signature
        pattern=r"[?&]sv=20[^\s]*&sig=(?P<value>[\w%+/=]{40,})",
        kind=GENERIC_SECRET,
        setting=Setting.LITERAL,
    ),
    Context(trigger="sshpass", pattern=rf"\bsshpass +-p *{_ARGUMENT}"),
    Context(
        trigger="(?i:convertto-securestring)",
        pattern=r"""(?i:convertto-securestring(?: +-(?:string|asplaintext|force))*) +(?P<value>"[^"\n]+"|'[^'\n]+')""",
    ),
    Context(
        trigger="(?i:identified by|password) '",
        pattern=r"(?:(?i:identified by|(?:with|login|encrypted) password)|PASSWORD) (?P<value>'[^'\s]+')",
    ),
    Context(trigger=r"login\s+\S+\s+password", pattern=r"\bmachine\s+\S+\s+login\s+\S+\s+password\s+(?P<value>\S+)"),
    Context(trigger=r":[56]432:", pattern=r"[\w*]:[56]432:[\w*-]+:[\w.*-]+:(?P<value>\S+)"),
    Context(
        trigger="(?i:password) is",
        pattern=r"""(?i:password) is:? ["'`]?(?P<value>[^\s"'`]*[^\s"'`.,;)])""",
        setting=Setting.BARE,
    ),
    Context(
        trigger=_SAID_TO_BE,
        pattern=rf"""{_SAID_TO_BE}["'`]?(?P<value>[\w+/=.~-]{{19,}}[\w+/=])""",
        kind=GENERIC_SECRET,
        setting=Setting.BARE,
    ),
)

_URL_BEFORE = r"""(?:jdbc:)?[a-zA-Z][a-zA-Z0-9+]*://[^\s"'<>,\\]*$"""
_CONNECTION_STRING_BEFORE = r"""(?:(?:Data |User |Initial )?[A-Z][A-Za-z]*=[^;="'\n]*; ?)+[A-Za-z]+=$"""
_SERVER = re.compile(r"(?:Server|Host|Data Source)=(?:tcp:)?([\w.-]+)")
_HOST = re.compile(r"""://(?:[^\s/"']*@)?([\w.-]+|\[[\da-f:]+\])""")


def placed(subject: Subject, found: Found) -> Found:
    """`found` with its name and host. Inside a URL or a connection string, the name is that of the whole."""
    start, end = found.span
    offset = max(start - _LOOK_BACK, 0)
    before = subject.data[offset:start]
    if whole := compiled(_URL_BEFORE).search(before):
        host = _HOST.search(subject.text, offset + whole.start(), end + _LOOK_BACK)
    elif whole := compiled(_CONNECTION_STRING_BEFORE).search(before):
        host = _SERVER.search(subject.text, offset + whole.start(), start)
    else:
        return found if found.name else replace(found, name=holder(subject, start))
    name = holder(subject, offset + whole.start()) or found.name or holder(subject, start)
    return replace(found, name=name, host=host[1] if host else None)
