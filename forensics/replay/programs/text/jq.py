"""jq and yq: plain paths are followed in JSON, and of any query it is asked whether it leaves only names."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.arguments import read_each
from forensics.replay.programs.text.filtering import NotFollowedError, reworked
from forensics.replay.programs.text.in_place import edit_in_place
from forensics.replay.status import FAILURE, UNDECIDED, Status, likely
from forensics.replay.streams import Errors, Sink
from forensics.world.values import Origin, OriginKind, from_evidence, is_known, unknown

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|.', re.S)
_STEP = re.compile(r'\.([A-Za-z_]\w*)|\.?\["([^"\\]*)"\]|\."([^"\\]*)"|\.?\[(-?[0-9]{1,9})\]|\.?(\[\])')
_NAMES_ONLY = re.compile(
    r"""(?:keys|keys_unsorted|paths(?:\(\w+\))?|leaf_paths)(?:\[\]\??)?|length|type|empty|not|has\([^()]*\)
    |map_values\((?:type|length|"[^"\\]*")\)|map\((?:type|length|keys)\)|[.\w]+\s*[!=]=\s*(?:null|"")""",
    re.X,
)
_ENTRY_NAMES = re.compile(r'\.key|map\(\.key\)|"(?:[^"\\]|\\\(\.key\)|\\\(\.value\s*\|\s*(?:type|length)\))*"')
_ENVIRONMENT = re.compile(r"(?<![.\w$])(?:\$ENV|(?:str)?env)\b(?!\"?\s*:)(?:[.(](\w+))?")
_PAIRS = ("--arg", "--argjson", "--slurpfile", "--rawfile")
_PLAIN_FLAGS = {"r", "c", "e", "M", "S", "j", "raw-output", "compact-output", "exit-status", "sort-keys"}
_CONSTANT = re.compile(r'"[^"\\]*"|-?[0-9]{1,15}|true|false|null')
_KEY = re.compile(r'\w+|"[^"\\]*"')
_LOSSLESS = (".", "tojson", "tostring", "to_entries", "@json", "@text", "@base64", "@uri")
_DEEPEST_WRAPPING = 8
_LONGEST_OBJECT = 500
_ERROR = re.compile(r"^(?:jq: error \(at (.+?):\d+\)|(?:jq: )?parse error): ", re.M)
_LOOP = re.compile(r"\b(?:for|while|xargs|find)\b")
_MANY_VALUES = (".jsonl", ".ndjson")
_MOST_RESULTS = 20_000


def jq(process: Process) -> Status | None:
    args, given, words = [], [], iter(process.args)
    for word in words:
        if word in _PAIRS:
            value = "".join(islice(words, 1, 2))
            given.append(process.files.read(value) or "" if word.endswith("file") else value)
        else:
            args.append(word)
    is_yq = process.name == "yq"
    options = parse_options(args, "f L indent from-file" + " o p I output-format input-format" * is_yq)
    operands = options.operands[is_yq and options.operands[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]) :]
    if options.has("version", "V", "help"):
        return process.prints_only()
    if (source := options.value("f", "from-file")) is not None:
        query = process.files.read(source)
    elif is_yq and len(operands) == 1 and process.files.node(operands[0]).kind and operands[0] != ".":
        query = "."
    else:
        query, operands = (operands or ["."])[0], operands[1:]
    if query is None or process.rejected_its_options or re.search(r"^jq: \d+ compile error", process.output, re.M):
        return FAILURE if query is None else likely(False)
    if options.has("args", "jsonargs"):
        given, operands = given + operands, []
    from_nothing = options.has("n", "null-input") and "input" not in query
    read = [] if from_nothing else read_each(process, operands)
    everything = unknown("the environment", origins=[Origin(OriginKind.VARIABLE, "*")])
    given += [(process.getenv(name) or "") if name else everything for name in _ENVIRONMENT.findall(query)]
    flags = {name for name, _ in options.given}
    if is_yq and options.has("i", "inplace", "in-place"):
        for word, old in read[:1] if operands else ():
            new = unknown("the output of yq", old, query, *given)
            is_path = query.strip() != "." and not _STEP.sub("", query.strip())
            process.files.write(word, new) if is_path else edit_in_place(process, word, old, new)
        return None
    text = "".join(content for _, content in read)
    if not is_yq and _gave_up(process, operands, text):
        if not isinstance(process.context.stdout, Sink) or any(word.endswith(_MANY_VALUES) for word in operands):
            process.print(reworked(text, intact=False))
        return likely(False)
    results = _evaluated(process, query, text) if not is_yq and not from_nothing and flags <= _PLAIN_FLAGS else None
    if results is not None:
        process.print("".join(_printed(each, flags) for each in results))
        fails = flags & {"e", "exit-status"} and (not results or results[-1] is None or results[-1] is False)
        return likely(False) if fails else None
    if _leaves_names_only(query):
        process.print(unknown(f"the output of {process.name}"))
    elif query.strip() == ".":
        process.print(unknown(f"the output of {process.name}", text, intact=True))
    else:
        process.print(reworked(text, intact=_keeps_everything(query)) + reworked(query, *given, intact=from_nothing))
    return UNDECIDED if flags & {"e", "exit-status"} or query.strip() == "empty" else None


