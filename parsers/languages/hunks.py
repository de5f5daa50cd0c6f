"""What a hunk of a unified diff and one of Codex's patches have in common."""

from parsers.light import light_by_name


@light_by_name
class MarkedLines:
    lines: tuple[str, ...]  # each begins with a space, `-` or `+`

    @property
    def old_lines(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new_lines(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]
