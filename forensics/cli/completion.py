"""`forensics completion`: a shell's completion script, made from the parser."""

import argparse
from collections.abc import Iterator

from forensics.cli.arguments import local_path, path_text

_EXAMPLES = """\
examples:
  eval "$(forensics completion bash)"    in ~/.bashrc
  eval "$(forensics completion zsh)"     in ~/.zshrc, after compinit
  forensics completion fish | source     in ~/.config/fish/config.fish"""


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "completion",
        help="print a completion script for bash, zsh or fish",
        description="Print a script that completes commands, options and paths in a shell.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="the shell that will read the script")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    import shtab

    for action in _actions(arguments.parser):
        if action.type in (local_path, path_text):
            action.complete = shtab.FILE  # type: ignore[attr-defined]
    print(shtab.complete(arguments.parser, arguments.shell))
    return 0


def _actions(parser: argparse.ArgumentParser) -> Iterator[argparse.Action]:
    for action in parser._actions:
        yield action
        if isinstance(action, argparse._SubParsersAction):
            for subparser in action.choices.values():
                yield from _actions(subparser)
