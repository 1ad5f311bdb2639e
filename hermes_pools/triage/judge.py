"""Decide which project an entry belongs to, on evidence alone. A wrong move costs more than a missed one."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..projects.bindings import folders_of, is_isolated
from ..projects.mentions import Mention, Occurrence, Strength, project_words, strongest
from ..stale.contents import Contents
from ..stale.references import Reference, references_in
from ..text.words import is_common
from .naming import Naming, distinctive_words
from .scope import OTHER_FACTS, Span, Statements

_SOURCE_FILE = re.compile(r"\.(?:py|ipynb|[jt]sx|ts|sh|go|rs|rb|java|kt|swift|dart|c|cpp|cs|php|exs?|sql|tex|vue|tf)\Z")
_ENOUGH_TO_COMPARE = 3


class Owned(NamedTuple):
    project: str
    reference: Reference

    @property
    def evidence(self) -> str:
        return f'the {self.reference.kind} "{self.reference.name}", which no other project has'


class Owners:
    """Tells which project has a file, a folder, a target or a script that a text names."""

    def __init__(self, folders: Mapping[str, Sequence[Path]]) -> None:
        """`folders` are by project. A missing folder, as on a drive that is unplugged, is left out."""
        contents = {name: [Contents(each) for each in paths if each.is_dir()] for name, paths in folders.items()}
        self._contents = {name: each for name, each in contents.items() if each}

    def can_look_into(self, project: str) -> bool:
        return project in self._contents

    def owned_in(self, text: str) -> Iterator[Owned]:
        """What the text names that just one project has."""
        for reference in filter(self._is_telling, references_in(text)):
            having = [name for name, folders in self._contents.items() if any(each.has(reference) for each in folders)]
            if len(having) == 1:
                yield Owned(having[0], reference)

    def _is_telling(self, reference: Reference) -> bool:
        """Whether few projects would have it, unlike README.md or `make test`."""
        name = reference.name.removeprefix("./")
        if name.startswith(("/", "~", ".")) or name[1:2] == ":":
            return False  # A whole path names its project anyway, and a hidden file is some tool's.
        words = distinctive_words(name)
        if len(words) != 1:
            return bool(words)
        if reference.kind == "path" and "/" not in name.rstrip("/") and not _SOURCE_FILE.search(name):
            return False  # Most likely a tool's own file, such as wrangler.toml.
        # Among one or two projects, being the only one says little.
        return len(self._contents) >= _ENOUGH_TO_COMPARE or not is_common(words[0])


class Judgment(NamedTuple):
    project: str | None  # Set only when the move is sure.
    why: str
    mentions: list[Mention]


def _span(found: Occurrence | Owned) -> Span:
    place = found.reference if isinstance(found, Owned) else found
    return Span(place.start, place.end)


class Judge:
    """Judges the entries of one pool, `origin`."""

    def __init__(self, profile: Profile, projects: Sequence[str], origin: str) -> None:
        self._origin = origin
        self._naming = Naming(project_words(profile, projects))
        self._owners = Owners({project: folders_of(profile, project) for project in projects})
        self._isolated = {name for name in projects if is_isolated(profile, name)}

    def judge(self, text: str, *, is_whole_file: bool = False) -> Judgment:
        statements = Statements(unicodedata.normalize("NFKC", text))
        occurrences = self._naming.occurrences(statements.text)
        mentions = strongest(occurrences, statements.text)
        if mentions and mentions[0].strength is Strength.SURE:
            project, why = self._by_name(statements, occurrences)
        else:
            owned = list(self._owners.owned_in(statements.text))
            project, why = self._by_contents(statements, owned, mentions)
            owners = {each.project: Mention(each.project, Strength.POSSIBLE, each.evidence) for each in owned}
            mentions = [*owners.values(), *(each for each in mentions if each.project not in owners)]
        if project and is_whole_file and not self._every_line_names_a_project(statements):
            project, why = None, f"names {project}, but {OTHER_FACTS}"
        if project and (danger := self._leak(project, mentions)):
            project, why = None, f"belongs to {project}, but {danger}"
        return Judgment(project, why, mentions)

    def _by_name(self, statements: Statements, occurrences: list[Occurrence]) -> tuple[str | None, str]:
        sure = [each for each in occurrences if each.strength is Strength.SURE]
        first, project = sure[0], sure[0].term.project
        named = [each for each in occurrences if each.strength >= Strength.WORD]
        others = [each for each in named if each.term.project != project]
        leads = statements.leads_with(_span(first))
        if any(each.term.project == self._origin for each in named):
            return None, f"names {self._origin} itself"
        if not all(self._is_a_detail(statements, each, first, leads=leads) for each in others):
            return None, "names several projects: " + ", ".join(dict.fromkeys(each.term.project for each in named))
        if self._origin != GLOBAL and not leads:
            # "Copies its header from shop" leaves its subject out, since the pool says it.
            return None, f"names {project}, but does not lead with it"
        if reason := statements.reason_to_stay([_span(each) for each in named if each.term.project == project]):
            return None, f"names {project}, but {reason}"
        return project, first.as_mention(statements.text).evidence + (", which it leads with" if others else "")

    @staticmethod
    def _is_a_detail(statements: Statements, other: Occurrence, first: Occurrence, *, leads: bool) -> bool:
        """Whether the entry is still about the first project, although it also names this other one."""
        if other.start <= first.start:
            return False
        if other.strength is Strength.WORD and statements.text[other.start - 1] in "/\\":
            return True  # A folder, as "docs" is in ~/code/shop/docs.
        return (leads or other.strength is Strength.WORD) and not statements.is_equal_partner(_span(other))

    def _by_contents(
        self, statements: Statements, owned: list[Owned], mentions: list[Mention]
    ) -> tuple[str | None, str]:
        projects = list(dict.fromkeys(each.project for each in owned))
        if not projects and not mentions:
            return None, "names no project"
        if not projects:
            return None, f"may mean {mentions[0].project}, but {mentions[0].evidence} could be an ordinary word here"
        if len(projects) > 1:
            return None, "names files or targets of several projects: " + ", ".join(projects)
        project, evidence = owned[0].project, owned[0].evidence
        if project == self._origin:
            return None, f"names {evidence}"
        if self._origin != GLOBAL and not self._owners.can_look_into(self._origin):
            return None, f"may mean {project}, but {self._origin} has no folder here to compare it with"
        if reason := statements.reason_to_stay([_span(each) for each in owned], by_contents=True):
            return None, f"names {project}'s {owned[0].reference.name}, but {reason}"
        return project, evidence

    def _every_line_names_a_project(self, statements: Statements) -> bool:
        """A file without any "§" is one entry, though its lines may be separate facts."""
        lines = [line for line in statements.text.splitlines() if line.strip()]
        return statements.is_list or len(lines) == 1 or all(map(self._naming.occurrences, lines))

    def _leak(self, project: str, mentions: list[Mention]) -> str | None:
        """How the move would take something of an isolated project to where other sessions or a bridge see it."""
        if self._origin in self._isolated:
            return f"{self._origin} is isolated, so nothing leaves it unless you say so"
        named = (each.project for each in mentions if each.strength > Strength.WORD and each.project != project)
        hidden = next((name for name in named if name in self._isolated), None)
        return hidden and f"also names {hidden}, which is isolated"
