"""Git repositories in the evidence, read without running or changing anything in them."""

from parsers.git.discovery import Repositories
from parsers.git.objects import Commit, IndexEntry, TreeEntry
from parsers.git.reflog import ReflogEntry
from parsers.git.repository import Repository

__all__ = ["Commit", "IndexEntry", "ReflogEntry", "Repositories", "Repository", "TreeEntry"]
