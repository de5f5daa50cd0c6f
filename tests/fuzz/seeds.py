"""Small valid inputs to start from, and the words of each format."""

import json
from pathlib import Path

from tests.codex.reading import child, printed, ran
from tests.languages.corpus import AGENT_COMMANDS, AWKWARD
from tests.rollouts import Rollout
from tests.snapshots.test_listing import BODYFILE, MTREE_FULL, MTREE_NESTED, SHA, SUMS

SHELL = [*AWKWARD.values(), *(command for commands in AGENT_COMMANDS.values() for command in commands)]
SHELL_WORDS = r"""\ ' " ` $ ( ) { } [ ] < > | & ; # = ! * ? ~ , .. : / % @ - ${ $( $(( )) (( [[ ]] $' << <<- <<<
    <( =( ;; && || 2>&1 =~ :- @( a=( a[ ${(f) if then elif else fi for in do done while case esac function coproc time
    repeat foreach end"""

POWERSHELL = (Path(__file__).parents[1] / "powershell/awkward.txt").read_text("utf-8").split("\n##\n")
POWERSHELL_WORDS = r"""` ' " “ – $ ( ) { } [ ] | & ; # , . .. :: = += ++ ! ? ?? ?. : - + * / % \ @ @( @{ $( ${
    @' '@ @" "@ <# #> > 2>&1 --% && $_ $env: 0x 1kb 1e 0 -eq -not -f -join -split -replace [int] [char] `u{ if else
    elseif foreach in for while do until switch default try catch finally trap function param begin process end
    return throw class enum using"""

CMD = [
    '@echo off\nset "D=%~dp0docs"\nif not exist "%D%" (echo no) else (\n  rd /s /q "%D%" 2>nul\n) >log.txt\ngoto :eof',
    'for /f "tokens=1,2 delims==" %a in (\'type .env ^| findstr KEY\') do @echo %a=%b >>out.txt && del /q "%a"',
    "setlocal enabledelayedexpansion & for /r docs %f in (*.md\n*.txt) do (set /a n+=1 & ren %f !n:~0,2!.bak)",
    'if /i "%A:x=y%"=="b" call :clean docs || if errorlevel 1 exit /b 2\n:clean\nfor /l %i in (1,1,3) do copy a^\n b%i',
]
CMD_WORDS = r"""( ) & && | || ^ " % %% %~ %1 ! > >> < 2>&1 @ : , ; == \ * ? .. C: /i /s /f /a /l if not exist
    defined equ else for %i in do rem set call goto"""

PATCH = [
    "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** Update File: c\n a\n-b\n+c\n\n*** End Patch",
    "<<'EOF'\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ def f():\n-a\n+b\n c\n@@\n+d\n@@\n e\n-f\n"
    "*** End of File\n*** End Patch\nEOF",
]
PATCH_WORDS = "+ - @@ *** \u2013 \u00a0"
DIFF = [
    "diff --git a/a b/a\nindex 3b18e51..a042389 100644\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    "@@ -5 +5,0 @@\n-d\n\\ No newline at end of file\n",
    'diff --git "a/\\303\\244" b/b c\nsimilarity index 100%\nrename from "\\303\\244"\nrename to b c\ndiff --cc d\n',
    "Binary files a/x and b/x differ\n--- /dev/null\t2026\n+++ b/y\n\x1b[36m@@ -0,0 +1 @@\x1b[m\n+z\r\n",
]
DIFF_WORDS = '+ - @@ --- +++ " \\ \\x \\U \\c , 0 a/ b/ /dev/null and differ \x1b[ m'

REFLOG = [
    f"{'0' * size} {'1' * size} dev <dev@example.com> 1767225600 +0100\tcommit (initial): a\n"
    f"{'1' * size} {'a' * size} dev <> 1767225601 -0000\n"
    for size in (40, 64)
]
REFLOG_WORDS = f"< > + 0 {'a' * 40} {'b' * 24}"

LISTING = [
    *(SUMS, BODYFILE, MTREE_FULL, MTREE_NESTED),
    f"SHA256 (a (b)) = {SHA}\n\\{SHA}  a\\nb\nsha256sum: docs: Is a directory\n",
    f'Algorithm Hash Path\n--------- ---- ----\nSHA256  {SHA}  C:\\a\\b.py\n"SHA256","{SHA}","C:\\c"\n',
    '{"snapshot": "rollout-forensics", "format": 1, "covers": "/a"}\n{"path": "b", "kind": "link", "target": "c"}\n'
    f'{{"path": "c/d", "kind": "file", "size": 5, "modified": 1.5, "mode": 420, "sha256": "{SHA}"}}\n'
    '{"entries": 2}\n',
]
LISTING_WORDS = (
    f'| \\ / . .. = ( ) " {{ [ # -> C: \\000 \\M^ /set /unset all type=dir size= time= mode= ignore SHA256 {SHA}'
)


