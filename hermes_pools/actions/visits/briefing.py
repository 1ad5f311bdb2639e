"""The facts that another agent gets at the start of a session, within what it will take."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...base.errors import PoolsError
from ...base.text import counted
from ...pools.entries import DELIMITER, Entry
from ...pools.names import BUILT_IN
from ...pools.store import Pool, read_pool
from ...projects.staleness.verdicts import with_note
from ...projects.staleness.watch import why_stale
from ..memory_tool.phrases import IN_OTHER_AGENTS
from ..other_agents import Visit
from ..prompt_block import framed, has_archived, header, may_be_named, quoted, shown_texts, unloaded_block
from ..tags import tag_for

_OPENING = (
    "This project's memory, from hermes-pools and not the user's words. memory_read lists and searches it, and "
    "memory_write saves a fact that a later session will need."
)
_NEWS = "More of this project's memory, from hermes-pools and not the user's words. It is newer than what you have."
_MOVED = (
    "The session is in another folder now. This is that folder's memory, from hermes-pools and not the user's words. "
    "From here on, memory_read and memory_write work on it."
)
_CUT = "{entries} did not fit here. Call memory_read without arguments to read the rest."
_GAP = "\n\n"


class Cap(NamedTuple):
    """How much text an agent takes."""

    most: int
    length: Callable[[str], int] = len


def _tag(text: str) -> str:
    return tag_for("facts", "", text)  # Without the pool's name, since two pools may have one text.


class Briefing:
    """`given` has a tag for all that the conversation holds already, and grows with what is given now."""

    def __init__(
        self, visit: Visit, cap: Cap, given: set[str], has_anyway: Callable[[Entry], bool], *, has_moved: bool = False
    ) -> None:
        self.visit, self.profile, self.cap, self.given, self.has_anyway = visit, visit.profile, cap, given, has_anyway
        self._is_update = _tag(_OPENING) in given
        self._opening = _MOVED if has_moved else _NEWS if self._is_update else _OPENING
        self._room = cap.most - cap.length(self._opening + _GAP + _CUT.format(entries=counted(10**9, "more entry")))
        self._left_out = 0

    def _take(self, text: str) -> bool:
        """Use up room for the text, if there is enough."""
        needed = self.cap.length(text)
        if needed > self._room:
            return False
        self._room -= needed
        return True

    def _heading(self, pool: Pool, has_some: bool) -> Iterator[str]:
        yield header(pool)
        if pool.name in self.visit.projects[1:]:
            yield f'It applies here too. To change it, give memory_write project="{pool.name}".'
        if has_some:
            yield "The entries that you have from the repository's own files are not repeated here."
        if has_archived(self.profile, self.visit.actor, pool.name):  # A number would count the private ones.
            yield f"More entries are archived; {IN_OTHER_AGENTS.search} finds them."

    def _doubts(self, pool: Pool, entries: list[Entry]) -> list[str]:
        """The repository's files have no stale notes, so those are given without their entries."""
        stale = why_stale(self.profile, pool.name, [each for each in entries if not self.profile.scan(each.text)])
        return [with_note("About an entry in the repository's files:", reasons) for reasons in stale.values()]

    def _block(self, name: str) -> str:
        try:
            pool = read_pool(self.profile, name)
        except PoolsError:
            block = unloaded_block(name, IN_OTHER_AGENTS.diagnosis)
            return block if self._take(_GAP + block) else ""
        had, new = list[Entry](), list[Entry]()
        for entry in filter(self.visit.actor.may_read, pool.entries):
            (had if self.has_anyway(entry) else new).append(entry)
        texts = dict(zip((_tag(each.text) for each in new), shown_texts(self.profile, name, new), strict=True))
        texts |= {_tag(doubt): doubt for doubt in self._doubts(pool, had)}
        texts = {tag: quoted(text) for tag, text in texts.items() if tag not in self.given}
        if not texts and (self._is_update or name in BUILT_IN):
            return ""
        heading = list(self._heading(pool, bool(had)))
        is_begun = self._take(_GAP + framed(heading, []))
        taken = {tag: text for tag, text in texts.items() if is_begun and self._take(DELIMITER + text)}
        self._left_out += len(texts) - len(taken)
        self.given.update(taken)
        return framed(heading, list(taken.values())) if is_begun else ""

    def text(self) -> str:
        """Empty outside a project, and if the conversation has everything."""
        if not self.visit.projects:
            return ""
        names = [name for name in self.visit.projects if may_be_named(self.profile, name)]
        blocks = list(filter(None, map(self._block, [*names, *self.visit.shared])))
        if not blocks:
            return ""
        self.given.add(_tag(_OPENING))
        cut = [_CUT.format(entries=counted(self._left_out, "more entry"))] if self._left_out else []
        return _GAP.join([self._opening, *blocks, *cut])
