"""Commands that ask a vault or a platform for one credential, and get it back bare: with no name and no known shape."""

import re

from parsers.lazy import lazy_regex
from parsers.records import Text
from parsers.secrets.found import Found
from parsers.secrets.names import Telling, telling
from parsers.secrets.shapes import judge

_WORDS = r"(?: +[^\s;&|<>`$()]+)*"
# Whatever these print is a credential. Each comes with the name that it goes by, unless the command has a better one.
_VAULTS = {
    "password": rf"security find-(?:generic|internet)-password{_WORDS} -w|secret-tool lookup|keyring get"
    r"|bw get password|(?:go)?pass show|aws ecr get-login-password",
    "access_token": r"gh auth token|heroku auth:token|gcloud auth (?:application-default )?print-\w+-token",
}
# These print settings of any sort, so the name that was asked for decides.
_GETTERS = (
    r"printenv|op read|vault (?:kv get|read)|kubectl(?: +-\S+(?: +[\w-]+)?)* +get secrets?|heroku config:get"
    r"|aws (?:configure get|ssm get-parameter|secretsmanager get-secret-value)|gcloud secrets versions access"
    r"|az keyvault secret show|doppler secrets get|terraform output|(?:npm|pnpm|yarn|pip|pulumi) config get"
    r"|git config|(?:docker(?: compose)?|kubectl) exec\b[^;&|]* printenv"
)
_KEEPING_FILTER = r"base64 (?:-d|-D|--decode)|jq -r \S+|tr -d \S+"
_LOOKUP = lazy_regex(
    rf"(?:cd \S+ *(?:&&|;) *)?(?P<asking>(?:{'|'.join((*_VAULTS.values(), _GETTERS))})\b{_WORDS}(?: +2>\S+)?"
    rf"(?: *\| *(?:{_KEEPING_FILTER}))*)(?: *(?:;|&&) *echo| *\|\| *true)?"
)
_NAME = lazy_regex(r"[A-Za-z_][\w.-]*")
_OF_THE_COMMAND = lazy_regex(r"secrets?|get-secret-value|SecretString|secret-id|(?:find|get|print)-.*|secret-tool|pass")
_LONGEST_COMMAND = 500


def looked_up(command: str, output: Text) -> Found | None:
    """The credential that is the whole output of a command that succeeded, if the command asked for one."""
    if len(command) > _LONGEST_COMMAND or not (match := _LOOKUP.fullmatch(command.strip())):
        return None
    if len(words := output.read().split(maxsplit=1)) != 1 or words[0][0] in "{[":
        return None
    asking = match["asking"]
    asked = (name for name in reversed(_NAME.findall(asking)) if not _OF_THE_COMMAND.fullmatch(name))
    names = [name for name in asked if telling(name) not in (None, Telling.BARE_KEY)]
    names += (name for name, pattern in _VAULTS.items() if re.match(pattern, asking))
    return judge(names[0], words[0].strip('"')) if names else None
