"""The parser and the interpreter, held against the real `pwsh`. One process takes many scripts, as it starts slowly."""

import dataclasses
import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from forensics import analysis
from forensics.world.values import describe
from parsers.languages.errors import ParseError
from parsers.languages.powershell import nodes, parse
from tests.incident import WORKSPACE, Incident

pytestmark = pytest.mark.skipif(not shutil.which("pwsh"), reason="needs pwsh")

SEED = int(os.environ.get("SEED", "1"))
AWKWARD = Path(__file__).with_name("awkward.txt").read_text().split("\n##\n")
PARSE = """
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($script, [ref]$null, [ref]$errors)
    $commands = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
    $result = if ($errors) { 'rejected' } else { ,@($commands | % { $_.CommandElements.Extent.Text -join '|' }) }
"""
RUN = """
    $shell = [powershell]::Create('NewRunspace')
    $null = $shell.AddCommand('Set-Location').AddArgument((Join-Path $start $script[0])).Invoke()
    $shell.Commands.Clear()
    $found = [Management.Automation.PSDataCollection[psobject]]::new()
    try { $shell.AddScript($script[1]).Invoke($null, $found) } catch {}
    $result = -join ($found | ? { $null -ne $_ } | % { "$_`n" })
    $shell.Dispose()
"""
PRELUDE = "$a = 'x y'; $n = 7; $e = ''; $l = 'p','q r'; $h = @{k='v'}; $q = 'a\"b'; $env:V = 'e v'\n"
PIECES = r"""a|b.txt|'s t'|"d $a"|$a|$A|$n|$e|$u|$l|$q|$h.k|${a}z|${env:V}|"$($l[1])"|$($n + 1)|(1 + 2)|''|""|'it''s'
|"a""b"|"`$a"|` |\|/|-x|--y=|-p:v|a,b|007|1.50|"a\"|'c:\d e\'|=|@('m','n')|$l[0]|"$l"|#|%|+
""".replace("\n", "").split("|")
OPERANDS = ["1", "7", "2.5", "'3'", "'Ab'", "'ab'", "''", "$a", "$n", "$null", "$true", "$l", "(1,2,3)", "1kb"]
SCRIPTS = [
    "foreach ($i in 1..4) { if ($i -eq 2) { continue }; if ($i -gt 3) { break }; $i }",
    ':outer foreach ($i in 1,2) { foreach ($j in 1,2) { if ($j -eq 2) { continue outer }; "$i$j" } }',
    "for ($i = 0; $i -lt 3; $i++) { $i }; do { $i-- } until ($i -le 0); $i; while ($i -lt 2) { (++$i) }",
    (
        "switch -Wildcard ('ab','c') { 'a*' { \"1$_\" } '*b' { 2 } default { 3 } }; "
        "switch (2) { 1 {'a'} {$_ -gt 1} {'b'} }"
    ),
    'function F([string]$Path, [switch]$Force, $Other = 5) { "$Path $Force $Other $args" }; F a -fo; F -o 1 b c -z',
    "function F { param([Parameter(ValueFromPipeline)]$X) begin { 'b' } process { $X * 2 } end { 'e' } }; 1,2 | F",
    "function F { $a = 1; $script:n = 2; return $a }; F; $a; $n; . { $a = 3 }; $a; & { $a = 4 }; $a",
    "function F($p, $r) { \"$p-$r\" }; $s = @{r=1; p=2}; F @s; F @l; F('a','b')",
    "try { throw 'boom'; 'no' } catch { \"got $_\"; $_.Exception.Message } finally { 'end' }; 'on'",
    "'a'; throw 'x'; 'b'",
    "foreach ($m in 'First','Last','Until','SkipUntil','Default') { (1..5).Where({ $_ -gt 2 }, $m) -join ',' }",
    "$x, $y = (1..5).Where({ $_ % 2 }, 'Split'); \"$x|$y\"; (1..5).Where({ $true }, 'First', 2); $l.ForEach('Length')",
    "$x = 'b','C','a'; [array]::Sort($x); $x; [array]::Reverse($x); $x",
    "$PSDefaultParameterValues['Select-*:First'] = 1; 1..3 | select; 1..3 | select -First 2",
    "1/0; 'on'; $null.Foo(); $?; 'x'; $?",
    "$ErrorActionPreference = 'Stop'; 'a'; Remove-Item gone; 'b'",
    "$before = $HOME; $home = 'x'; $HOME -eq $before; try { $pid = 1 } catch { 'kept' }",
    'Set-StrictMode -Version Latest; "$unset/x"; $null -eq $u2; $a',
    "trap { 'trapped'; continue }; throw 'x'; 'on'",
    "/bin/false; $?; $LASTEXITCODE -ne 0; /bin/true && 'and'; /bin/false || 'or'",
    '@\'\n$a `n\n\'@; @"\n$a "q" $($n * 2)`t.\n"@; "$h.k ${env:V} $a.Length"',
    (
        "'{0,4}:{1,-3}|{2:N1} {3:D3} {{}}' -f 1,'a',1234.56,7; "
        "'a.b' -replace '(\\w)\\.(\\w)','$2$1'; 'a, b' -split ',\\s*'"
    ),
    "if ('k=v' -match '^(?<key>\\w)=(.)') { $Matches.key; $Matches[0] }; $l -like 'q*'; -split ' a  b '; -join $l",
    "$a.ToUpper().Split(' ')[1]; $a.Substring(1).Trim(); $a.Replace('x','z'); $a.StartsWith('x'); $l.Count; $l[-1]",
    (
        "(1..9)[2..4]; $x, $y = 1,2,3; "
        "$y.Count; $z = @(); $z += 1; $z.Count; [int]'12' + 1; [int]2.5; $u ?? 'd'; $n ? 1 : 2"
    ),
    "3,1,2,1 | Sort-Object -Unique -Descending | Select-Object -Skip 1 -First 1; 1..5 | select -Last 2",
    "1..5 | ? { $_ % 2 } | % -Begin { $s = 0 } -Process { $s += $_ } -End { $s }; (1..4 | measure -Sum).Sum",
    "$o = 'b','a' | % { [pscustomobject]@{N=$_} }; ($o | Sort-Object N).N; $o | ? N -eq a | % N; $o | select -exp N",
    '(\'{"a":[1,{"b":"c"}]}\' | ConvertFrom-Json).a[1].b; [ordered]@{a=1;b=\'x\',$true} | ConvertTo-Json -Compress',
    "iex '$w = 5; $w'; $w; Set-Alias say Write-Output; say hi -there; & 'echo' 1 2; $l.ForEach({ $_.Length })",
    (
        "$h.z = 1; $h['y'] = 2; $h.Keys | Sort-Object; "
        "$h.ContainsKey('K'); [string]::IsNullOrWhiteSpace(' '); [Math]::Max(1,2)"
    ),
    "$k = [Collections.Generic.List[string]]::new(); $k.Add('a'); $k.Add('b'); $k -join '+'; $k -contains 'A'",
    (
        "$PSNativeCommandArgumentPassing = 'Legacy'; "
        "/usr/bin/printf '<%s>\\n' $q c '' 'd e\\' 'f \"g h\"' \"i \\\"$a\\\"\""
    ),
]
FILES = ["a.txt", "b.log", "c d.txt", "sub/e.txt", "sub/f.log", "keep/g.md"]
SOURCES = ["'a.txt'", "'c d.txt','b.log'", "(gci -File).Name", "(Get-ChildItem -r -Filter *.log).FullName", "'gone'"]
REMOVALS = [
    "Remove-Item {0}",
    "{0} | ri -fo",
    "foreach ($f in {0}) {{ if (Test-Path $f) {{ del $f }} }}",
    "{0} | ? {{ $_ -notlike '*b.log' }} | % {{ Remove-Item -LiteralPath $_ }}",
    "$p = @{{Path = {0}; Force = $true}}; Remove-Item @p",
    "function Clean($what) {{ Remove-Item $what -Confirm:$false }}; Clean ({0})",
    "Remove-Item ({0}) -WhatIf",
    "{0} | Sort-Object | Select-Object -Last 1 | Remove-Item",
    "try {{ Remove-Item ({0}) -ea Stop; ri keep -r }} catch {{ ri sub/e.txt }}",
    "Remove-Item -rf ({0})",
    "rm -f ({0})",
]


