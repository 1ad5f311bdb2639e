"""Who is acting. A front end says who that is, and each action decides what follows from it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..base.errors import PoolsError
from .audiences import Audience, is_narrower
from .entries import Entry
from .names import BUILT_IN, DELETED, name_key

if TYPE_CHECKING:
    from .pending import PendingWrite

UserAnswer = Literal["allow", "deny", "wait"]


def leave_waiting(_: "PendingWrite") -> UserAnswer:
    return "wait"


class NotAllowed(PoolsError):
    """The actor may not do this. The message names no other pool, so anyone may read it."""


class OnlyForAdmins(NotAllowed):
    """The actor may read and write, but not manage."""


class Actor(NamedTuple):
    source: str  # What the history calls them.
    reach: frozenset[str] | None = None  # The pools that they may read and write. None is all of them.
    hidden: frozenset[str] = frozenset()  # The keys of pools that they do not reach even so, and never hear of.
    may_manage: bool = True  # To decide pending writes, undo, purge, and change projects, bridges and settings.
    needs_approval: bool = False  # Whether memory.write_approval applies, as it does to a model.
    is_unattended: bool = False  # Nobody is watching, so anything but an addition waits for approval.
    has_read_past: bool = False  # It has read past conversations, which the user has not seen it quote.
    audience: Audience = "private"  # Narrower entries do not exist for them: not to read, match or change.
    ask: Callable[["PendingWrite"], UserAnswer] = leave_waiting  # Asks the user on the spot, where that is possible.

    def reaches(self, pool: str) -> bool:
        key = name_key(pool.removesuffix(DELETED))
        return key not in self.hidden and (self.reach is None or key in map(name_key, self.reach))

    @property
    def sees_private(self) -> bool:
        return self.audience == "private"

    @property
    def is_guest(self) -> bool:
        """Whether others than the owner may read the answers, which therefore name no folder and no other project."""
        return self.audience == "team"

    def may_read(self, entry: Entry) -> bool:
        return not is_narrower(entry.readers, self.audience)

    def check_reach(self, *pools: str) -> None:
        if not all(map(self.reaches, pools)):
            raise NotAllowed("That pool cannot be reached from here. Use it from its own project.")

    def check_may_manage(self, *pools: str) -> None:
        if not self.may_manage:
            raise OnlyForAdmins("Only the owner of this memory can do that. Ask them to.")
        self.check_reach(*pools)

    def check_is_owner(self) -> None:
        """For an action that may touch or name any pool."""
        self.check_may_manage()
        if self.reach is not None:
            raise NotAllowed("That concerns every pool, so it cannot be done from here. Use the command line.")


def _pools_of_a_session(project: str | None) -> frozenset[str]:
    return frozenset([*BUILT_IN, project] if project else BUILT_IN)


def owner(source: str) -> Actor:
    """The person whose memory it is."""
    return Actor(source)


def agent(
    source: str,
    project: str | None,
    *,
    is_unattended: bool = False,
    ask: Callable[["PendingWrite"], UserAnswer] = leave_waiting,
) -> Actor:
    """A model in a session, which has its project's pool and the two that all sessions share."""
    reach = _pools_of_a_session(project)
    return Actor(source, reach, may_manage=False, needs_approval=True, is_unattended=is_unattended, ask=ask)


def person_in_session(source: str, project: str | None, *, may_manage: bool) -> Actor:
    """Someone who types a command in a session that is not a group's, and has the pools that its model has."""
    return Actor(source, _pools_of_a_session(project), may_manage=may_manage)


def group_member(source: str, project: str | None, *, is_admin: bool) -> Actor:
    """Someone in a group chat, which has the project that it is bound to and nothing else."""
    return Actor(source, frozenset([project] if project else []), may_manage=is_admin, audience="team")