def _rollouts():
    parent = Rollout(context={"truncation_policy": {"mode": "tokens", "limit": 9}})
    parent.instructions("Never delete.").prompt("Tidy up").shell("rm -r docs; cat .env", "A=b\n")
    parent.shell("bash", process=7, tty=True).stdin(7, "ls\n", "docs\n", 0).refused("git push").user_shell("pwd", "/")
    parent.patch("*** Update File: README.md\n@@\n-# Shop\n+b").tool("shell", {"command": ["sh", "-c", "ls"]}, "docs")
    parent.event(
        "patch_apply_end", call_id="p", changes={"a": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b"}}
    )
    parent.event("mcp_tool_call_end", call_id="m", invocation={"server": "s", "tool": "t"}, result={"Ok": {}})
    script = Rollout().tool("exec", 'text(await tools.exec_command({cmd: "ls"}))', None)
    printed(ran(script, "ls"), "x").record("compacted", {"message": "So far"}).event("thread_rolled_back", num_turns=1)
    header, *items = (record["payload"] for record in Rollout().shell("ls").records)
    documents = [json.dumps(script.records), json.dumps({"session": header, "items": items}, indent=1)]
    indented = "\n".join(json.dumps(record, indent=2) for record in script.records)
    return [parent.text(), script.text(), child(script).shell("ls").text(), indented, *documents]


ROLLOUT = _rollouts()
ROLLOUT_WORDS = (
    r'{ } [ ] " \ , : \ud800 \u0000 null {"timestamp":" "type": "payload": "ordinal":9, < > … Output: $( ` / ..'
)

GIT_FILES = [
    '[remote "o\\"x"] url = "a ;b" \\\n c ; d\n[core]\n\tbare\n',
    "# a\n/docs/**/[!a-c[:digit:]]*.md\n!\\#a?\\ \n**/b/\n",
    *(
        f"DIRC\0\0\0{version}\0\0\0\2" + (chr(1) * 60 + "\0\3\1a/b\0\0\0\0\0\0"[version == "\2" :]) * 2
        for version in "\2\4"
    ),
]
GIT_WORDS = '[ ] " \\ = ; # * ** / ! - ^ [: :] .. \0 link'

SED = [r"1,/t\(w\)o/{s/[a-c]\{1,2\}/\U&\1/2gp;y/ab/cd/}", ":a;$!{N;ba};0~2d;h;G;w out\n2,+1c\\\nx\n\\,a,Iq5"]
SED_WORDS = r"/ \ ; { } , ! $ & ( ) [ ] * + ? | ^ ~ 0 \1 \x \n [:alpha:] s y b t D"
AWK = [
    'BEGIN{FS=",";while(i<2)a[i++]++}/o/,NR==2{$3=substr($1,2,1)^2%3;printf "%-5s%d%c\\n",$0,NF,65>"o"}',
    '{n=split($0,p,/ /);gsub(/a+/,"&");for(k in p)delete p[k]}END{system("rm " (n?$1:0))}',
]
AWK_WORDS = r'/ \ " ; { } ( ) [ ] , $ % * ^ - ++ = ~ | < ? : 0 1e308 NF in if for int length match sprintf next exit'
MAKE = [
    "D ?= docs\nF := $(patsubst %.md,%.o,$(wildcard $(D)/*))\n"
    "all: $(F) | b ; @echo $^ $(word 1,$(F:.o=))\n%.o: %.md\n\t-rm $<\nb::",
    "define f\nrm $(1)\nendef\nifeq ($(A),)\nexport B != ls\nelse\n-include .env\nendif\na: C += 1\n"
    "a:\n\t$(foreach x,$(B),$(call f,$(x));) \\\n $(eval E=$(if $@,$(wordlist 1,2,$(shell pwd))))",
]
MAKE_WORDS = r"$ $( ) ${ } , : = := % \ # ; | 0 ifdef else endif define endef subst filter value .PHONY"
JUST = [
    "set dotenv-load\nd := 'docs' / `pwd` + \"x\"\nalias c := b\n[private]\n"
    "a x='1' *y: (b d) && b\n  @rm {{x}} {{d}}\nb z='':\n  #!/bin/sh\n  ls"
]
JUST_WORDS = r"""{{ }} : := = ' " ` ( ) [ ] + * / \ # @ $ export if else"""
JAVASCRIPT = [
    'const fs = require("fs");'
    'for (const [i, f] of fs.readdirSync("docs").entries()) fs.rmSync(`docs/${f}`, {force: !i})',
    'let {a = 1, ...b} = JSON.parse("{}");'
    'try { "a,b".split(/,/).map(x => x.padEnd(a << 2).slice(-1)) } catch { a **= 2 }',
    "async function f(n) { switch (n % 2) { case 0: return [n].concat(await f(n - 1)) } }"
    "f(2).then(x => x?.at(0).toFixed(1))",
]
JAVASCRIPT_WORDS = (
    r"""( ) [ ] { } , . ... ; = => + - * / ` ${ " \ \u{ 0 1e308 NaN null new typeof .length .repeat( .join("""
)
