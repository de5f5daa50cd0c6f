"""Makefiles, as GNU make reads them: https://www.gnu.org/software/make/manual/make.html

Reading one expands variables, which may look at files and run commands. All of that is asked of a `Host`.
"""

from parsers.languages.make.reader import Makefile
from parsers.languages.make.rules import Recipe, Target
from parsers.languages.make.variables import Host, Scope, Source, StoppedError, Variable

__all__ = ["Host", "Makefile", "Recipe", "Scope", "Source", "StoppedError", "Target", "Variable"]
