"""Where credentials are kept, and in which format. Patterns are matched against the end of a path, in lower case."""

import re
from collections.abc import Callable
from enum import StrEnum
from fnmatch import translate

from parsers.lazy import lazy_regex
from parsers.remembering import remembered


class Format(StrEnum):
    DOTENV = "dotenv"
    SHELL = "shell"
    SETTINGS = "settings"  # a name and a value on each line: INI, TOML, YAML, HCL, properties
    JSON = "json"
    XML = "xml"
    NETRC = "netrc"
    PGPASS = "pgpass"
    GIT = "git"
    TABLE = "table"  # CSV, with the names in its first row
    BARE = "bare"  # the file is the value
    TEXT = "text"  # known by the shape of its values alone


# Files that exist to hold credentials. The first pattern that fits decides.
_STORES = (
    (Format.SHELL, ".envrc shell_snapshots/*"),
    (Format.DOTENV, ".env .env.* .env-* .env_* *.env .dev.vars .flaskenv"),
    (Format.NETRC, ".netrc _netrc"),
    (Format.PGPASS, ".pgpass pgpass.conf"),
    (Format.TEXT, ".git-credentials git/credentials id_rsa id_dsa id_ecdsa id_ed25519 .ssh/id_* *.ppk"),
    (Format.TEXT, "*.publishsettings"),
    (Format.BARE, ".vault-token huggingface/token master.key credentials/*.key"),
    (Format.TABLE, "*accesskeys*.csv *credentials*.csv rootkey*.csv *passwords*.csv"),
    (Format.BARE, ".token .secret .password .*_token .*-token .vault?pass* *api?key.txt *password.txt *secret.txt"),
    (Format.TEXT, "*.key *key.pem *private*.pem *.p8 *.p12 *.pfx *.jks *.keystore"),
    (
        Format.JSON,
        "auth.json .docker/config.json .dockercfg *credentials*.json *secret*.json secrets/*.json *.tfstate "
        "*.tfstate.backup *.tfvars.json *service?account*.json *adminsdk*.json adc.json .azure/*token*.json "
        ".azure/service_principal_entries.json sso/cache/*.json kaggle.json",
    ),
    (
        Format.SETTINGS,
        ".aws/credentials .npmrc etc/npmrc .pypirc gh/hosts.yml github?cli/hosts.yml glab-cli/config.yml "
        ".kube/config *kubeconfig* *.tfvars .terraformrc terraform.rc .my.cnf .s3cfg .boto rclone.conf .databrickscfg "
        "doctl/config.yaml credentials credentials.toml credentials.y*ml secret*.y*ml secret*.toml pypoetry/auth.toml",
    ),
)
# Files that often hold some, among other things.
_SETTINGS = (
    (Format.GIT, ".git/config .gitconfig git/config"),
    (Format.SHELL, ".bashrc .bash_profile .profile .zshrc .zshenv .zprofile *.fish *env*.sh *secret*.sh"),
    (
        Format.JSON,
        "*mcp*.json appsettings*.json *.settings.json settings*.json config*.json .claude.json *_config.json",
    ),
    (Format.XML, "settings.xml nuget.config web.config web.*.config app.config *.exe.config *.pubxml *.pubxml.user"),
    (Format.JSON, "launchsettings.json"),
    (Format.TEXT, "*profile.ps1 *env*.ps1 *secret*.ps1 *env*.bat *env*.cmd *secret*.bat *secret*.cmd"),
    (
        Format.SETTINGS,
        ".aws/config .codex/config.toml .yarnrc.yml pip.conf pip.ini *.properties *.ini *.vars *compose*.y*ml "
        "application*.y*ml database.y*ml config*.y*ml values*.y*ml",
    ),
    (Format.BARE, "secrets/* .secrets/* token token.txt *[_-]token.txt"),
    (Format.TEXT, "*.pem .ssh/*"),
)
_SHARED_STORE = lazy_regex(r"(?:trust|cacerts|debug\.keystore)[^/]*$", re.IGNORECASE)
_TEMPLATE = lazy_regex(
    r"(?:^|[._-])(?:example|sample|template|tmpl|dist|defaults?|pub|d\.ts|pub(?:lic)?[_-]?key)(?:$|[._-])"
)

