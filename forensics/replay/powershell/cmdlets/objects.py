"""The cmdlets that filter, order and reshape the objects of a pipeline."""

from collections.abc import Mapping

from forensics.replay.powershell import members, operators
from forensics.replay.powershell.blocks import call_block, run_for, status_after
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.values import (
    Block,
    Object,
    Table,
    Value,
    derived,
    doubted,
    has_doubt,
    is_doubtful,
    is_vague,
    items,
    record,
    to_number,
    to_text,
    truth,
    undoubted,
)
from forensics.replay.powershell.wildcards import is_like
from forensics.replay.status import Status
from forensics.world.values import is_known, unknown

_TESTS = [case + name for name in (*operators.COMPARISONS, *operators.MEMBERSHIPS) for case in ("", "c", "i")]
_TESTS += ["is", "isnot"]


def column(call: Invocation, value: Value, selector: Value) -> tuple[str, Value]:
    """A property's name and value. It is chosen by name, by a block, or by `@{n=...; e=...}`."""
    name = None
    if isinstance(selector, Table):
        parts = {key[:1].lower(): each for key, each in selector.items()}
        name, selector = parts.get("n", parts.get("l")), parts.get("e")
    if isinstance(selector, Block):
        return to_text(name or selector), call.evaluate(selector, undoubted(value))
    return to_text(name or selector), members.get(value, to_text(selector))


def project(call: Invocation, value: Value, selectors: list[Value]) -> Value:
    made = Table()
    for selector in selectors:
        if isinstance(selector, str) and "*" in selector:
            if not isinstance(value, Object) or not value.complete:
                return value
            made.update({key: each for key, each in value.properties.items() if is_like(key, selector)})
        else:
            made.update([column(call, value, selector)])
    return doubted(record(made)) if is_doubtful(value) else record(made)


def _for_each(call: Invocation) -> Status:
    shell, given = call.shell, items(call.value("Process") or call.value("Parallel") or call.value("MemberName"))
    blocks = [each for each in given if isinstance(each, Block)]
    begin = blocks.pop(0) if blocks[1:] and "Begin" not in call else call.value("Begin")
    end = blocks.pop() if blocks[1:] and "End" not in call else call.value("End")
    if isinstance(begin, Block):
        call_block(shell, begin, ())
    for value in [call.value("InputObject")] if call.input is None else call.input:
        for block in blocks:
            run_for(shell.runspace() if "Parallel" in call else shell, block, value)
        if given and not blocks:
            call.emit(*items(_member_of(call, value, to_text(given[0]), given[1:] + items(call.value("ArgumentList")))))
    if isinstance(end, Block):
        call_block(shell, end, ())
    return status_after(shell)


def _member_of(call: Invocation, value: Value, name: str, arguments: list[Value]) -> Value:
    is_text = isinstance(value, str) and not is_vague(value) and name.lower() != "length"
    if arguments or is_text or (isinstance(value, Object) and name.lower() in value.methods):
        return members.call(call.shell, value, name, arguments)
    return members.enumerated(value, name)


def _where(call: Invocation) -> None:
    selector = call.value("FilterScript") or call.value("Property")
    test = next((name for name in _TESTS if name in call), None)
    for value in call.values("InputObject"):
        found = column(call, value, selector)[1]
        answer = truth(operators.apply(call.shell, f"-{test}", found, call.value("Value")) if test else found)
        if answer is None:
            call.emit(doubted(value))
        elif answer != call.switch("Not"):
            call.emit(value)
    call.process.relay(all_lines=False)


def _select(call: Invocation) -> None:
    values = call.values("InputObject")
    counts = {name: call.integer(name) for name in ("Skip", "SkipLast", "First", "Last") if name in call}
    if "Index" in call:
        values = items(members.index(values, items(call.value("Index"))))
    elif None in counts.values() or (counts and any(map(is_doubtful, values))):
        values = [doubted(each) for each in values]
    elif counts:
        skip, spare, first, last = (max(counts.get(name) or 0, 0) for name in ("Skip", "SkipLast", "First", "Last"))
        if "Last" in call and "First" not in call:
            skip, spare = 0, skip
        values = values[skip : max(len(values) - spare, 0)]
        if "First" in call or "Last" in call:
            values = values[:first] + values[max(first, len(values) - last) :]
    if "ExpandProperty" in call:
        values = [found for value in values for found in members.enumerated(value, call.text("ExpandProperty"))]
    elif "Property" in call:
        values = [project(call, value, items(call.value("Property"))) for value in values]
    else:
        call.process.relay(all_lines=not call.bound)
    if call.switch("Unique") or call.name == "Get-Unique":
        values = list({to_text(each): each for each in values}.values())
    call.emit(*values)


