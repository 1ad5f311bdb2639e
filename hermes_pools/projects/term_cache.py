"""The matcher for a session, which checks every message and cannot visit every project's folder for that."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..base.documents import load, save
from ..base.errors import PoolsError
from ..base.migrations import Versioned
from ..base.text import digest
from ..base.version import __version__
from ..pools.catalog import project_names
from ..pools.profile import Profile
from .mentions import Mentions
from .terms import Term, terms_of


class StoredTerms(Versioned):
    """Derived from the projects, and safe to delete."""

    signature: str
    terms: str = Field(description="As JSON, since there may be more of them than a list may have.")


def _signature(profile: Profile) -> str:
    """Changes with the names, folders and aliases. A changed origin shows once a session has run there."""
    folders = (profile.machine / "claims", profile.machine / "bindings")
    times = [str(folder.stat().st_mtime_ns) for folder in folders if folder.exists()]
    settings = profile.settings.model_dump_json(include={"projects"})
    return digest(__version__, str(Path.home()), settings, *times, *project_names(profile))


_matchers: dict[Path, tuple[str, Mentions]] = {}


def _terms(profile: Profile, signature: str) -> list[Term]:
    path = profile.machine / "terms.json"
    with suppress(PoolsError, ValueError, TypeError):
        if (stored := load(path, StoredTerms)) and stored.signature == signature:
            return [Term(*each) for each in json.loads(stored.terms)]
    terms = terms_of(profile, project_names(profile))
    with suppress(PoolsError):
        if terms:
            save(path, StoredTerms(signature=signature, terms=json.dumps(terms)), durable=False)
    return terms


def current_mentions(profile: Profile) -> Mentions:
    signature, known = _signature(profile), _matchers.get(profile.home)
    if known is None or known[0] != signature:
        known = _matchers[profile.home] = signature, Mentions(_terms(profile, signature))
    return known[1]
