"""Holds a cmdlet or a .NET member to the error records that name no path of its own."""

from collections.abc import Callable
from dataclasses import replace

from forensics.replay.complaints import Reason
from forensics.replay.complaints.powershell import ErrorRecord
from forensics.replay.powershell.invocation import Cmdlet, Invocation, StaticMember
from forensics.replay.powershell.values import Value
from forensics.replay.status import Odds, Status
from forensics.replay.streams import Errors


def heeding_errors(cmdlet: Cmdlet) -> Cmdlet:
    """An error that cannot be read, as in another language, leaves in doubt all that the cmdlet did."""

    def model(call: Invocation) -> Status | None:
        first = len(call.run.effects)
        status = cmdlet.model(call)
        _doubt_if_it_may_have_failed(call, first)
        if call.switch("Confirm"):  # it asks first, and the answer is not in the log
            call.run.doubt(range(first, len(call.run.effects)))
        return status

    return replace(cmdlet, model=model)


def heeding_exceptions(name: str, member: Callable[[Invocation], Value]) -> StaticMember:
    """The record of an exception names the method, and no cmdlet."""

    def heeding(call: Invocation) -> Value:
        process, first = call.process, len(call.run.effects)
        if process.context.errors is not Errors.HIDDEN:
            records = (each for each in call.run.scene.complaints if isinstance(each, ErrorRecord))
            process.complaints = [each for each in records if not each.program and f'"{name}"' in each.message.lower()]
        value = member(call)
        _doubt_if_it_may_have_failed(call, first)
        return value

    return heeding


def _doubt_if_it_may_have_failed(call: Invocation, first: int) -> None:
    process, run = call.process, call.run
    unplaced = [
        record
        for record in process.complaints
        if isinstance(record, ErrorRecord)
        and (record.reason is Reason.OTHER or not record.operands)
        and record.reason is not Reason.USAGE
        and record.may_be_about(run.statement)
        and not run.has_heard(record)
    ]
    if unplaced and not process.status().ok:
        run.accounts_for(unplaced[0], plausible=None, witnessed=process.witnessed)
    elif unplaced:
        run.doubt(range(first, len(run.effects)))
        process.fail(Odds.UNKNOWN)
