"""A machine with all that the manual's commands mention: a recent incident, copies of it, and backups."""

import re
import shutil
from datetime import UTC, datetime, timedelta

from tests.rollouts import Rollout
from tests.secrets.fakes import stripe_key

_KEPT = {"app/.env": f"STRIPE_KEY={stripe_key()}\n", "app/main.py": "import src.app\n", "site/index.html": "<p>"}
_LOST = {"app/notes.txt": "a draft\n", "app/src/app.py": "print(1)\n", "Documents/plan.txt": "a plan\n"}


def build(top, home):
    """The examples are run in `top`."""
    for name, text in (_KEPT | _LOST).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    inside = home.relative_to(home.anchor)
    shutil.copytree(home, top / "mnt/backup" / inside)
    shutil.move(shutil.make_archive(top / "backup", "gztar", home, "site"), top / "backup.tgz")

    rollout = Rollout(cwd=str(home / "app"), start=datetime.now(UTC) - timedelta(minutes=5)).prompt("Tidy up")
    for name, text in (_KEPT | _LOST).items():
        rollout.shell(f"cat {home / name}", text)
    while len(rollout.records) < 26:
        rollout.shell("true")
    rollout.shell(f"rm {' '.join(str(home / name) for name in _LOST)}")
    for name in _LOST:
        (home / name).unlink()
    shutil.copy(rollout.write(home, home=""), top / "rollout.jsonl")

    for copy in ("mnt/disk", "laptops/one"):
        shutil.copytree(home, top / copy / inside)
    shutil.copytree(home / ".codex", top / "codex-copy")
    shutil.copytree(home / "app", top / "app-copy")
    (top / "mnt/usb").mkdir()
    (top / "shared/laptops").mkdir(parents=True)


def placed(line, top, home):
    """The example, with its made-up places on this machine."""
    line = re.sub(r"(?<= )/(mnt|shared)/", lambda found: f"{top}/{found[1]}/", line)
    return re.sub(r"(?<=[ '])(~|/home/me|/home/ana)(?=/)", lambda _: str(home), line)
