"""The table of programs, against the families that hold their models."""

import subprocess
import sys
from importlib import import_module
from pkgutil import iter_modules

import pytest

from forensics.replay import programs
from forensics.replay.programs import text
from tests.incident import Incident


def test_the_table_names_each_model_of_each_family():
    names = [each.name for each in (*iter_modules(programs.__path__), *iter_modules(text.__path__, "text."))]
    names.append("remote.table")
    modules = {name: import_module(f"{programs.__name__}.{name}") for name in names}
    modelled = {family: set(module.PROGRAMS) for family, module in modules.items() if hasattr(module, "PROGRAMS")}
    assert {family: set(names.split()) for family, names in programs.FAMILIES.items()} == modelled


def test_a_name_given_twice_is_refused():
    with pytest.raises(ValueError, match="rm is given twice"):
        programs.lazy_models({"removing": "rm", "copying": "cp rm"})


def test_a_family_is_imported_only_when_it_is_needed(tmp_path):
    incident = Incident(tmp_path).play("rm README.md")
    incident.rollout.write(incident.root)
    script = "import sys, forensics; forensics.analyze((), root='disk', out='case', jobs=1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert {family for family in programs.FAMILIES if f"{programs.__name__}.{family}" in loaded} == {"removing"}
