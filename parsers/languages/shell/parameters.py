"""Parameter expansions: `$name` and `${...}`."""

import re

from parsers.languages.shell.nodes import Literal, Parameter, Word
from parsers.languages.shell.scanner import NAME
from parsers.languages.shell.words import SUBSCRIPT, Context, WordParser, merged

_SHORT = re.compile(rf"\$(?P<prefix>)(?P<name>{NAME}|[0-9@*#?$!-])")
_ZSH_SHORT = re.compile(rf"\$(?P<prefix>[#=~^+](?=[A-Za-z_])|)(?P<name>{NAME}|[0-9]+|[@*#?$!-])")
_NAME = re.compile(rf"{NAME}|[0-9]+|[@*#?$!-]")
_PREFIX = re.compile(r"[#!](?=[A-Za-z0-9_@*]|[#?$!-]\})")
_ZSH_PREFIX = re.compile(r"""[=~^+]*+(?:\#(?=[A-Za-z0-9_@*$"]|[#?!-]\}))?""")
# Atomic, and not possessive: Python's `re` can raise SystemError for a group within a possessive repeat.
_ZSH_FLAGS = re.compile(r"\(((?>(?:[sj]([^\w()]).{0,40}?\2|[^()\n]|\([^()\n]*+\)){0,999}))\)")
_ZSH_SHORT_SUBSCRIPT = re.compile(r"""\[(?:[^][\s"'`;&|<>]|\[[^][\s"'`;&|<>]*+\])++\]""")
_ZSH_SHORT_MODIFIER = re.compile(r""":([aAcehlPqQrtu]|g?s([/|,])[^\s"]{0,200}?\2[^\s"]{0,200}?(?:\2|(?=[\s"]|\Z)))""")
_ZSH_MODIFIER = re.compile(r":([ht][0-9]*|[aAcelPqQru]|g?s([^\w}])[^}]{0,200}?\2[^}]{0,200}?(?:\2|(?=\})))(?=[:}])")
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|[:@]")
_ZSH_OPERATOR = re.compile(r"::=|:?[-=+?]|:[#|*/]|:\^\^?|##?|%%?|/[/#%]?|:")
_NAME_LISTING = re.compile(r"[@*](?=\})")

_OPERAND = Context("}")
_ZSH_OPERAND = Context("}", "{}")
_QUOTED_OPERAND = Context("}", quotes='"', escapable='$`"\\}')
_SEARCHED = Context("/}")
_OFFSET = Context(":}", "()")


class ParameterParser(WordParser):
    def parameter(self, quoted: bool) -> Parameter | None:
        start = self.position
        if self.take("${"):
            with self.nested():
                return self._braced(start, quoted)
        if not (short := self.match(_ZSH_SHORT if self.zsh else _SHORT)):
            return None
        index = None
        if self.zsh and (subscript := self.match(_ZSH_SHORT_SUBSCRIPT)):
            with self.nested():
                index = self.excerpt(subscript.start() + 1, subscript.end() - 1).text(SUBSCRIPT)
        modifiers = self._modifiers(_ZSH_SHORT_MODIFIER) if self.zsh else ()
        return Parameter(
            name=short["name"], prefix=short["prefix"], index=index, modifiers=modifiers, span=self.span(start)
        )

    def _braced(self, start: int, quoted: bool) -> Parameter:
        flags = self.match(_ZSH_FLAGS) if self.zsh else None
        prefix = self.match(_ZSH_PREFIX if self.zsh else _PREFIX)
        inner = self._inner(quoted)
        name = None if inner else self.match(_NAME)
        index = self._subscript()
        if self.zsh and self.at("["):  # `${a[1][2]}` is `${${a[1]}[2]}`
            span = self.span(start)
            element = Parameter(name=name[0] if name else "", inner=inner, index=index, span=span)
            name, inner, index = None, Word((element,), span), self._subscript()
        modifiers = self._modifiers(_ZSH_MODIFIER) if self.zsh else ()
        listing = self.match(_NAME_LISTING) if prefix and prefix[0] == "!" else None
        operator = listing or self.match(_ZSH_OPERATOR if self.zsh else _OPERATOR)
        operands = self._operands(operator[0], quoted) if operator and not listing else ()
        invalid = not self.at("}") or not (name or self.zsh)
        if invalid:
            self.text(_ZSH_OPERAND if self.zsh else _OPERAND)
        self.expect("}")
        return Parameter(
            name=name[0] if name else "",
            index=index,
            prefix=prefix[0] if prefix else "",
            operator=operator[0] if operator else "",
            operands=operands,
            flags=flags[1] if flags else "",
            modifiers=modifiers,
            inner=inner,
            invalid=invalid,
            span=self.span(start),
        )

    def _inner(self, quoted: bool) -> Word | None:
        if not (self.zsh and self.at(("${", "$(", '"'))):
            return None
        start = self.position
        part = next(self.parts(_QUOTED_OPERAND if quoted else _OPERAND))
        return Word((part,), self.span(start))

    def _subscript(self) -> Word | None:
        if not self.take("["):
            return None
        index = self.text(SUBSCRIPT)
        self.expect("]")
        return index

    def _modifiers(self, pattern: re.Pattern[str]) -> tuple[str, ...]:
        modifiers = []
        while modifier := self.match(pattern):
            modifiers.append(modifier[1])
        return tuple(modifiers)

    def _operands(self, operator: str, quoted: bool) -> tuple[Word, ...]:
        """A default value is as quoted as the expansion around it. A pattern stays a pattern within double quotes."""
        last = _ZSH_OPERAND if self.zsh and not quoted else _OPERAND
        if operator == ":":
            offset = self.text(_OFFSET)
            return (offset, self.text(last)) if self.take(":") else (offset,)
        if "/" in operator:
            searched = self._searched(operator)
            return (searched, self.text(last)) if self.take("/") else (searched,)
        return (self.text(_QUOTED_OPERAND if quoted and operator[-1] in "-=+?" else last),)

    def _searched(self, operator: str) -> Word:
        """In bash, `${path///}` removes every slash: the first character after `//` cannot end the pattern."""
        start = self.position
        slash = [Literal("/")] if operator == "//" and not self.zsh and self.take("/") else []
        return Word(merged([*slash, *self.parts(_SEARCHED)]), self.span(start))
