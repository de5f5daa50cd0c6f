"""The options that `set` and a shell's own command line share."""

from collections.abc import Sequence

_LETTERS = {"e": "errexit", "u": "nounset", "f": "noglob", "a": "allexport", "n": "noexec", "C": "noclobber"}


def set_options(options: set[str], args: Sequence[str]) -> list[str]:
    """Turns options on and off, and returns the words after them. A letter with no name is kept as it is."""
    rest = list(args)
    while rest and rest[0][:1] in ("-", "+"):
        word = rest.pop(0)
        if word in ("-", "--"):
            break
        if word.startswith("--"):
            del rest[: word in ("--rcfile", "--init-file")]
            options.add(word)
            continue
        for letter in word[1:]:
            name = rest.pop(0) if letter in "oO" and rest else _LETTERS.get(letter, letter)
            if name.lower().replace("_", "") == "extendedglob":
                name = "extendedglob"
            (options.add if word[0] == "-" else options.discard)(name)
    return rest
