"""`check`: ask git which entries name something that is gone, and correct those where it was renamed."""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import PoolsError, Refused
from ..base.paths import short_path
from ..base.strings import timestamp
from ..pools.actor import Actor
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.revision import Revision
from ..pools.store import read_pool
from ..pools.transaction import transaction
from ..projects.bindings import folders_of
from .checkouts import Item, ProjectTree, trees_of
from .engine import Named, Stale, find_stale, named_in, unconfirmed
from .survey import Survey, survey


class StaleEntry(NamedTuple):
    pool: str
    entry: Entry
    stale: list[Stale]

    @property
    def corrected(self) -> str | None:
        """The text with each renamed path under its new name."""
        text, parts, at = self.entry.text, [], 0
        for reference, renamed_to in self.stale:
            if renamed_to and reference.start >= at:
                parts += [text[at : reference.start], renamed_to]
                at = reference.end
        return "".join([*parts, text[at:]]) if parts else None


class CheckedProject(NamedTuple):
    project: str
    checked: int = 0  # How many entries.
    findings: Sequence[StaleEntry] = ()
    skipped: str = ""  # Why there is nothing to check it against.
    error: str = ""


def _why_unchecked(profile: Profile, project: str) -> str:
    folders = [] if project in BUILT_IN else folders_of(profile, project)
    if not folders:
        return "it has no folder"
    if existing := [folder for folder in folders if folder.is_dir()]:
        return f"{short_path(existing[0])} is not in a git repository"
    return f"its folder {short_path(folders[0])} is missing"


def _survey(profile: Profile, tree: ProjectTree, entries: Sequence[Entry], named: Named) -> Survey:
    items, open_items = set[Item](), set[Item]()
    for entry in entries:
        references = named.get(entry.text, [])
        still_open = set(unconfirmed(profile, entry, references))
        for reference in references:
            if item := tree.item(reference, entry.text):
                items.add(item)
                if reference in still_open:
                    open_items.add(item)
    return survey(profile, tree, items, open_items)


def _check(profile: Profile, project: str) -> CheckedProject:
    trees = [] if project in BUILT_IN else trees_of(profile, project)
    if not trees:
        return CheckedProject(project, skipped=_why_unchecked(profile, project))
    entries = read_pool(profile, project).entries
    named = named_in(entry.text for entry in entries)
    surveys = [_survey(profile, tree, entries, named) for tree in trees] if named else []
    findings = [StaleEntry(project, entry, stale) for entry, stale in find_stale(profile, entries, named, surveys)]
    return CheckedProject(project, len(entries), findings)


def check(profile: Profile, actor: Actor, projects: Sequence[str]) -> list[CheckedProject]:
    """One project that cannot be checked does not stop the others."""
    actor.check_may_manage(*projects)
    reports = []
    for project in projects:
        try:
            reports.append(_check(profile, project))
        except PoolsError as error:
            reports.append(CheckedProject(project, error=str(error)))
    return reports


class Fixes(NamedTuple):
    made: list[StaleEntry]
    refused: dict[tuple[str, str], str]  # Why not, by pool and text.
    change: Change | None = None


def _correct(revision: Revision, old_text: str, new_text: str) -> None:
    entry = revision.get(old_text)
    if entry is None:
        raise Refused("It has changed meanwhile. Check again.")
    if revision.get(new_text):
        raise Refused("Another entry already has the corrected text. Remove this one.")
    with revision.step():
        revision.change((entry, entry.but(text=new_text, updated=timestamp())))


def fix(profile: Profile, actor: Actor, findings: Sequence[StaleEntry]) -> Fixes:
    """Apply the corrections as one change. Each stands alone, so one that does not fit holds no other back."""
    corrections = [(finding, corrected) for finding in findings if (corrected := finding.corrected)]
    names = {finding.pool for finding, _ in corrections}
    actor.check_may_manage(*names)
    fixes = Fixes([], {})
    if not corrections:
        return fixes
    with transaction(profile, *names) as pools:
        for finding, corrected in corrections:
            try:
                _correct(pools[finding.pool], finding.entry.text, corrected)
                fixes.made.append(finding)
            except Refused as error:
                fixes.refused[finding.pool, finding.entry.text] = str(error)
        change = pools.commit(Change(source=actor.source, action="fix"))
    return fixes._replace(change=change if change.edits else None)
