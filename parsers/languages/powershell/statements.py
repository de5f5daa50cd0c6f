"""Statements, pipelines and the arguments of commands."""

import re
from dataclasses import replace

from parsers.languages.powershell import nodes
from parsers.languages.powershell.expressions import COMMA, NUMBER, Expressions
from parsers.languages.powershell.scanner import DASH, DOUBLE, SINGLE, WORD_END

_KEYWORD = re.compile(
    r"(?::(\w+)\s+)?(if|foreach|for|while|do|switch|try|trap|function|filter|return|exit|throw|break|continue"
    rf"|class|enum|using)(?=[{WORD_END}]|\Z)",
    re.I,
)
_ELSE_IF, _ELSE, _CATCH, _FINALLY, _IN, _AFTER_DO = (
    re.compile(rf"(?:{word})(?![\w-])", re.I) for word in ("elseif", "else", "catch", "finally", "in", "while|until")
)
_EXPRESSION = re.compile(
    rf"[$@(\[{{!,+{SINGLE}{DOUBLE}{DASH}]|(?:{NUMBER.pattern})(?=[{WORD_END}+*/%>#-]|\.\.|\Z)", re.I
)
_ASSIGNMENT = re.compile(r"([-+*/%]|\?\?)?=")
_CHAIN = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)")
_BACKGROUND = re.compile("&")
_CALL = re.compile(rf"&(?!&)|\.(?=[\s$({{{SINGLE}{DOUBLE}])")
_END = re.compile(r"[\r\n;|&)}]|\Z")
_REDIRECT = re.compile(r"([1-6*])?(?:>&[12]|(>>?))")
_OPTION = re.compile(rf"[{DASH}]((?:[^\W\d]|\?)[^{WORD_END}.\[:{SINGLE}{DOUBLE}]*+)(?![{SINGLE}{DOUBLE}])(:)?")
_SPLAT = re.compile(rf"@(\w+(?::\w+)?)(?=[{WORD_END}]|\Z)")
_VERBATIM = re.compile(r'--%(?!\S)[ \t]*((?:"[^"\r\n]*"?|(?!&&)[^|\r\n])*+)')
_AFTER_VARIABLE = re.compile(r"\[|(?<!\})=|\.[\w$'\"(]|::\w")
_CAUGHT_TYPE = re.compile(r",?\s*\[([\w.]+)\]")
_SWITCH_OPTION = re.compile(r"-(\w+)")
_DECLARED = re.compile(r"[^{\r\n;]*")
_BRACE = re.compile(r"\{")


