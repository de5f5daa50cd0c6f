"""Programs that run a project's own recipes and scripts, and those that install and release packages."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.projects import just, make, managers, npm, npm_tools

PROGRAMS: Mapping[str, Program] = {
    **managers.PROGRAMS,
    **npm.PROGRAMS,
    **npm_tools.PROGRAMS,
    **dict.fromkeys(["make", "gmake", "gnumake", "mingw32-make"], make.make),
    "just": just.just,
}
