"""`config` and `remote`, which show and change a repository's settings."""

import re

from forensics.replay.programs.git.command import Git
from forensics.replay.programs.git.remotes import download
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.world.values import unknown
from parsers import paths

_LISTED_REMOTE = re.compile(r"^(\S+)\t(\S+) \((?:fetch|push)\)", re.M)


def remote(git: Git) -> Status:
    options = git.options("t m")
    verb, name, value, *_ = *options.operands, "", "", ""
    urls = {key[7:-4]: url for key, url in git.settings().items() if re.fullmatch(r"remote\..+\.url", key)}
    if verb in ("add", "set-url", "rename", "remove", "rm"):
        if not git.succeeds():
            return FAILURE
        key = f"remote.{name}.{'pushurl' if options.has('push') else 'url'}"
        changes = {key: value if verb in ("add", "set-url") else None}
        if verb == "rename":
            changes[f"remote.{value}.url"] = urls.get(name)
        git.update(config={**git.state.config, **changes})
        if verb not in ("add", "set-url"):
            git.record(verb, name)
        return SUCCESS
    if verb == "get-url" and name in urls:
        git.process.print(urls[name] + "\n")
    elif not verb and options.has("v", "verbose"):
        shown = {f"remote.{each}.url": url for each, url in _LISTED_REMOTE.findall(git.process.output)}
        git.update(config={**git.state.config, **shown})
        lines = (f"{each}\t{url} ({way})\n" for each, url in sorted(urls.items()) for way in ("fetch", "push"))
        git.process.print("".join(lines) or unknown("the remotes"))
    else:
        git.chatter()
        if verb in ("update", "prune", "show") and not options.has("n") and (name or verb == "update"):
            download(git, name or None, went=git.expected().ok)
    return git.expected()


def config(git: Git) -> Status:
    options = git.options("f file type t default blob")
    operands = options.operands[options.operands[:1] in (["get"], ["set"], ["unset"], ["list"]) :]
    key, settings = setting_name(operands[0]) if operands else "", git.settings()
    unsets = options.has("unset", "unset-all") or options.operands[:1] == ["unset"]
    if key and (unsets or (len(operands) > 1 and not options.has("get", "get-all", "get-regexp"))):
        if not options.has("f", "file"):
            git.update(config={**git.state.config, key: None if unsets else operands[1]})
        if options.has("global") and (home := git.run.scene.home):
            file = paths.join(home, ".gitconfig")
            old = "" if git.world.node(file).absent else git.files.content(file)
            section, _, last = key.rpartition(".")
            header = '{} "{}"'.format(*section.split(".", 1)) if "." in section else section
            new = unknown("the edited settings", old) if unsets else f"{old}[{header}]\n\t{last} = {operands[1]}\n"
            git.files.write(file, new, edit=True)
        return git.expected()
    if key in settings:
        git.process.print(settings[key] + "\n")
    else:
        git.chatter(*(settings.values() if not key or options.has("get-regexp") else ()))
    return UNDECIDED if key and key not in settings else git.expected()


def setting_name(word: str) -> str:
    """The first and last parts are in lower case, as git compares them."""
    section, *middle = word.split(".")
    return ".".join([section.lower(), *middle[:-1], *(each.lower() for each in middle[-1:])])