def ask_pwsh(folder, body, scripts):
    (folder / "scripts.json").write_text(json.dumps(scripts))
    (folder / "driver.ps1").write_text(
        "$start = $pwd; $all = [Collections.ArrayList]::new()\n"
        "foreach ($script in Get-Content -Raw scripts.json | ConvertFrom-Json) "
        f"{{ {body}; $null = $all.Add($result) }}\n"
        "ConvertTo-Json $all -Depth 4 | Set-Content $start/results.json"
    )
    env = {**os.environ, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    command = ["pwsh", "-NoProfile", "-NonInteractive", "-File", "driver.ps1"]
    subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=300)
    return json.loads((folder / "results.json").read_text())


def commands_in(node, text):
    if isinstance(node, nodes.Command):
        words = [text[slice(*each.span)] for each in (node.name, *node.arguments)]
        yield "|".join(word.replace("--% ", "--%|") for word in words)
    if dataclasses.is_dataclass(node):
        node = tuple(getattr(node, field.name) for field in dataclasses.fields(node))
    for child in node if isinstance(node, tuple) else ():
        yield from commands_in(child, text)


def some_words(chance):
    return " ".join("".join(chance.choices(PIECES, k=chance.randint(1, 2))) for _ in range(chance.randint(1, 3)))


