"""The tools that look after SSH keys. None of them sends or prints the private half."""

from collections.abc import Mapping

from forensics.model import ExternalKind
from forensics.replay.effects import Assurance
from forensics.replay.options import parse_options
from forensics.replay.process import Process, Program
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import attempt, said
from forensics.replay.programs.remote.secure_shell import SIGNS
from forensics.replay.status import FAILURE, UNDECIDED, Status
from forensics.world.values import unknown

_KEYGEN_VALUED = "a b C D E F f I J j K M m N n O P R r s t V w Y Z z"


def keygen(process: Process) -> Status:
    options = parse_options(process.args, _KEYGEN_VALUED)
    word = options.value("f")
    if options.has("y", "l", "e", "B", "F", "L"):
        if word and process.files.read(word) is None:
            return FAILURE
        return process.prints_only()
    if not word or not all(name in "abCfmNoqtv" for name, _ in options.given):
        return process.opaque()
    asked = process.files.node(word).exists or said(process, r"Overwrite \(y/n\)")
    saved = said(process, "Your identification has been saved")
    answer = process.read_stdin() if asked else "y"
    if not saved and not answer.strip().startswith("y") and not process.run.call.interactive:
        return FAILURE
    sure = Assurance.FOLLOWS if saved or answer.startswith("y") else Assurance.POSSIBLE
    process.files.write(word, unknown("a new private key"), assurance=sure)
    process.files.write(word + ".pub", unknown("a new public key"), assurance=sure)
    process.print(unknown("the output of ssh-keygen"))
    return process.status()


def add(process: Process) -> Status:
    options = parse_options(process.args, "E e H h S s t")
    for word in () if options.has("d", "D", "T") else options.operands:
        process.files.read(word)
    return process.prints_only()


def copy_id(process: Process) -> Status:
    options = parse_options(process.args, "i p o F t")
    if not options.operands or options.has("n"):
        return UNDECIDED
    host = parse_address(options.operands[-1]).host
    tried = attempt(process, host, SIGNS)
    tried.record(ExternalKind.REMOTE_COMMAND, host, detail="let a public key log in there", changes=True)
    return tried.show()


PROGRAMS: Mapping[str, Program] = {"ssh-keygen": keygen, "ssh-add": add, "ssh-copy-id": copy_id}
