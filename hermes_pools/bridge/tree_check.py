"""The one check of all that a push would leave in a repository, whichever feature or machine has written each file.

The gate's rules keep a text from going out. This looks at what is there already. What this machine has published and
has since taken back is withdrawn, wherever it lies by now. Anything else that must not be there is named.
"""

from collections import defaultdict
from contextlib import suppress
from functools import cache

from ..base.errors import Unreadable, command
from ..base.strings import digest, excerpt
from ..pools.catalog import all_names
from ..pools.comparing import text_digest
from ..pools.entries import Entry, is_narrower
from ..pools.privacy import private_texts
from ..pools.store import read_pool
from . import layout
from .consent import Scope
from .files.page import read_page
from .files.pool_files import SCRIPTS, SharedEntry, is_project_file, owner_of
from .gate.taken_back import PURGED
from .plan import Leftover, withdrawal_id
from .pool_merges import PoolPlanner

_SAME = "has the same text as an entry that is not for this repository"
_ALIKE = "has most of the words of an entry that is not for this repository"


class _TreeCheck:
    def __init__(self, planner: PoolPlanner, machine: str) -> None:
        self.planner, self.plan, self.gate, self.machine = planner, planner.plan, planner.gate, machine
        self.known = private_texts(planner.profile)
        self.purged = set(self.plan.state.purged)
        self.local = cache(self._local)
        # For each project, the ids that its entries had here when they were last in step, by their text's digest.
        self.had: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for path, known in planner.state.pools.items() if self.known.has_declared else ():
            for link in planner.links_before.get(path, known.links):
                self.had[known.project][link.local_text].add(link.local_id)

    def _local(self, pool: str) -> dict[str, Entry]:
        return {entry.text: entry for entry in read_pool(self.planner.profile, pool).entries}

    def _is_marked(self, text: str, path: str) -> bool:
        """Whether somebody here has said that this very text is not for the file's audience."""
        note = self.known.about(text)
        return note is not None and note.is_declared and is_narrower(note.audience, layout.audience_of(path))

    def _is_taken_back(self, project: str, path: str, shared: SharedEntry) -> bool:
        """Whether this machine has removed, purged or narrowed the entry, in whichever of the project's files."""
        text, key = shared.text, text_digest(shared.text)
        if self._is_marked(text, path) and (ids := self.had[project].get(key)):
            entry, note = self.local(project).get(text), self.known.about(text)
            return bool((entry and entry.is_declared_private) or (note and note.entry in ids))
        # A removal stays within one audience: the text may have left a team's file only because it is now for `me`.
        is_removed = key in self.planner.purged or key in self.planner.taken_back.get(layout.in_other_state(path), ())
        return is_removed and text not in self.local(project)

    def _expose(self, where: str, path: str, text: str, reason: str, next_step: str = "") -> None:
        if not self.gate.is_allowed(text):
            keep = command("bridge", "allow", digest(text)[:8])
            next_step = next_step or f"To take it back: {command('bridge', 'withdraw', withdrawal_id(path, text))}"
            step = f"{next_step} -- or, if it may stay: {keep}"
            self.plan.leftovers.append(Leftover(where, path, text, reason, is_exposed=True, next_step=step))

    def _is_purged(self, text: str) -> bool:
        """Whether it was purged, and nobody has saved it here again."""
        if not self.purged or text_digest(text) not in self.purged:
            return False
        return not any(text in self.local(pool) for pool in all_names(self.planner.profile))

    def _fault(self, text: str, path: str) -> str:
        """Why a text must not be in this file, if it must not. A text with a privacy note was judged before."""
        if self._is_marked(text, path):
            return _SAME
        if self._is_purged(text):
            return PURGED
        if self.known.has_declared and self.known.about(text) is None:
            repeated = (note for note in self.known.repeated_by(text) if note.is_declared)
            if any(is_narrower(note.audience, layout.audience_of(path)) for note in repeated):
                return _ALIKE
        return ""

    def _fault_of_document(self, document: str, *, counts_removals: bool) -> str:
        reason = self.gate.taken_back.reason_against(document, counts_removals=counts_removals)
        return reason or (_ALIKE if self.gate.gives_away(document) else "")

    def _next_step(self, path: str) -> str:
        """For a file in which `bridge withdraw` can do nothing."""
        if (owner := owner_of(path)) and owner[1] not in (self.machine, SCRIPTS):
            retire = command("bridge", "retire", owner[1])
            return f"Remove it on the machine {owner[1]} or, if that is gone, run: {retire}"
        return ""

    def pool_file(self, path: str) -> None:
        known, entries = self.plan.state.pools.get(path), self.plan.pools[path].entries
        project = known.project if known and not owner_of(path) else ""
        # Another of the user's machines has widened these, and that waits for approval here.
        leaving = (
            edit
            for each in layout.files_of_project(path)
            if layout.is_personal(each)
            for edit in self.plan.incoming.get(each, ())
        )
        widened = {edit.before.text for edit in leaving if edit.before and not edit.after} if project else ()
        struck = []
        for shared in entries:
            is_asked = bool(self.planner.withdraw) and withdrawal_id(path, shared.text) in self.planner.withdraw
            if shared.text in widened and not is_asked:
                continue
            if is_asked or (project and self._is_taken_back(project, path, shared)):
                struck.append(shared)
            elif fault := self._fault(shared.text, path):
                self._expose(f"entry {excerpt(shared.id)} of {path}", path, shared.text, fault, self._next_step(path))
        if path in self.plan.incoming:  # Once approved, an exposed text would pass for this machine's own, and public.
            named = {each.text for each in self.plan.exposed}
            offers = self.plan.incoming[path]
            self.plan.incoming[path] = [each for each in offers if not (each.after and each.after.text in named)]
        if struck:
            self.planner.strike(known.pool if known else self.plan.pools[path].name, path, struck)

    def mirrors(self, own: set[str]) -> None:
        base, planned = self.planner.base, self.plan.files
        for path in sorted(filter(layout.is_mirror, {*base.paths, *planned})):
            if path in planned:  # It goes, or it has passed the gate.
                continue
            document = (base.read(path) or b"").decode(errors="replace")
            fault = self._fault_of_document(document, counts_removals=True)
            if fault and path in own:
                planned[path] = None
                self.plan.withdraws = True
            elif fault:
                self._expose(path, path, document, fault, "Change its source on the machine that has it, and sync")

    def notes(self) -> None:
        """The files that people write themselves. A fact may well be removed because one of them says it now."""
        base, paths = self.planner.base, (layout.CONTEXT, layout.TEMPLATE, layout.AGENTS_PAGE)
        for path in paths if self.known.has_declared or self.purged else ():
            with suppress(Unreadable):  # Planning the pages reports that.
                page = None if path == layout.CONTEXT else read_page(base, path)
                text = page.notes if page else base.text(path)
                if text and (fault := self._fault_of_document(text, counts_removals=False)):
                    self._expose(path, path, text, fault, "Take it out of that file, and push")

    def unwanted_projects(self, scope: Scope) -> None:
        """A hub may have had a project before it was isolated or deleted. Other machines may use it, so it is named."""
        planner, plan = self.planner, self.plan
        isolated = scope.isolated_files(planner.before, planner.state)
        deleted = {path: name for path, name in plan.state.deleted.items() if is_project_file(path)}
        staying = set()
        for path, name in (deleted | isolated).items():
            if withdrawal_id(path) in planner.withdraw:
                for file in sorted(planner.before.keys() & layout.files_of_project(path)):
                    planner.put(name, file, None)
            elif path in isolated:
                staying.add(name)
                reason = f'belongs to "{name}", which is isolated on this machine'
                plan.leftovers.append(Leftover(path, path, "", reason, is_exposed=True))
            elif planner.before[path].folder is None:
                plan.leftovers.append(Leftover(path, path, "", f'belongs to "{name}", which was deleted here'))
        # Another project may take a path that is free, and must not be mistaken for the one that had it.
        gone = {project.pool for project in scope.isolated} - staying
        plan.state = plan.state.but(
            pools={path: each for path, each in plan.state.pools.items() if each.project not in gone}
        )


def check_tree(planner: PoolPlanner, scope: Scope, machine: str, own_mirrors: set[str]) -> None:
    """Run this once the pool files and the mirrors are planned. The pages are made from its result."""
    check = _TreeCheck(planner, machine)
    check.unwanted_projects(scope)
    for path in list(planner.plan.pools):
        check.pool_file(path)
    check.mirrors(own_mirrors)
    check.notes()
