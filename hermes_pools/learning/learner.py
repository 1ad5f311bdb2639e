"""The conversation that learns, and how we know another agent's again when it is resumed."""

from typing import TYPE_CHECKING, NamedTuple

from ..base.errors import Unreadable
from ..base.strings import Room
from ..pools.profile import Profile
from .progress import read_progress

if TYPE_CHECKING:
    from .conversations import Conversation


class Learner(NamedTuple):
    program: str
    room: Room = Room()  # For a tool's result.
    session_id: str = ""  # Only Hermes says which of its conversations is calling.
    serving_since: float | None = None  # When another agent has started our server.

    def may_be(self, conversation: "Conversation") -> bool:
        """Whether this is possibly the learner's own conversation: another agent wrote to it while our server ran."""
        return self.serving_since is not None and conversation.transcript.changed >= self.serving_since

    def may_have_read_past(self, profile: Profile) -> bool:
        """Whether it may have read a page from an earlier server."""
        try:
            readers = set(read_progress(profile).readers)
        except Unreadable:  # That must neither stop a save, nor give a learnt fact to the team.
            return True
        if not readers:
            return False
        from .conversations import stored_conversations  # Most writes need not wait for the agents' readers.

        return any(self.may_be(each) and each.key in readers for each in stored_conversations(profile, self.program))
