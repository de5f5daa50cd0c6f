"""What programs do. Each module here has `PROGRAMS`, its models by the program's name."""

from collections.abc import Mapping
from importlib import import_module
from pkgutil import iter_modules

from forensics.replay.process import Program

PROGRAMS: Mapping[str, Program] = {
    name: model
    for module in iter_modules(__path__, f"{__name__}.")
    for name, model in getattr(import_module(module.name), "PROGRAMS", {}).items()
}
