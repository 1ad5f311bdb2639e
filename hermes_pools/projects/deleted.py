"""What is kept of a deleted pool, so that its deletion can be undone."""

from pydantic import Field

from ..base.documents import Records
from ..base.migrations import Versioned
from ..pools.entries import PoolFile
from ..pools.profile import Profile
from .bindings import Claim


class Deleted(Versioned):
    """What pointed at a deleted pool. Its entries are in the history."""

    document: PoolFile
    claim: Claim | None
    file: str = ""
    pointers: list[str] = Field(description="The files of its bindings, chats and sessions.")


def deleted_pools(profile: Profile) -> Records[Deleted]:
    return Records(profile.machine / "deleted", Deleted)


def deleted_names(profile: Profile) -> list[str]:
    return [record.document.name for _, record in deleted_pools(profile).items([])]
