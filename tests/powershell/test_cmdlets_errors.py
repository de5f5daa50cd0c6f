import pytest

from forensics.replay.complaints import Reason, parse_complaints

LONG_FORM = """\
rm : Cannot remove item C:\\my work\\build\\meter.dll: Access to the path 'meter.dll' is\x20
denied.
At line:2 char:1
+ rm build -Recurse
+ ~~~~~~~~~~~~~~~~~
    + CategoryInfo          : PermissionDenied: (meter.dll:FileInfo) [Remove-Item], UnauthorizedAcce\x20
   ssException
    + FullyQualifiedErrorId : RemoveFileSystemItemUnAuthorizedAccess,Microsoft.PowerShell.Commands.RemoveItemCommand
\x20
""".replace("\n", "\r\n")
GERMAN = """\
Remove-Item : Der Pfad "C:\\work\\alt" kann nicht gefunden werden, da er nicht vorhanden ist.
In Zeile:1 Zeichen:1
+ Remove-Item alt
+ ~~~~~~~~~~~~~~~
    + CategoryInfo          : ObjectNotFound: (C:\\work\\alt:String) [Remove-Item], ItemNotFoundException
    + FullyQualifiedErrorId : PathNotFound,Microsoft.PowerShell.Commands.RemoveItemCommand
"""
CONCISE = """\
\x1b[31;1mCopy-Item: \x1b[0m
\x1b[31;1m\x1b[36;1mLine |\x1b[0m
\x1b[36;1m   2 | \x1b[0m \x1b[36;1mCopy-Item a 'x y/b'\x1b[0m
\x1b[36;1m     | \x1b[31;1m ~~~~~~~~~~~~~~~~~~~\x1b[0m
\x1b[36;1m     | \x1b[31;1mCould not find a part of the path '/work/x\x1b[0m
\x1b[36;1m     | \x1b[31;1my/b'.\x1b[0m
"""


@pytest.mark.parametrize(
    ("record", "program", "operands", "reason"),
    [
        (LONG_FORM, "Remove-Item", ("C:\\my work\\build\\meter.dll",), Reason.DENIED),
        (GERMAN, "Remove-Item", ("C:\\work\\alt",), Reason.MISSING),
        (CONCISE, "Copy-Item", ("/work/x y/b",), Reason.MISSING),
        ("Move-Item: The file '/work/it's' already exists.\n", "Move-Item", ("/work/it's",), Reason.EXISTS),
        ("Remove-Item: Zugriff verweigert.\r\n", "Remove-Item", (), Reason.OTHER),
        ("rg: The term 'rg' is not recognized as a name of a cmdlet.\n", "", ("rg",), Reason.NO_COMMAND),
    ],
)
def test_a_record_is_read_whole_from_among_other_output(record, program, operands, reason):
    (found,) = parse_complaints(f"before\n{record}after\n")
    assert (found.program, found.operands, found.reason, found.line) == (program, operands, reason, record)


def test_headers_of_a_response_are_no_records():
    assert not [each for each in parse_complaints("Set-Cookie: a=b\nContent-Type: x\n") if each.line.endswith("\n")]
