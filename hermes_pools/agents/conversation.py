"""What another agent's session is given unasked: facts at its start, and those with `paths` when a file is touched."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from ..base.agents import AgentName
from ..base.documents import Records
from ..base.errors import PoolsError
from ..base.file_times import DAY, is_older, take_daily_turn
from ..base.locks import file_lock
from ..base.models import Versioned
from ..base.strings import counted
from ..bridge.loaded import already_loaded
from ..pools.entries import DELIMITER, Entry
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.search.archives import scoped_entries
from ..pools.store import Pool, read_pool
from ..session.block import framed, has_archived, header, may_be_named, quoted, shown_texts, unloaded_block
from ..session.delivery import Recall, tag_for
from ..session.phrases import IN_OTHER_AGENTS
from ..stale.engine import why_stale, with_note
from .quiet import records_folder
from .visit import Visit, visit

_KEPT_SECONDS = 30 * DAY
_LOCK_SECONDS = 1


class GivenRecord(Versioned):
    at_start: list[str] = Field(default_factory=list, description="A tag for each fact.")
    by_path: list[str] = Field(default_factory=list)


class Given(NamedTuple):
    at_start: set[str]
    by_path: set[str]


@contextmanager
def given_to(profile: Profile, conversation: str) -> Iterator[Given]:
    """Changes to the sets are saved. Where that cannot be done, a fact may come twice, which is better than never."""
    records, stored = Records(records_folder(profile.home), GivenRecord), GivenRecord()
    with ExitStack() as stack:
        if conversation:
            with suppress(PoolsError):  # An agent runs the hooks of parallel tool calls side by side.
                stack.enter_context(file_lock(profile.machine / "hooks.lock", _LOCK_SECONDS))
            with suppress(PoolsError):
                stored = records.get(conversation) or stored
        given = Given(set(stored.at_start), set(stored.by_path))
        yield given
        revised = stored.but(at_start=sorted(given.at_start), by_path=sorted(given.by_path))
        if conversation and revised != stored:
            with suppress(PoolsError):
                records.put(conversation, revised, durable=False)


def prune_when_due(profile: Profile) -> None:
    """Once a day, remove what has not changed for a month. No agent says when a session is gone for good."""
    folder = records_folder(profile.home)
    with suppress(OSError):
        if take_daily_turn(folder / "pruned"):
            for path in folder.iterdir():
                if is_older(path, _KEPT_SECONDS if path.suffix in (".json", ".folder") else DAY):
                    path.unlink()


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


Kept = Literal["nothing", "tool results", "everything", "another session's"]
"""What a conversation that starts or goes on still holds of what we gave it."""


class AgentSession:
    """`conversation` tells it from the agent's others. If it is empty, nothing is recorded."""

    def __init__(self, profile: Profile, folder: Path | None, agent: AgentName | None, conversation: str = "") -> None:
        self.visit, self.conversation = visit(profile, folder, agent, agent or "hook"), conversation
        self.profile = self.visit.profile
        self.projects = self.visit.projects if profile.settings.memory_enabled else []
        self.agent, self.folder = agent, folder

    def _has_anyway(self, touched: Sequence[Path] = ()) -> Callable[[Entry], bool]:
        """A test of whether the repository's own files give the agent an entry."""
        if self.folder is None:
            return lambda _: False
        is_loaded, start = already_loaded(self.agent, self.folder), Path(os.path.realpath(self.folder))
        if any(start in Path(os.path.realpath(path)).parents for path in touched):
            return is_loaded
        # Claude Code applies no rule with paths to a file outside the folder that it was started in.
        return lambda entry: is_loaded(entry.but(paths=None))

    def start(self, cap: Cap, kept: Kept = "nothing") -> str:
        if not self.projects:
            return ""
        with given_to(self.profile, self.conversation) as given:
            if kept in ("nothing", "tool results"):
                given.at_start.clear()
            if kept == "nothing":
                given.by_path.clear()
            text = Briefing(self.visit, cap, given.at_start, self._has_anyway()).text()
        prune_when_due(self.profile)
        return "" if kept == "another session's" else text

    def after_move(self, cap: Cap) -> str:
        """The facts of the folder that the user has moved the session to, apart from those that it has."""
        with given_to(self.profile, self.conversation) as given:
            return (
                Briefing(self.visit, cap, given.at_start, self._has_anyway(), has_moved=True).text()
                if self.projects
                else ""
            )

    def has_scoped_facts(self) -> bool:
        return any(scoped_entries(self.profile, project) for project in self.projects)

    def touch(self, cap: Cap, paths: Sequence[Path], *, loads_rules: bool) -> str:
        """`loads_rules` says whether this tool makes the agent load the repository's rules for these paths."""
        has_anyway = self._has_anyway(paths if loads_rules else ())
        with given_to(self.profile, self.conversation) as given:
            actor, seen = self.visit.actor, given.by_path
            recall = Recall(self.profile, actor, self.projects, seen, cap.most, cap.length, has_anyway)
            return recall.for_paths(paths)


def _utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _utf8_bytes(text: str) -> int:
    return len(text.encode())


_WHOLE = Cap(sys.maxsize)
_STRICTEST_HOOK = Cap(10_000, _utf8_bytes)
_HOOKS: dict[AgentName | None, Cap] = {"claude": Cap(10_000, _utf16_units), "codex": _STRICTEST_HOOK, "gemini": _WHOLE}
_INSTRUCTIONS: dict[AgentName | None, Cap] = {"opencode": _WHOLE, None: Cap(3_900, _utf16_units)}


def hook_cap(agent: AgentName | None) -> Cap:
    return _HOOKS.get(agent, _STRICTEST_HOOK)


def instructions_cap(agent: AgentName | None) -> Cap | None:
    """None for an agent that gets its facts by hook."""
    return _INSTRUCTIONS.get(agent)