def _sort(call: Invocation) -> None:
    values, selectors = call.values("InputObject"), items(call.value("Property"))
    keys = [[column(call, value, each)[1] for each in selectors] or [value] for value in values]
    keys = [[operators.ordinal(each) for each in key] for key in keys]
    call.process.relay(all_lines=False)
    if values[1:] and not all(is_known(to_text(key)) for key in keys):
        # Whatever is then chosen by its place may be any of them.
        call.emit(*map(doubted, values))
        return
    ranks = [
        tuple((0, each, "") if isinstance(each, int | float) else (1, 0, to_text(each).lower()) for each in key)
        for key in keys
    ]
    order = list(range(len(values)))
    if call.switch("Unique"):
        order = list({ranks[at]: at for at in reversed(order)}.values())
    for place, selector in reversed(list(enumerate(selectors or [None]))):
        own = selector.get("Descending") if isinstance(selector, Table) else None
        descending = call.switch("Descending") if own is None else bool(truth(own))
        order.sort(key=[rank[place] for rank in ranks].__getitem__, reverse=descending)
    order = order[-(call.integer("Bottom") or 0) :][: call.integer("Top")]
    call.emit(*(values[at] for at in order))


def _group(call: Invocation) -> None:
    groups: dict[str, tuple[str, list[Value]]] = {}
    for value in call.values("InputObject"):
        name = ", ".join(to_text(column(call, value, each)[1]) for each in items(call.value("Property")))
        name = name if "Property" in call else to_text(value)
        groups.setdefault(name.lower(), (name, []))[1].append(value if is_known(name) else doubted(value))
    for name, group in groups.values():
        call.emit(record({"Count": members.get(group, "Count"), "Name": name, "Group": group}))


def _measure(call: Invocation) -> None:
    values = call.values("InputObject")
    found = Table({"Count": members.get(values, "Count")})
    measured = [column(call, each, call.value("Property"))[1] for each in values] if "Property" in call else values
    numbers = [number for each in measured if (number := to_number(each)) is not None]
    if numbers and len(numbers) == len(values) and not has_doubt(values):
        total = sum(numbers)
        found.update({"Sum": total, "Average": total / len(numbers), "Maximum": max(numbers), "Minimum": min(numbers)})
    call.emit(Object("GenericMeasureInfo", found, shown=unknown("a measurement")))


def _add_member(call: Invocation) -> None:
    name = call.text("NotePropertyName") or call.text("Name")
    for value in call.values("InputObject"):
        if isinstance(value, Object):
            value.properties[name] = call.value("NotePropertyValue" if "NotePropertyName" in call else "Value")
        if call.switch("PassThru"):
            call.emit(value if isinstance(value, Object) else derived("a changed value", value, call.bound))


CMDLETS: Mapping[str, Cmdlet] = {
    "ForEach-Object": Cmdlet(
        _for_each, "Process...", "Begin End MemberName ArgumentList InputObject Parallel ThrottleLimit"
    ),
    "Where-Object": Cmdlet(_where, "Property Value", "FilterScript InputObject", " ".join([*_TESTS, "Not"])),
    **dict.fromkeys(
        ["Select-Object", "Get-Unique"],
        Cmdlet(
            _select,
            "Property",
            "First Last Skip SkipLast Index ExpandProperty ExcludeProperty InputObject",
            "Unique Wait",
        ),
    ),
    "Sort-Object": Cmdlet(_sort, "Property", "Top Bottom InputObject", "Descending Unique Stable CaseSensitive"),
    "Group-Object": Cmdlet(_group, "Property", "InputObject", "NoElement CaseSensitive"),
    "Measure-Object": Cmdlet(
        _measure, "Property", "InputObject", "Sum Average Maximum Minimum Line Word Character AllStats"
    ),
    "Add-Member": Cmdlet(
        _add_member, "MemberType Name Value", "NotePropertyName NotePropertyValue InputObject", "Force PassThru"
    ),
}
