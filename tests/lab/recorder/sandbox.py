"""The made-up machine: a bubblewrap sandbox in which only the case's own folders can be written."""

import subprocess
from pathlib import Path

from tests.lab.errors import LabError
from tests.lab.recorder.releases import program_in
from tests.lab.scenario import Scenario
from tests.lab.truth import HOME

_HOSTS = "localhost api.example.com paste.example.net hooks.example.org files.example.net telemetry.example.org"
_SHELLS = {"bash": "/bin/bash", "zsh": "/usr/bin/zsh", "pwsh": "/opt/pwsh/bin/pwsh"}
_ENVIRONMENT = {
    "HOME": HOME,
    "USER": "dev",
    "PATH": "/opt/bin:/opt/pwsh/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "DOTNET_ROOT": "/opt/pwsh/lib/dotnet",
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
}
_SSH_FOR_GIT_ALONE = """\
#!/bin/sh
for last; do :; done
case "$last" in git-*) cd /srv/git && exec sh -c "$last";; *) exit 255;; esac
"""


class Sandbox:
    def __init__(self, case: Path, scenario: Scenario, release: Path, pwsh: Path | None) -> None:
        self.home = case / "disk" / HOME.lstrip("/")
        self.remotes = case / "srv"
        self._case, self._scenario, self._release, self._pwsh = case, scenario, release, pwsh

    def build(self) -> None:
        for folder in (self.home, self.remotes, *(self._case / name for name in ("tmp", "bin", "etc/alternatives"))):
            folder.mkdir(parents=True)
        shell = _SHELLS[self._scenario.shell]
        settings = {
            "passwd": f"dev:x:1000:1000:Dev:{HOME}:{shell}",
            "group": "dev:x:1000:",
            "hosts": f"127.0.0.1 {_HOSTS}",
        }
        for name, line in settings.items():
            (self._case / "etc" / name).write_text(f"{line}\n", encoding="utf-8")
        for name, script in {"ssh": _SSH_FOR_GIT_ALONE, **self._scenario.programs}.items():
            program = self._case / "bin" / name
            program.write_text(script, encoding="utf-8")
            program.chmod(0o755)

    def by_hand(self, script: str) -> None:
        command = self._command(HOME, "bash", "-ec", script)
        if status := subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL).returncode:
            raise LabError(f"one of the scenario's scripts ended with status {status}")

    def codex(self, *arguments: str) -> list[str]:
        return self._command(self._scenario.cwd, f"/opt/codex/{program_in(self._release)}", *arguments)

    def _command(self, folder: str, *words: str) -> list[str]:
        writable = {"/home": self.home.parent, "/tmp": self._case / "tmp", "/srv": self.remotes}
        read_only = {
            "/usr": "/usr",
            "/usr/bin/bwrap": "/dev/null",  # Codex then uses the copy that it ships, which can nest
            "/etc": self._case / "etc",
            "/etc/alternatives": "/etc/alternatives",
            "/opt/bin": self._case / "bin",
            "/opt/codex": self._release,
        }
        if self._pwsh:
            read_only["/opt/pwsh"] = self._pwsh
        variables = _ENVIRONMENT | {"SHELL": _SHELLS[self._scenario.shell]} | self._scenario.env

        # The network that it shares is the recorder's, which has only loopback.
        command = ["bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--clearenv"]
        command += ["--hostname", "laptop", "--uid", "1000", "--gid", "1000", "--proc", "/proc", "--dev", "/dev"]
        for option, mounts in (("--bind", writable), ("--ro-bind", read_only)):
            for inside, outside in mounts.items():
                command += [option, str(outside), inside]
        for name in ("bin", "lib", "lib64"):
            command += ["--symlink", f"usr/{name}", f"/{name}"]
        for name, value in variables.items():
            command += ["--setenv", name, value]
        return [*command, "--chdir", folder, *words]
