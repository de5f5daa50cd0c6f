"""The public surface as the code has it, one fact to a line."""

import argparse
import inspect
from dataclasses import is_dataclass
from datetime import datetime
from enum import Enum
from types import UnionType
from typing import get_args, get_origin

import forensics
from forensics.cli import build_parser
from forensics.cli.status import Status
from forensics.fleet import job
from forensics.fleet.rollup import RollUp
from forensics.fleet.writing import document as fleet_document
from forensics.output.queries.session_list import ListedSession
from forensics.output.stored.codec import field_types, without_none
from forensics.output.stored.manifest import ROW_TYPES, Manifest
from forensics.output.stored.timeline import CSV_HEADER
from forensics.recovery.folder import Outcome
from forensics.recovery.writing import Item
from parsers.records import Citation
from tests.formats.stored import CASE, document, move_evidence

_WORDS = {str: "text", int: "integer", float: "number", bool: "boolean", datetime: "time", Citation: "citation"}


def python():
    yield from (f"python forensics.{name}" for name in dir(forensics))
    yield f"python ForensicsError is an {forensics.ForensicsError.__base__.__name__}"
    for function in (forensics.analyze, forensics.load):
        for place, each in enumerate(inspect.signature(function).parameters.values(), 1):
            how = "keyword" if each.kind is each.KEYWORD_ONLY else f"{each.kind.description} {place}"
            default = "required" if each.default is each.empty else f"default {each.default!r}"
            yield f"python {function.__name__}({each.name}): {how}, {default}"
    case = forensics.load(CASE)
    for name in (name for name in dir(case) if not name.startswith("_")):
        yield f"python Case.{name}"
        for column, kind in getattr(getattr(case, name), "dtypes", {}).items():
            yield f"python Case.{name}.{column}: {kind}"


def parsers():
    top = build_parser()
    (commands,) = (action for action in top._actions if isinstance(action, argparse._SubParsersAction))
    return {"forensics": top, **commands.choices}


def command_line():
    for command, parser in parsers().items():
        positionals = [action for action in parser._actions if not action.option_strings]
        for action in parser._actions:
            traits = [
                *(["required"] if action.required and action.nargs != "*" else []),
                *(["takes a value"] if action.option_strings and action.nargs != 0 else []),
                *(["repeats"] if action.nargs == "*" or isinstance(action, argparse._AppendAction) else []),
            ]
            for name in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
                yield f"command {command} {name}" + f": {', '.join(traits)}" * bool(traits)
                yield from (f"command {command} {name} = {choice}" for choice in action.choices or ())
    yield from (f"exit {status.value}: {status.name.lower()}" for status in Status)


def _fields(name, hint, nullable=False):
    origin, arguments, null = get_origin(hint), get_args(hint), " or null" * nullable
    if origin is UnionType:
        yield from _fields(name, without_none(hint), nullable=True)
    elif origin is tuple and arguments[-1] is ...:
        yield from _fields(f"{name}[]", arguments[0], nullable)
    elif origin is tuple:
        yield f"{name}: [{', '.join(map(_WORDS.get, arguments))}]{null}"
    elif origin is dict:
        yield from _fields(f"{name}{{}}", arguments[1], nullable)
    elif hint in _WORDS:
        yield f"{name}: {_WORDS[hint]}{null}"
    elif is_dataclass(hint):
        yield f"{name}: object{null}"
        for field, member in field_types(hint).items():
            yield from _fields(f"{name}.{field}", member)
    else:
        assert issubclass(hint, Enum)
        yield f"{name}: text{null}"
        yield from (f"{name} = {each}" for each in hint if not (hint is job.Status and each.has_case))


def case_format():
    for name, record in {"manifest": Manifest, **ROW_TYPES}.items():
        yield from _fields(f"case {name}", record)
    for field, hint in field_types(Citation).items():
        yield from _fields(f"case citation.{field}", hint)
    for place, column in enumerate(CSV_HEADER.decode().strip().split(","), 1):
        yield f"case timeline.{column}: column {place}"


def fleet_format():
    for table, hint in field_types(RollUp).items():
        yield from _fields(f"fleet {table}", get_args(hint)[0])


def recovery_format():
    yield from _fields("recovery manifest", Item)
    yield from (f"recovery manifest.outcome = {each}" for each in Outcome)


def json_outputs(case):
    """`case` is a copy of the fixture, and is used up."""
    move_evidence(case, disk := case.parent / "disk")
    documents = {
        "why": (why := document("why", case, "café.txt")),
        "why.paths[]": why["paths"][0],
        "show": (shown := document("show", case, why["paths"][0]["commands"][0]["id"])),
        "show.related[]": shown["related"][0],
        "sessions": (sessions := document("sessions", case)),
        "sessions.sessions[].harm": sessions["sessions"][0]["harm"],
        "verify": document("verify", CASE),
        "recover": document("recover", case, "--to", case.parent / "back", "--dry-run"),
        "analyze": document("analyze", "--root", disk, "--out", case, "--jobs", 1),
        "fleet": fleet_document(RollUp(machines=(), credentials=(), settings=(), findings=()), case, 0),
    }
    yield from (f"json {name}.{key}" for name, keys in documents.items() for key in keys)
    yield from _fields("json sessions.sessions[]", ListedSession)


def surface(case):
    parts = python(), command_line(), json_outputs(case), case_format(), fleet_format(), recovery_format()
    return [fact for part in parts for fact in part]