def replayed_calls(incident, monkeypatch):
    replayed, replay = [], analysis.replay
    monkeypatch.setattr(analysis, "replay", lambda *given: replayed.extend(replay(*given)) or replayed)
    incident.analyze()
    return replayed


def assert_alike(scripts, ours, real):
    differences = [repr(each) for each in zip(scripts, ours, real, strict=True) if each[1] != each[2]]
    assert not differences, "\n".join(differences)


def test_commands_are_split_into_the_same_words(tmp_path):
    def words(script):
        try:
            return sorted(commands_in(parse(script), script))
        except ParseError:
            return "rejected"

    chance = random.Random(SEED)
    scripts = [*AWKWARD, *SCRIPTS, *(f"tool {some_words(chance)}" for _ in range(300))]
    real = [each if each == "rejected" else sorted(each) for each in ask_pwsh(tmp_path, PARSE, scripts)]
    assert_alike(scripts, map(words, scripts), real)


def test_scripts_print_the_same(tmp_path, monkeypatch):
    chance = random.Random(SEED)
    scripts = [*SCRIPTS, *(f"/usr/bin/printf '<%s>\\n' {some_words(chance)}" for _ in range(120))]
    for operator in ["-eq", "-ne", "-like", "-contains", "-in", "-and", "-or", "-join", "-ceq"] * 8:
        scripts.append(f"{chance.choice(OPERANDS)} {operator} {chance.choice(OPERANDS)}")
    real = ask_pwsh(tmp_path, RUN, [[".", PRELUDE + script] for script in scripts])
    incident = Incident(tmp_path / "incident", shell="pwsh")
    for script in scripts:
        incident.shell(PRELUDE + script, output=None)
    ours = [describe(each.printed) for each in replayed_calls(incident, monkeypatch)]
    assert_alike(scripts, ours, real)


def test_scripts_remove_the_same_files(tmp_path, monkeypatch):
    chance = random.Random(SEED)
    scripts = [form.format(chance.choice(SOURCES)) for form in REMOVALS * 3]
    files = {f"{index}/{name}": "text\n" for index in range(len(scripts)) for name in FILES}
    real = Incident(tmp_path / "real", files)
    ask_pwsh(real.local("."), RUN, [[str(index), script] for index, script in enumerate(scripts)])
    gone = {name for name in files if not real.local(name).exists()}
    # The disk keeps every file, so that the replay alone has to say which of them went.
    incident = Incident(tmp_path / "incident", files, shell="pwsh")
    for index, script in enumerate(scripts):
        incident.shell(script, output=None, workdir=f"{WORKSPACE}/{index}")
    replayed = replayed_calls(incident, monkeypatch)
    effects = [effect for each in replayed for effect in each.effects if getattr(effect, "action", "") == "removed"]
    ours = {effect.path.removeprefix(f"{WORKSPACE}/") for effect in effects if not effect.folder}
    assert gone
    assert [(scripts[int(name.split("/")[0])], name, name in gone) for name in sorted(ours ^ gone)] == []
