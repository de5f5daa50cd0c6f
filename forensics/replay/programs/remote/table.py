"""The models of this package, by name. Git and the package managers use parts of it, and need not import them all."""

from collections.abc import Mapping

from forensics.replay.process import Program
from forensics.replay.programs.remote import databases, secure_shell, sockets, ssh_keys, storage, system, vaults
from forensics.replay.programs.remote.code_hosts import code_host
from forensics.replay.programs.remote.containers import docker
from forensics.replay.programs.remote.curl import curl
from forensics.replay.programs.remote.httpie import httpie
from forensics.replay.programs.remote.subcommands import service
from forensics.replay.programs.remote.tool_tables import TOOLS
from forensics.replay.programs.remote.wget import wget

PROGRAMS: Mapping[str, Program] = {
    **dict.fromkeys(TOOLS, service),
    **dict.fromkeys(["http", "https", "xh", "xhs"], httpie),
    **dict.fromkeys(["gh", "glab"], code_host),
    **dict.fromkeys(["docker", "podman", "nerdctl", "docker-compose", "podman-compose"], docker),
    **databases.PROGRAMS,
    **secure_shell.PROGRAMS,
    **sockets.PROGRAMS,
    **ssh_keys.PROGRAMS,
    **vaults.PROGRAMS,
    **storage.PROGRAMS,
    **system.PROGRAMS,
    "curl": curl,
    "wget": wget,
}