def _gave_up(process: Process, operands: list[str], text: str) -> bool:
    """An error in a query names the input. One in the input does not, so it is this run's only if no other can be."""
    if process.context.errors is Errors.HIDDEN or not (error := _ERROR.search(process.output)):
        return False
    if len(re.findall(r"\bjq\b", process.run.call.text)) == 1 and not _LOOP.search(process.run.call.text):
        return not process.run.via and (error[1] is None or error[1] in (operands or ["<stdin>"]))
    if error[1] is None and is_known(text):
        try:
            json.JSONDecoder().raw_decode(text.lstrip() or "null")
        except (ValueError, RecursionError):
            return True
    return error[1] in operands and not process.run.decide(UNDECIDED)


def _split(query: str, separator: str) -> list[str]:
    """At the separators that stand outside strings and brackets."""
    parts, depth = [list[str]()], 0
    for token in _TOKEN.findall(query):
        depth += (token in "([{") - (token in ")]}")
        parts.append([]) if token == separator and not depth else parts[-1].append(token)
    return ["".join(part).strip() for part in parts]


def _leaves_names_only(query: str) -> bool:
    if re.search(r"\bas\b|\|=|\binput|\benv\b|\$", query):
        return False
    in_entries = False
    for stage in _split(query, "|"):
        branches = _split(stage, ",")
        if all(_NAMES_ONLY.fullmatch(each) or (in_entries and _ENTRY_NAMES.fullmatch(each)) for each in branches):
            return True
        if (
            stage[:1] + stage[-1:] in ("[]", "()")
            and len(branches) == 1
            and len(stage) < 200
            and stage[1:-1].count("(") < 5
        ):
            inner = stage[1:-1]
            if not re.search(r"^[^(\[]*[)\]]", inner) and _leaves_names_only(inner):
                return True
        if stage == "to_entries[].key":
            return True
        in_entries = stage.startswith("to_entries") or (in_entries and (stage == ".[]" or stage.startswith("select(")))
    return False


def _keeps_everything(query: str, depth: int = 0) -> bool:
    """Whether all of the input is in the result, as in `{body: .}`."""
    stages = _split(query, "|")
    return depth < _DEEPEST_WRAPPING and all(
        stage in _LOSSLESS or any(_keeps_everything(term, depth + 1) for _, term in _members(stage)) for stage in stages
    )


def _members(term: str) -> list[tuple[str, str]]:
    """The keys and terms of an object that is being built. Empty for anything else."""
    if term[:1] + term[-1:] != "{}" or len(term) > _LONGEST_OBJECT:
        return []
    if len(_split(term.replace("}", "}\0"), "\0")) != 2:  # the first brace closes before the end
        return []
    parts = (_split(member, ":") for member in _split(term[1:-1], ","))
    return [(key, ":".join(rest) or f".{key}") for key, *rest in parts]


def _evaluated(process: Process, query: str, text: str) -> list[Any] | None:
    # An object that is built from built objects can double at each stage.
    if not is_known(query + text) or any("{" in stage for stage in _split(query, "|")[:-1]):
        return None
    try:
        values = [json.loads(text)] if text.strip() else []
        for stage in _split(query, "|"):
            branches = _split(stage, ",")
            results = (result for value in values for branch in branches for result in _apply(branch, value))
            values = list(islice(results, _MOST_RESULTS))
            process.run.step(1 + (len(values) >> 6))
            if len(values) == _MOST_RESULTS:
                return None
    except (NotFollowedError, ValueError, RecursionError):
        return None
    return values


def _apply(term: str, value: Any) -> Iterator[Any]:
    if term in ("", "."):
        yield value
    elif term.endswith("// empty"):
        found = _apply(term.removesuffix("// empty").strip(), value)
        yield from (each for each in found if each is not None and each is not False)
    elif (name := re.match(r"keys(?:_unsorted)?\b", term)) and isinstance(value, dict):
        yield from _apply(term[name.end() :], sorted(value) if name[0] == "keys" else list(value))
    elif term == "length" and isinstance(value, dict | list | str):
        yield len(value)
    elif _CONSTANT.fullmatch(term):
        yield json.loads(term)
    elif members := _members(term):
        results = {key.strip('"'): list(islice(_apply(inner, value), 2)) for key, inner in members}
        if any(len(each) != 1 for each in results.values()) or not all(_KEY.fullmatch(key) for key, _ in members):
            raise NotFollowedError
        yield {key: each for key, (each,) in results.items()}
    elif step := _STEP.match(term):
        for inner in _children(step, value):
            yield from _apply(term[step.end() :], inner)
    else:
        raise NotFollowedError


def _children(step: re.Match[str], value: Any) -> list[Any]:
    if step[5] and isinstance(value, dict | list):
        return list(value.values()) if isinstance(value, dict) else value
    if step[4] and isinstance(value, list):
        return [value[at] if -len(value) <= (at := int(step[4])) < len(value) else None]
    if not step[5] and (value is None or (isinstance(value, dict) and not step[4])):
        return [(value or {}).get(step[1] or step[2] or step[3] or "")]
    raise NotFollowedError


def _printed(value: Any, flags: set[str]) -> str:
    end = "\n" * ("j" not in flags)
    if isinstance(value, str) and flags & {"r", "j", "raw-output"}:
        return from_evidence(value) + end
    compact = flags & {"c", "compact-output"}
    layout: dict[str, Any] = {"separators": (",", ":")} if compact else {"indent": 2}
    return (
        from_evidence(json.dumps(value, ensure_ascii=False, sort_keys=bool(flags & {"S", "sort-keys"}), **layout)) + end
    )


PROGRAMS: Mapping[str, Program] = dict.fromkeys(("jq", "gojq", "yq"), jq)
