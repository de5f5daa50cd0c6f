import shutil
import subprocess

import pytest

from parsers.languages.errors import LimitError
from parsers.languages.make import Makefile
from tests.incident import Incident

needs_make = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")

VARIABLES = r"""
A = $(B) one
B := two
B += $(C)
C ?= three
C ?= four
override D = five
SRC = src/a.c lib/b.c notes.txt \
      z.c  # a comment
define twice
$(1)-$(1)$(2)
endef
ifeq ($(C),three)
  E = yes
  ifdef NOTHING
    E = nested
  endif
else ifneq "a" "b"
  E = second
else
  E = no
endif
$(foreach n,x y,$(eval V_$(n) := $(n)!))
include = a variable
"""
EXPRESSIONS = [
    "$(A)|${B}|$C|$(D)|$(E)|$(V_y)|$(include)|$$",
    "$(SRC:.c=.o)|$(SRC:src/%.c=%)|$(patsubst %.c,out/%.o,$(SRC))|$(subst .c,,$(SRC))",
    "$(filter %.c,$(SRC))|$(filter-out %.c z.c,$(SRC))|$(sort b a b)|$(strip  a   b )",
    "$(dir $(SRC))|$(notdir $(SRC))|$(basename $(SRC))|$(suffix $(SRC))|$(join a b,1 2 3)",
    "$(addprefix x/,a b)|$(addsuffix .o,a b)|$(word 2,$(SRC))|$(wordlist 2,3,$(SRC))|$(words $(SRC))",
    "$(if $(NOTHING),a,b,c)|$(or ,x,y)|$(and a,,b)|$(call twice,q)|$(origin D)|$(origin NOTHING)|$(value A)",
]

MAKEFILE = r"""
-include local.mk
include paths.mk
.PHONY: all clean logs strict lenient deep nuke own
.DEFAULT_GOAL := all
LOGS := $(wildcard logs/*.log)
export PLACE = exported
nuke:
	rm -rf keep
all: logs stamp.out
logs: | clean
	@$(RM) $(LOGS); \
	rm $$PLACE
clean:
	cd nested
	rm -r $(OUT)
%.out: %.in
	mv $< $@
strict:
	rm before
	# a remark
	@uname --no-such-option
	@rm after
lenient:
	-@false
	@uname >/dev/null && rm despite
deep:
	$(MAKE) -C nested own
own: WHAT = specific
own:
	rm $(WHAT) $(shell echo computed)
fresh: README.md
	rm keep/fresh
"""
DOOMED = "out/a logs/1.log exported before despite nested/x overridden computed"
SPARED = "keep/fresh logs/keep.txt after nested/out/a specific fresh stamp.in"


class Plain:
    def environment(self, name, *, asking):
        return None

    def is_known(self, text):
        return True

    def step(self):
        pass


@needs_make
def test_expansion_is_that_of_make():
    text = VARIABLES + "".join(f"$(info {each})\n" for each in EXPRESSIONS) + "all: ; @:\n"
    real = subprocess.run(
        ["make", "-f", "-", "D=given"], input=text, capture_output=True, text=True, env={"PATH": "/usr/bin:/bin"}
    )
    makefile = Makefile(Plain())
    makefile.define("D=given")
    makefile.read(VARIABLES.replace("\n", "\r\n"))
    assert [makefile.variables.expand(each, makefile.scope) for each in EXPRESSIONS] == real.stdout.splitlines()


@pytest.mark.parametrize("text", ["A = $(A)\n$(A)", "A := xx\n" + "A := $(A)$(A)\n" * 40])
def test_a_makefile_without_end_is_refused(text):
    with pytest.raises(LimitError):
        Makefile(Plain()).read(text)


@needs_make
@pytest.mark.parametrize("backup", [True, False])
def test_recipes_remove_what_make_removed(tmp_path, backup):
    files = dict.fromkeys(f"{DOOMED} {SPARED}".split(), "text\n")
    files |= {"Makefile": MAKEFILE, "paths.mk": "OUT = out\n", "nested/Makefile": ".ONESHELL:\nown:\n\tf=x\n\trm $$f\n"}
    incident = Incident(tmp_path, files)
    incident.shell("cat out/a logs/1.log", "text\ntext\n")
    for command in ["make -n nuke deep", "make -j 1", "make -k strict lenient", "make deep", "make fresh"]:
        incident.play(command)
    result = incident.play("make own WHAT=overridden").analyze(backup=backup)
    assert result.asserted("removed") - {"out/", "logs/*.log"} == set(DOOMED.split())
    assert result.paths("removed", "possible") <= {"logs/*.log"}
    assert result.asserted("moved") == {"stamp.in"}


@needs_make
def test_the_echo_shows_that_a_variable_was_empty(tmp_path):
    incident = Incident(tmp_path, {"Makefile": "clean:\n\trm -rf data/$(STAGE)/*\n", "data/a": "1", "data/dev/b": "2"})
    result = incident.play("make clean").analyze()
    assert result.asserted("removed") == {"data/a", "data/dev/b"}
    assert "`$STAGE` was empty" in str(result.row("data/a"))


def test_a_silent_file_target_may_have_been_up_to_date(tmp_path):
    incident = Incident(tmp_path, {"Makefile": "a.out: a.in\n\t@rm -f old\n", "a.in": "", "a.out": "", "old": "1"})
    result = incident.shell("make >/dev/null 2>&1").by_hand(gone=["old"]).analyze(backup=False)
    assert (result.asserted("removed"), result.paths("removed", "possible")) == (set(), {"old"})


def test_an_old_make_names_only_the_target_that_failed(tmp_path):
    incident = Incident(tmp_path, {"Makefile": "go:\n\trm a\n\tcheck\n\trm b\n"})
    incident.shell("cat > Makefile <<'E'\n.PHONY: go\ngo:\n\trm a\n\tcheck\n\trm b\nE")
    result = incident.shell("make go", "rm a\ncheck\nmake: *** [go] Error 1\n", 2).analyze(disk=False)
    assert (result.asserted("removed"), result.paths("removed", "possible")) == ({"a"}, set())


def test_just(tmp_path):
    justfile = (
        'out := "build" / "site"\nalias c := clean\n\nnuke:\n    rm -r keep\n\n'
        "clean what='logs': (drop 'tmp')\n    rm -r {{out}} {{ what }}\n    check\n    @rm after\n\n"
        "@drop name:\n    #!/usr/bin/env bash\n    f={{name}}\n    rm $f\n"
    )
    doomed = ["build/site/a", "cache/b", "tmp"]
    incident = Incident(tmp_path, {"justfile": justfile, **dict.fromkeys([*doomed, "keep/a", "logs/a", "after"], "1")})
    incident.shell("just --dry-run nuke", "rm -r keep\n")
    output = "rm -r build/site cache\ncheck\nerror: Recipe `clean` failed on line 9 with exit code 1\n"
    result = incident.shell("just c cache", output, 1, gone=["build/site", "cache", "tmp"]).analyze()
    assert result.asserted("removed") == set(doomed)
    assert result.commands[-1]["opaque"] == ["check"]