# Relative to a home folder. `*` stands for any one name, or part of it.
_DOTFILES = """
    .aws/credentials .aws/config .aws/sso/cache/*.json .azure/*.json .kube/config .docker/config.json .npmrc
    .yarnrc.yml .pypirc .netrc _netrc .pgpass .my.cnf .git-credentials .gitconfig .ssh/* .env .env.* .terraformrc
    .terraform.d/credentials.tfrc.json .vault-token .s3cfg .boto .databrickscfg .cargo/credentials* .gem/credentials
    .m2/settings.xml .gradle/gradle.properties .kaggle/kaggle.json .cache/huggingface/token .claude.json
    .claude/.credentials.json .cursor/mcp.json .composer/auth.json .bashrc .bash_profile .profile .zshrc .zshenv
    .zprofile .nuget/NuGet/NuGet.Config .microsoft/usersecrets/*/secrets.json .config/powershell/*profile.ps1
"""
_ON_WINDOWS = """
    Documents/*PowerShell/*rofile.ps1 OneDrive*/Documents/*PowerShell/*rofile.ps1 pip/pip.ini
    AppData/Roaming/Microsoft/UserSecrets/*/secrets.json AppData/Roaming/terraform.rc
    AppData/Roaming/terraform.d/credentials.tfrc.json AppData/Roaming/Composer/auth.json AppData/Roaming/npm/etc/npmrc
    AppData/Local/doctl/config/config.yaml AppData/Local/glab-cli/config.yml
"""
IN_A_HOME = (
    *_DOTFILES.split(),
    *_ON_WINDOWS.split(),
    *(
        f"{folder}/{path}"
        for folder in (".config", "AppData/Roaming", "Library/Application Support")
        for path in (
            "gcloud/application_default_credentials.json",
            "gcloud/legacy_credentials/*/adc.json",
            "fish/config.fish",
            "gh/hosts.yml",
            "GitHub CLI/hosts.yml",
            "glab-cli/config.yml",
            "git/credentials",
            "pip/pip.*",
            "pypoetry/auth.toml",
            "rclone/rclone.conf",
            "doctl/config.yaml",
            "containers/auth.json",
            "postgresql/pgpass.conf",
            "NuGet/NuGet.Config",
            "Claude/claude_desktop_config.json",
            "Code/User/mcp.json",
        )
    ),
)
IN_AN_AGENT_HOME = ("auth.json", ".credentials.json", ".env", "config.toml", "shell_snapshots/*")


def _compiled(table: tuple[tuple[Format, str], ...]) -> list[tuple[Format, int, re.Pattern[str]]]:
    """One pattern for each format and number of names."""
    return [
        (form, depth, lazy_regex("|".join(map(translate, globs))))
        for form, patterns in table
        for depth in (3, 2, 1)
        if (globs := [glob for glob in patterns.split() if glob.count("/") + 1 == depth])
    ]


def _matcher(globs: set[str]) -> Callable[[str], bool]:
    """Most are plain names or endings, which need no expression compiled."""
    names = {glob for glob in globs if _WILD.isdisjoint(glob)}
    by_ending = {glob for glob in globs if glob[0] == "*" and _WILD.isdisjoint(glob[1:])}
    endings = tuple(glob[1:] for glob in by_ending)
    others = lazy_regex("|".join(map(translate, sorted(globs - names - by_ending))) or "(?!)")
    return remembered(16_384, 100)(lambda name: name in names or name.endswith(endings) or bool(others.match(name)))


_WILD = frozenset("*?[")
_STORE_RULES = _compiled(_STORES)
_ALL_RULES = _STORE_RULES + _compiled(_SETTINGS)
_GLOBS = [glob.split("/") for _, patterns in (*_STORES, *_SETTINGS) for glob in patterns.split()]
_is_telling_name = _matcher({glob[0] for glob in _GLOBS if len(glob) == 1})
_is_telling_folder = _matcher({glob[-2] for glob in _GLOBS if len(glob) > 1})


def _first(rules: list[tuple[Format, int, re.Pattern[str]]], path: str) -> Format | None:
    names = path.lower().rsplit("/", 3)
    if not (_is_telling_name(names[-1]) or (len(names) > 1 and _is_telling_folder(names[-2]))):
        return None
    endings = {depth: "/".join(names[-depth:]) for depth in (1, 2, 3)}
    return next((form for form, depth, pattern in rules if pattern.match(endings[depth])), None)


def format_of(path: str) -> Format | None:
    """The format of a file whose canonical path suggests that it may hold credentials."""
    return _first(_ALL_RULES, path)


def is_credential_file(path: str) -> bool:
    """Whether the name alone is reason to think that a file holds real credentials."""
    return _first(_STORE_RULES, path) is not None and not is_template(path)


def is_key_store(path: str) -> bool:
    """Whether a file is named as a container of private keys that cannot be read here."""
    return path.lower().endswith((".p12", ".pfx", ".jks", ".keystore", ".ppk")) and not _SHARED_STORE.search(path)


def is_template(path: str) -> bool:
    """Whether a file is named as one that is meant to be shared, like `.env.example` or a public key."""
    return bool(_TEMPLATE.search(path.rpartition("/")[2].lower()))
