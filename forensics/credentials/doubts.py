"""Values that look like credentials and may be none: fixtures, examples, and what the agent made up."""

import math
import re
from collections.abc import Iterable

from forensics.credentials.inventory import Credential
from forensics.credentials.search import is_distinctive
from forensics.model import CredentialAction, Place
from parsers import paths
from parsers.git import Repositories
from parsers.light import light
from parsers.records import Role
from parsers.secrets.files import is_credential_file, is_template
from parsers.secrets.placeholders import looks_random

_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__mocks__|testdata|test[-_]data|fixtures?|mocks|e2e|[\w.]+\.tests?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|[^/]*[._-](?:test|spec)\.\w+)$",
    re.IGNORECASE,
)
_EXAMPLE = re.compile(r"(?:^|/)(?:docs?|examples?|samples?)/|\.(?:mdx?|rst|adoc)$", re.IGNORECASE)
_DEPENDENCY = re.compile(r"/(?:node_modules|site-packages|vendor|\.cargo/registry|go/pkg/mod)/")


@light
class Doubt:
    at_most: CredentialAction
    reason: str


def is_for_show(name: str) -> bool:
    """Whether a path within a project is that of a test, an example, documentation or a dependency."""
    return bool(_TEST.search(name) or _EXAMPLE.search(name) or _DEPENDENCY.search(f"/{name}")) or is_template(name)


class Doubts:
    def __init__(self, workspaces: Iterable[str], written: set[str], repositories: Repositories) -> None:
        """`written` are the files that the agent wrote."""
        self._workspaces = sorted(workspaces, key=len, reverse=True)
        self._written, self._repositories = written, repositories

    def about(self, credential: Credential) -> Doubt | None:
        found, sightings = credential.found, credential.sightings
        if not found.value or credential.in_environment:
            return None
        if self._is_made_up(credential):
            return self._made_up(credential)
        if any(sighting.passage.role in (Role.PROMPT, Role.METADATA) for sighting in sightings):
            return None
        files = credential.paths or set(sightings[0].paths if sightings else ())
        files |= {paths.canonical(copy.source) for copy in credential.copies if copy.source}
        if files and all(map(self._is_test, files)):
            # Without a file that is known to hold it, the value may have come from another part of the command.
            traced = credential.holdings or all(_DEPENDENCY.search(f"/{path}") for path in files)
            if (traced and all(map(self._is_published, files))) or not (
                found.strong or any(map(is_credential_file, files))
            ):
                return Doubt(CredentialAction.NONE, "It is a test fixture.")
            return Doubt(CredentialAction.REVIEW, "It was found only among tests: check that it is not a real one.")
        if found.strong:
            return None
        if files and all(self._is_test(path) or self._is_example(path) for path in files):
            action = CredentialAction.REVIEW if is_distinctive(found) else CredentialAction.NONE
            return Doubt(action, "It was found only in examples or documentation.")
        if not looks_random(found.value) and any(is_template(path) for path in files - self._written):
            return Doubt(CredentialAction.REVIEW, "A template has the same value: check whether it is only a default.")
        if not is_distinctive(found) and not any(map(is_credential_file, files)):
            return Doubt(
                CredentialAction.REVIEW, "Only its name suggests that it is a credential: check whether it is."
            )
        return None

    def _is_made_up(self, credential: Credential) -> bool:
        """Whether the agent wrote the value before anything could have shown it to the agent."""
        first = credential.sightings[0] if credential.sightings else None
        if first is None or not first.by_agent:
            return False
        when = first.passage.time.timestamp() if first.passage.time else -math.inf
        versions = (holding.version for holding in credential.holdings)
        return all(version.path in self._written and version.since > when - 1 for version in versions)

    def _made_up(self, credential: Credential) -> Doubt | None:
        files = credential.paths | set(credential.sightings[0].paths)
        for_show = bool(files) and all(self._is_test(path) or self._is_example(path) for path in files)
        if credential.found.strong and not for_show:
            return None  # a model seldom invents a well-formed token, so it had it from where the logs do not show
        sent = any(each.place is Place.NETWORK and each.certainty.asserted for each in credential.exposures)
        if not for_show and (sent or any(map(is_credential_file, files))):
            return Doubt(CredentialAction.REVIEW, "The agent seems to have made it up: replace it if it is in use.")
        return Doubt(CredentialAction.NONE, "The agent made it up: nothing held it before the agent wrote it.")

    def _relative(self, path: str) -> str:
        """What lies above a workspace says nothing of the files in it."""
        workspace = next((each for each in self._workspaces if paths.is_within(path, each)), None)
        if workspace:
            return paths.relative(path, workspace)
        return paths.basename(path) if path.startswith("/") or paths.is_windows(path) else path

    def _is_test(self, path: str) -> bool:
        return bool(_TEST.search(self._relative(path)) or _DEPENDENCY.search(f"/{path}"))

    def _is_example(self, path: str) -> bool:
        return is_template(path) or bool(_EXAMPLE.search(self._relative(path)))

    def _is_published(self, path: str) -> bool:
        repository = self._repositories.containing(paths.parent(path)) if self._relative(path) != path else None
        tracked = repository is not None and paths.relative(path, repository.work_tree) in repository.index()
        return tracked or bool(_DEPENDENCY.search(f"/{path}"))