class Parser(Expressions):
    def statements(self, closer: str) -> nodes.Body:
        found = []
        with self.nested():
            while self.more(closer):
                found.append(self.statement())
        return tuple(found)

    def statement(self) -> nodes.Node:
        self.skip(lines=True)
        start = self.at
        if keyword := self.match(_KEYWORD):
            with self.nested():
                return self._compound(start, keyword[2].lower(), (keyword[1] or "").lower())
        first, rest = self._pipeline(), []
        while operator := self.after_blanks(_CHAIN):
            if self.legacy:
                raise self.error(f"`{operator[0]}` is not a statement separator in Windows PowerShell")
            self.skip(lines=True)
            with self.nested():
                rest.append((operator[0], self.statement() if self.peek(_KEYWORD) else self._pipeline()))
        if not self.legacy and self.after_blanks(_BACKGROUND):
            return nodes.Chain((start, self.at), first, tuple(rest))
        end = self.at
        self.skip()
        if not self.peek(_END) or self.sees("&"):
            raise self.error(f"`{self.text[self.at : self.at + 1]}` is not expected here")
        self.at = end
        return nodes.Chain((start, end), first, tuple(rest)) if rest else first

    def _block(self) -> nodes.Body:
        self.expect("{")
        return self.statements("}")

    def _condition(self) -> nodes.Node:
        self.expect("(")
        condition = self.statement()
        self.expect(")")
        return condition

    def _compound(self, start: int, keyword: str, label: str) -> nodes.Node:
        match keyword:
            case "if":
                branches = [(self._condition(), self._block())]
                while self.after_blanks(_ELSE_IF, lines=True):
                    branches.append((self._condition(), self._block()))
                otherwise = self._block() if self.after_blanks(_ELSE, lines=True) else ()
                return nodes.If((start, self.at), tuple(branches), otherwise)
            case "foreach" | "for" | "while" | "do":
                return self._loop(start, keyword, label)
            case "switch":
                return self._switch(start, label)
            case "try":
                body, catches = self._block(), []
                while self.after_blanks(_CATCH, lines=True):
                    catches.append((self._caught_types(), self._block()))
                final = self._block() if self.after_blanks(_FINALLY, lines=True) else ()
                return nodes.Try((start, self.at), body, tuple(catches), final)
            case "trap":
                self._caught_types()
                body = self._block()
                return nodes.Trap((start, self.at), body)
            case "function" | "filter":
                return self._function(start, keyword)
            case "class" | "enum" | "using":
                self.match(_DECLARED)
                depth = int(keyword != "using" and bool(self.after_blanks(_BRACE, lines=True)))
                while depth:
                    self.skip(lines=True)
                    if self.at >= len(self.text):
                        raise self.error("`}` is missing")
                    if not self.string():
                        depth += self.sees("{") - self.sees("}")
                        self.at += 1
                return nodes.Declaration((start, self.at))
        self.skip()
        value = None if self.peek(_END) else self.word() if keyword in ("break", "continue") else self._pipeline()
        return nodes.Flow((start, self.at), keyword, value)

    def _caught_types(self) -> tuple[str, ...]:
        found = []
        while typed := self.after_blanks(_CAUGHT_TYPE, lines=True):
            found.append(typed[1].lower().removeprefix("system."))
        return tuple(found)

    def _function(self, start: int, keyword: str) -> nodes.Node:
        self.skip(lines=True)
        name = self.text[slice(*self.word().span)].rpartition(":")[2]
        self.skip(lines=True)
        parameters = self.parameters() if self.take("(") else ()
        self.expect("{")
        block = self.script_block(self.at - 1, "}")
        block = replace(block, parameters=parameters or block.parameters)
        if keyword == "filter":
            block = replace(block, body=(), process=block.body)
        return nodes.Function((start, self.at), name, block)

    def _loop(self, start: int, keyword: str, label: str) -> nodes.Node:
        if keyword == "while":
            condition, body = self._condition(), self._block()
            return nodes.Loop((start, self.at), label, condition, body)
        if keyword == "do":
            body = self._block()
            if not (word := self.after_blanks(_AFTER_DO, lines=True)):
                raise self.error("`while` or `until` is missing")
            condition, until = self._condition(), word[0].lower() == "until"
            return nodes.Loop((start, self.at), label, condition, body, tests_first=False, until=until)
        self.expect("(")
        self.skip(lines=True)
        if keyword == "foreach":
            if not (variable := self.variable()) or not self.after_blanks(_IN, lines=True):
                raise self.error("`foreach` needs a variable and `in`")
            source = self.statement()
            self.expect(")")
            body = self._block()
            return nodes.ForEach((start, self.at), label, variable.name, source, body)
        parts = []
        for _ in range(3):
            parts.append(None if self.sees(";", ")") else self.statement())
            self.skip(lines=True)
            self.take(";")
            self.skip(lines=True)
        self.expect(")")
        body = self._block()
        return nodes.Loop((start, self.at), label, parts[1], body, start=parts[0], step=parts[2])

    def _switch(self, start: int, label: str) -> nodes.Node:
        options, clauses, default = [], [], tuple[nodes.Node, ...]()
        while option := self.after_blanks(_SWITCH_OPTION):
            options.append(option[1].lower())
        self.skip()
        subject = self._argument() if options[-1:] == ["file"] else self._condition()
        self.expect("{")
        while self.more("}"):
            test = self._argument()
            if isinstance(test, nodes.Text) and test.bare and test.value.lower() == "default":
                default = self._block()
            else:
                clauses.append((test, self._block()))
        return nodes.Switch((start, self.at), label, tuple(options), subject, tuple(clauses), default)

    def _pipeline(self) -> nodes.Node:
        start = self.at
        if self.peek(_EXPRESSION):
            first = self.expression()
            if operator := self.after_blanks(_ASSIGNMENT):
                if not isinstance(first, nodes.Variable | nodes.Member | nodes.Index | nodes.Cast | nodes.Array):
                    raise self.error("this cannot be assigned to")
                with self.nested():
                    value = self.statement()
                return nodes.Assignment((start, self.at), first, operator[1] or "", value)
            redirects = []
            while token := self.after_blanks(_REDIRECT):
                redirects.append(self._redirect(token))
            elements = [nodes.Redirected((start, self.at), first, tuple(redirects)) if redirects else first]
        else:
            elements = [self._command()]
        while self.after_blanks(_PIPE, lines=not self.legacy):
            self.skip(lines=True)
            if self.peek(_EXPRESSION):
                raise self.error("an expression may only begin a pipeline")
            elements.append(self._command())
        return nodes.Pipeline((start, self.at), tuple(elements)) if elements[1:] else elements[0]

    def _redirect(self, token: re.Match[str]) -> nodes.Redirect:
        self.skip()
        return nodes.Redirect(token[1] or "1", token[2] == ">>", self._argument() if token[2] else None)

    def _command(self) -> nodes.Node:
        start, operator = self.at, self.match(_CALL)
        self.skip()
        name = self._argument() if operator else self.word()
        arguments, redirects, end = list[nodes.Node](), [], self.at
        self.skip()
        while not self.peek(_END):
            if token := self.match(_REDIRECT):
                redirects.append(self._redirect(token))
            elif self.sees("<"):
                raise self.error("`<` is reserved")
            elif token := self.match(_VERBATIM):
                arguments.append(nodes.Verbatim(token.span(), token[1].rstrip()))
            elif token := self.match(_SPLAT):
                arguments.append(nodes.Variable(token.span(), token[1], splatted=True))
            elif token := self.match(_OPTION):
                value = self._argument_list() if token[2] else None
                arguments.append(nodes.Option((token.start(), self.at), "-" + token[1], value))
            else:
                arguments.append(self._argument_list())
            end = self.at
            self.skip()
        self.at = end
        command = nodes.Command((start, end), operator[0] if operator else "", name, tuple(arguments))
        return nodes.Redirected(command.span, command, tuple(redirects)) if redirects else command

    def _argument_list(self) -> nodes.Node:
        self.skip()
        start, found = self.at, [self._argument()]
        while self.after_blanks(COMMA):
            self.skip(lines=True)
            found.append(self._argument())
        return nodes.Array((start, self.at), tuple(found)) if found[1:] else found[0]

    def _argument(self) -> nodes.Node:
        """One that begins with a quote or a bracket ends with it, and whatever follows is the next argument."""
        start = self.at
        if self.sees("(", "$(", "@(", "@{", "{", "@'", '@"', *SINGLE, *DOUBLE):
            return self.postfix(self.primary())
        if (variable := self.variable()) and (self.at_word_end() or self.peek(_AFTER_VARIABLE)):
            return self.postfix(variable)
        self.at = start
        return self.word()
