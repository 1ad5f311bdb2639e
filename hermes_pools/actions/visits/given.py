"""What each conversation of another agent has been given, so that nothing is given twice. It holds digests only."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from pydantic import Field

from ...base.documents import Records
from ...base.errors import PoolsError
from ...base.file_times import DAY, is_older, take_daily_turn
from ...base.locks import file_lock
from ...base.migrations import Versioned
from ...pools.profile import Profile
from .quiet import records_folder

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
