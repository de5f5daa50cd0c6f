"""Script files, and the cmdlets that run code or change the session."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.powershell import aliases, native, variables
from forensics.replay.powershell.binding import Argument
from forensics.replay.powershell.blocks import call_block, run_block, status_after
from forensics.replay.powershell.invocation import Cmdlet, Invocation
from forensics.replay.powershell.parsing import parse_block
from forensics.replay.powershell.rendering import write
from forensics.replay.powershell.shell import Exit, Scope, ScriptError, Shell
from forensics.replay.powershell.statics import static
from forensics.replay.powershell.values import Block, Object, Table, Value, contents, derived, is_vague, items, to_text
from forensics.replay.process import Process
from forensics.replay.status import FAILURE, SUCCESS, UNDECIDED, Status
from forensics.replay.streams import Errors, Sink, Stream
from forensics.world.values import unknown


def run_file(
    shell: Shell, word: str, arguments: Sequence[Argument], piped: list[Value] | None, *, dotted: bool = False
) -> Status:
    word = word if shell.windows else word.replace("\\", "/")
    process = Process(shell.run, shell.context(), word, [to_text(each.words()) for each in arguments])
    name, said = word.replace("\\", "/").rpartition("/")[2], "".join(shell.run.scene.output.split())
    if f"{name}cannotbeloaded" in said or f"term'{word}'isnotrecognized" in said:
        raise ScriptError(f"{word} could not be run.")
    if (script := process.files.script(word)) is None:
        if not shell.run.decide(process.status()):
            raise ScriptError(f"{word} could not be read.")
        shell.sourced |= dotted
        write(shell, [derived(f"the output of {word}", *process.args)])
        return process.opaque()
    strict, outer, shell.file = shell.strict, shell.file, process.files.path(word) or ""
    try:
        with script.running(), shell.run.within(word):
            block = parse_block(shell, script.text)
            call_block(shell, block, arguments, piped, None if dotted else Scope(is_script=True))
    except Exit as leaving:
        shell.last_native = leaving.status
        return leaving.status
    finally:
        shell.file, shell.strict = outer, shell.strict if dotted else strict
    return SUCCESS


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


def _get_command(call: Invocation) -> Status:
    """Whether a program is installed is not known."""
    status = SUCCESS
    for name in call.texts("Name") or ["*"]:
        is_alias = aliases.resolve(name, windows=call.shell.windows, legacy=call.shell.legacy) != name
        if is_alias or any(name in scope.functions for scope in call.shell.scopes) or call.run.decide(UNDECIDED):
            call.emit(Object("CommandInfo", Table(dict.fromkeys(["Name", "Source", "Path"], name)), text=name))
        else:
            status = FAILURE
    return status


def _new_object(call: Invocation) -> None:
    if "ComObject" in call:
        call.emit(Object(call.text("ComObject")))
        return
    made = static(call.shell, call.text("TypeName"), "new", list(items(call.value("ArgumentList"))))
    if isinstance(made, Object) and isinstance(properties := call.value("Property"), Table):
        made.properties.update(properties)
    call.emit(made)


def _variable(call: Invocation) -> None:
    qualifier = f"{call.text('Scope')}:" if "Scope" in call else ""
    for name in call.texts("Name"):
        if call.name == "Get-Variable":
            value = variables.read(call.shell, qualifier + name)
            call.emit(value if call.switch("ValueOnly") else Object("PSVariable", Table({"Value": value})))
            continue
        with suppress(ScriptError):
            variables.assign(call.shell, qualifier + name, call.value("Value"))


def _set_strict_mode(call: Invocation) -> None:
    call.shell.strict = not call.switch("Off")


def _set_alias(call: Invocation) -> None:
    call.shell.scopes[-1].functions[call.text("Name")] = call.text("Value")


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
    "Get-Command": Cmdlet(_get_command, "Name...", "CommandType Module Verb Noun TotalCount", "All Syntax"),
    "Set-StrictMode": Cmdlet(_set_strict_mode, "Version", switches="Off"),
    "New-Object": Cmdlet(_new_object, "TypeName ArgumentList|Args", "ComObject Property"),
    **dict.fromkeys(
        ["Get-Variable", "Set-Variable", "New-Variable", "Remove-Variable", "Clear-Variable"],
        Cmdlet(_variable, "Name Value", "Scope Option Description", "Force ValueOnly"),
    ),
    **dict.fromkeys(["Set-Alias", "New-Alias"], Cmdlet(_set_alias, "Name Value", "Scope Option", "Force")),
}
