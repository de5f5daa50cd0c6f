"""The cmdlets that run code or start a program."""

from collections.abc import Mapping
from dataclasses import replace

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.powershell import native, variables
from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.blocks import call_block, run_block, status_after
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.parsing import parse_block
from forensics.replay.powershell.shell import Scope, Shell
from forensics.replay.powershell.values import Block, Object, Table, contents, derived, is_vague, items, to_text
from forensics.replay.status import SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Errors, Sink, Stream
from forensics.world.values import unknown


def _invoke_expression(call: Invocation) -> Status:
    for value in call.values("Command"):
        if is_vague(text := to_text(value)):
            call.run.note_downloads(text)
            call.shell.sourced = True
            call.emit(unknown("the output of Invoke-Expression"))
            return call.process.opaque("a script given to Invoke-Expression")
        with call.run.within("Invoke-Expression"):
            call_block(call.shell, parse_block(call.shell, text), ())
    return status_after(call.shell)


def _invoke_command(call: Invocation) -> Status:
    block, arguments = call.value("ScriptBlock"), items(call.value("ArgumentList"))
    if remote := call.text("ComputerName") or call.text("HostName") or call.text("Session"):
        call.process.external(ExternalKind.REMOTE_COMMAND, remote, contents([block, arguments]), Assurance.POSSIBLE)
        return UNDECIDED
    if not isinstance(block, Block):
        return call.process.opaque()
    if call.name == "Invoke-Command":
        call_block(call.shell, block, [Argument(each) for each in arguments], call.input, Scope())
    else:
        shell = call.shell if call.name == "Measure-Command" else _job(call)
        call.emit(derived(f"the output of {call.name}", run_block(shell, block, arguments, {})))
    return status_after(call.shell)


def _job(call: Invocation) -> Shell:
    """Its errors wait for `Receive-Job`. In 5.1 it starts in the Documents folder."""
    shell = call.shell
    job = replace(shell.runspace(), errors=Errors.HIDDEN)
    if "WorkingDirectory" in call:
        job.cwd = call.process.files.path(call.text("WorkingDirectory")) or unknown("the job's folder")
    elif shell.legacy and call.name == "Start-Job":
        # A log may say `powershell` of either version, and Documents may have been moved.
        job.cwd = unknown("the job's folder")
    return job


def _start_process(call: Invocation) -> Status:
    """Its arguments are joined with spaces, and not quoted."""
    shell, files, program = call.shell, call.process.files, call.text("FilePath")
    if call.what_if or program.startswith(("http:", "https:")):
        return SUCCESS
    folder = call.text("WorkingDirectory")
    cwd = (files.path(folder) or unknown("the working folder")) if folder else None
    shown = (call.switch("NoNewWindow") or not shell.windows) and "RedirectStandardOutput" not in call
    stdout, child = shell.host if shown else Sink(), replace(shell, errors=Errors.HIDDEN)
    source = call.text("RedirectStandardInput")
    stdin = Stream.of(files.read(source) or "") if source else None
    with call.run.within("Start-Process"):
        status = native.start(child, program, " ".join(call.texts("ArgumentList")), stdin, stdout, cwd)
    for name, text in (("RedirectStandardOutput", stdout.text), ("RedirectStandardError", unknown("its errors"))):
        if name in call:
            files.write(call.text(name), text)
    if call.switch("PassThru"):
        code = variables.exit_code(shell, status) if call.switch("Wait") else unknown("an exit code")
        call.emit(Object("Diagnostics.Process", Table({"ExitCode": code}), {"kill": lambda _: None}))
    return SUCCESS


CMDLETS: Mapping[str, Cmdlet] = {
    "Invoke-Expression": Cmdlet(_invoke_expression, "Command"),
    **dict.fromkeys(
        ["Invoke-Command", "Start-Job", "Start-ThreadJob", "Measure-Command"],
        Cmdlet(
            _invoke_command,
            "ScriptBlock|Expression",
            "ArgumentList|Args ComputerName HostName Session Name WorkingDirectory",
        ),
    ),
    "Start-Process": Cmdlet(
        _start_process,
        "FilePath|Path ArgumentList|Args",
        """WorkingDirectory RedirectStandardOutput|RSO RedirectStandardError|RSE RedirectStandardInput|RSI Verb
        WindowStyle Credential Environment""",
        "Wait PassThru NoNewWindow|nnw LoadUserProfile UseNewEnvironment",
    ),
}
