import random

from forensics.replay.powershell.cmdlets.catalogue import CMDLETS
from forensics.replay.powershell.statics import STATIC_MEMBERS
from tests.incident import Incident

VALUES = r"""
    '' $null . .. / ~ C:\ d d/ d/* a.txt l *.txt '[' '[z-a]' '`' Env: Env:A* HKCU:\x - $env:X "$env:X/*" (tool)
    0 -1 1e99 @() @{a=1} {$_} $true (1,2) 'a,b' (Get-Item('d')) (gci) "`0" \\s\t '(?<' "a`nb"
    ([byte[]](1,2))
"""


def odd_command(chance):
    def value():
        return chance.choice(VALUES.split())

    if chance.random() < 0.3:
        owner, name = chance.choice(list(STATIC_MEMBERS))
        return f"[{owner}]::{name}({', '.join(f'(echo {value()})' for _ in range(chance.randrange(4)))})"
    name, cmdlet = chance.choice(list(CMDLETS.items()))
    named, switches = ([each.split("|")[0] for each in text.split()] for text in (cmdlet.named, cmdlet.switches))
    words = [value() for _ in cmdlet.positional.split() if chance.random() < 0.8]
    words += [f"-{each} {value()}" for each in named if chance.random() < 0.1]
    words += [f"-{each}" for each in switches if chance.random() < 0.25]
    return f"echo {value()} | " * (chance.random() < 0.25) + " ".join([name, *words])


def test_no_argument_makes_a_model_raise(tmp_path):
    chance = random.Random(1)
    for number, (cwd, shell) in enumerate([("/home/dev/shop", "pwsh"), ("C:\\shop", "powershell")]):
        incident = Incident(
            tmp_path / str(number), {"a.txt": "a,b\n", "d/e.txt": "", "d/f/": None}, cwd=cwd, shell=shell
        )
        commands = [odd_command(chance) for _ in range(150)]
        for command in commands:
            incident.rollout.shell(command, chance.choice(["", "True\n", "a\n"]), chance.randrange(2))
        result = incident.analyze()
        assert len(result.commands) == len(commands)
        assert sum(row["understanding"] == "understood" for row in result.commands) > len(commands) / 2
