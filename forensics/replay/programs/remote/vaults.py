"""Programs that hand out a stored credential, which the rest of a script may then send anywhere."""

import re
from collections.abc import Mapping

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.status import LIKELY_SUCCESS, UNDECIDED, Status
from forensics.world.values import Origin, OriginKind, is_known, unknown
from parsers.secrets.names import Telling, telling

# By program: the subcommands that print one secret, and the subcommands that print a setting of any sort.
_SECRETS = {
    "security": r"find-(?:generic|internet)-password(?: \S+)* -\w*w",
    "secret-tool": "lookup",
    "keyring": "get",
    "bw": "get password",
    "pass": "show",
    "gopass": "show",
}
_SETTINGS = {"op": "read", "vault": "(?:kv get|read)", "doppler": "secrets get"}
# Subcommands of the tools in the tables, whose answer is a secret.
_SERVED = re.compile(
    r"aws (?:secretsmanager get-secret-value|ecr get-login-password|sts (?:assume-role|get-session-token))"
    r"|gcloud secrets versions access|az keyvault secret show|kubectl get secrets?\b"
)
_SERVED_SETTING = re.compile(r"heroku config:get|aws ssm get-parameter|terraform output|pulumi config get")
_AWS_SECRETS = ("aws_secret_access_key", "aws_session_token")
_OF_THE_COMMAND = re.compile(r"secrets?|secretsmanager|(?:find|get)-.*|Secret(?:String|Binary)")
_NAME = re.compile(r"[A-Za-z_][\w.-]*")


def handed_out(name: str, *, sure: bool = True) -> str:
    """A credential that is kept where the evidence does not reach, as a value."""
    return unknown(name, origins=[Origin(OriginKind.VAULT, name, sure)])


def _asked_for(process: Process) -> str | None:
    names = [name for word in process.args if not word.startswith("-") for name in _NAME.findall(word)]
    asked = (name for name in reversed(names) if not _OF_THE_COMMAND.fullmatch(name))
    return next((name for name in asked if telling(name) not in (None, Telling.BARE_KEY)), None)


def served(process: Process, phrase: str, rest: list[str]) -> str | None:
    """The answer of a cloud or a cluster, if it was asked for a secret."""
    asking, name = " ".join([process.name, phrase, *rest]), _asked_for(process)
    lists_only = process.name == "kubectl" and not re.search(r"yaml|json|template", " ".join(process.args))
    if _SERVED.match(asking) and not lists_only:
        # An option may have chosen a part of it that is no secret.
        return handed_out(name or f"secret from {process.name}", sure=False)
    if name and _SERVED_SETTING.match(asking):
        return handed_out(name, sure=process.name != "aws" or "--with-decryption" in process.args)
    return None


def vault(process: Process) -> Status:
    asking, name = " ".join(process.args), _asked_for(process)
    saves = re.search(r" (?:-o|--out-file)\b", asking)
    if re.match(rf"{_SECRETS.get(process.name, '(?!)')}(?: |$)", asking):
        process.print(handed_out(name or "password") + "\n")
    elif re.match(rf"{_SETTINGS.get(process.name, '(?!)')} ", asking) and not saves:
        process.print(handed_out(name or f"secret from {process.name}", sure=bool(name)) + "\n")
    else:
        return process.opaque()
    return UNDECIDED


def in_home(process: Process, name: str) -> str | None:
    """The text of a program's own file, which it does without if there is none."""
    path = f"{process.run.scene.home}/{name}"
    return process.files.read(path) if process.run.scene.home and process.files.node(path).exists else None


def from_own_store(process: Process, words: list[str]) -> Status | None:
    """For the subcommands of a tool in the tables that print what it logs in with."""
    options = parse_options(process.args, "profile hostname h user u")
    match process.name, words:
        case "gh", ["auth", "token"]:
            stored = in_home(process, ".config/gh/hosts.yml") or ""
            tokens = set(re.findall(r"^\s+oauth_token: *(\S+)", stored, re.M))
            value = tokens.pop() if len(tokens) == 1 else handed_out("GH_TOKEN")
            value = process.context.env.get("GH_TOKEN") or value
        case "aws", ["configure", "get", key] if key.rpartition(".")[2] in _AWS_SECRETS:
            *section, key = key.split(".")
            value = _aws_setting(process, "".join(section[-1:]) or options.value("profile"), key)
        case "aws", ["configure", "export-credentials"]:
            secret = _aws_setting(process, options.value("profile"), _AWS_SECRETS[0])
            value = unknown("the login of aws", secret, intact=True)
        case "kubectl", ["config", "view"] if options.has("raw", "flatten"):
            whole = not options.has("minify") and not any("jsonpath" in word for word in process.args)
            stored = in_home(process, ".kube/config") or handed_out("kubeconfig credential")
            value = unknown("the settings of kubectl", stored, intact=whole)
        case _:
            return None
    process.print(value + "\n")
    return LIKELY_SUCCESS


def _aws_setting(process: Process, profile: str | None, key: str) -> str:
    profile = profile or process.context.env.get("AWS_PROFILE") or "default"
    for section in re.split(r"^\[", in_home(process, ".aws/credentials") or "", flags=re.M):
        if section.startswith(f"{profile}]") and (setting := re.search(rf"^{key} *= *(\S+)", section, re.M | re.I)):
            return setting[1]
    return handed_out(key)


def git_credential(process: Process) -> Status:
    """`git credential fill`, and `get` of a helper, print the password for the host that standard input names."""
    asked = process.read_stdin()
    if not {"fill", "get"} & set(process.args):
        return process.prints_only()
    named = re.search(r"^(host|url)=(\S+)", asked, re.M)
    host = parse_address(named[2]).host if named else None
    stored = "\n".join(in_home(process, name) or "" for name in (".git-credentials", ".config/git/credentials"))
    logins = re.findall(r"://[^:/\s]*:(\S+)@([^/:\s]+)", stored if is_known(stored) else "")
    password = next((password for password, each in logins if each == host), None) or handed_out("git password")
    process.print(f"{unknown('the host and the user')}\npassword={password}\n")
    return LIKELY_SUCCESS


PROGRAMS: Mapping[str, Program] = dict.fromkeys([*_SECRETS, *_SETTINGS], vault)
