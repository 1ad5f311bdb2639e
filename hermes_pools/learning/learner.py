"""The conversation that learns, and how we know another agent's again when it is resumed."""

from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.strings import Room
from ..pools.profile import Profile
from .progress import read_progress


class Learner(NamedTuple):
    program: str
    room: Room = Room()  # For a tool's result.
    session_id: str = ""  # Only Hermes says which of its conversations is calling.
    serving_since: float | None = None  # When another agent has started our server.

    def possible_keys(self, profile: Profile) -> list[str]:
        """Which of another agent's conversations it may be: any that was written to while our server ran."""
        if self.serving_since is None:
            return []
        from .conversations import stored_conversations  # Most writes need not wait for the readers.

        stored = stored_conversations(profile, self.program)
        return [each.key for each in stored if each.transcript.changed >= self.serving_since]

    def may_have_read_past(self, profile: Profile) -> bool:
        """Whether it may have read a page from an earlier server."""
        try:
            readers = set(read_progress(profile).readers)
        except Unreadable:  # That must neither stop a save, nor give a learnt fact to the team.
            return True
        return bool(readers) and not readers.isdisjoint(self.possible_keys(profile))
