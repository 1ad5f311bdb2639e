"""The words by which a text can name each project: its name, aliases, spelled-out forms, folders and origin."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ..base.paths import short_path
from ..pools.names import name_key
from ..pools.profile import Profile
from .bindings import folders_of
from .repository import repository_of

Kind = Literal["name", "alias", "spelled-out name", "path", "folder", "origin"]
_WORDS_OF_A_NAME = re.compile(r"[-_ ]+|(?<=[a-z])(?=[A-Z])")


class Term(NamedTuple):
    project: str
    kind: Kind
    text: str


def _spellings(project: str, kind: Kind, name: str) -> Iterator[Term]:
    """For tide-watch, also "tide watch", tide_watch and TideWatch."""
    yield Term(project, kind, name)
    words = _WORDS_OF_A_NAME.split(name)
    if len(words) > 1 and all(words):
        forms = {"-".join(words), "_".join(words), "".join(words)}
        yield from (Term(project, kind, form) for form in sorted(forms) if form.lower() != name.lower())
        if " " not in name:
            yield Term(project, "spelled-out name", " ".join(words))


def _of_folder(project: str, folder: Path) -> Iterator[Term]:
    if folder != Path.home() and folder != folder.parent:
        short = short_path(folder)
        paths = (str(folder), folder.as_posix(), short, short.replace("\\", "/"), short.replace("~", "$HOME", 1))
        yield from (Term(project, "path", path) for path in paths)
        yield Term(project, "folder", folder.name)
    repository = repository_of(folder)
    if repository and repository.origin and repository.root == folder:
        parts = repository.origin.split("/")
        yield Term(project, "origin", parts[-1])
        yield Term(project, "origin", "/".join(parts[-2:]))


def terms_of(profile: Profile, projects: Sequence[str]) -> list[Term]:
    names, terms = set(map(name_key, projects)), []
    for project in projects:
        settings = profile.settings.project(project)
        aliases = [alias for alias in (settings.aliases if settings else ()) if name_key(alias) not in names]
        spellings = [
            *_spellings(project, "name", project),
            *(each for alias in aliases for each in _spellings(project, "alias", alias)),
        ]
        # With both my-app and my_app, each name means its own project alone.
        terms += [term for term in spellings if term.text == project or name_key(term.text) not in names]
        terms += [term for folder in folders_of(profile, project) for term in _of_folder(project, folder)]
    return list(dict.fromkeys(terms))
