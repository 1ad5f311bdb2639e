"""Records of sessions: the project that each keeps, the user's choices, and when each project was last used."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..base.documents import Records, load
from ..base.errors import PoolsError, Unreadable
from ..base.file_times import DAY, is_older, take_daily_turn, touch
from ..base.files import file_names, read_bytes, remove
from ..base.models import Versioned
from ..base.strings import digest, printable
from ..pools.names import file_name, name_key
from ..pools.profile import Profile
from .hermes_records import session_ids


class PromptSnapshot(Versioned):
    """What the session's requests carry, kept so that the provider's prompt cache survives a resume."""

    block: str
    global_limit: int | None
    offers_others: bool = Field(default=False, description="Whether the tool takes `project`.")
    archives_when_full: bool = Field(default=False, description="Whether the tool says that a full project does that.")
    for_group: bool = Field(default=False, description="Whether it was made for a guest, and so for the team.")
    shared: dict[str, str] | None = Field(
        default=None, description="For a guest: the team's entries of `global` and `user`, in place of Hermes' own."
    )
    withheld: str = Field(default="", description="For a guest: changes when an entry is kept from the team.")
    epoch: str = Field(description="Changes when Hermes compacts the conversation.")

    @property
    def text(self) -> str:
        """All the facts that it puts into a prompt."""
        return "\n".join([self.block, *(self.shared or {}).values()])


# A session that began without any pools keeps this empty block until its next compaction.
EMPTY_SNAPSHOT = PromptSnapshot(block="", global_limit=None, epoch="idle")


class Session(Versioned):
    """A session's project, and why it has it."""

    project: str | None
    reason: str
    notices: list[str] = Field(default_factory=list)
    blocked: bool = False
    root: str = Field(default="", description="The folder whose marker blocks it, to look at again.")
    environment: str = Field(default="", description="HERMES_PROJECT, as the session last saw it.")
    chosen: str = Field(default="", description="The token of the user's choice that it last followed.")
    first_id: str = Field(default="", description="Its id before a compaction gave it a new one.")
    workspace: str = Field(default="", description="Its folder, on a surface where the user can change that.")
    id: str = Field(default="", description="Hermes' id for it, which the file's name does not show.")
    is_a_programs: bool = Field(default=False, description="Whether a program may resume it without Hermes' records.")
    folder: str = Field(default="", description="The project's root, if a folder has led to it.")
    arrived: list[str] = Field(default_factory=list, description="The other projects whose facts it was given.")
    is_learnable: bool | None = Field(
        default=None, description="Whether every turn was the owner's, in one project. Unset if we missed some."
    )
    has_read_past: bool = Field(default=False, description="Whether it has read a page of past conversations.")
    frozen: PromptSnapshot | None = None

    @property
    def is_declined(self) -> bool:
        """Whether the user has set it to `none`."""
        return self.project is None and not self.blocked and bool(self.chosen or self.environment.strip())


class UserChoice(Versioned):
    """What `/pools use` chose for a chat or a session. A session follows each `token` once."""

    project: str | None
    token: str
    deleted: bool = False


class DirectChat(Versioned):
    """What we have seen of a chat that Hermes calls direct, over all its sessions and threads."""

    senders: list[str] = Field(default_factory=list, description="The user ids of those who have written in it.")
    was_told: bool = Field(default=False, description="Whether it has heard how the owner becomes known.")


def direct_chats(profile: Profile) -> Records[DirectChat]:
    """By `chat_key`, without a thread."""
    return Records(profile.files.direct_chats, DirectChat)


def senders_in(profile: Profile, platform: str, chat_id: str) -> set[str]:
    """Who has written in this direct chat. Nobody, if it is not known as one."""
    chat = direct_chats(profile).get(chat_key(platform, chat_id, None)) or DirectChat()
    return set(chat.senders)


def note_sender(profile: Profile, platform: str, chat_id: str, sender: str) -> set[str]:
    """Record who has just written in a direct chat, and return all who ever have."""
    key = chat_key(platform, chat_id, None)
    chat = direct_chats(profile).get(key) or DirectChat()
    if sender not in chat.senders:
        with suppress(PoolsError):  # A session must work on a read-only disk too.
            direct_chats(profile).put(key, chat.with_changes(senders=[*chat.senders, sender]))
    return {*chat.senders, sender}


def sessions(profile: Profile) -> Records[Session]:
    return Records(profile.files.sessions, Session)


def choices(profile: Profile) -> Records[UserChoice]:
    return Records(profile.files.choices, UserChoice)


def idle_folder(profile: Profile, session_id: str) -> str | None:
    """The folder of a session that began without any pools, as hermes/idle.py has noted it. None for any other."""
    noted = read_bytes(profile.files.idle_sessions / digest(session_id))
    return None if noted is None else os.fsdecode(noted)


def chat_key(platform: str, chat_id: str | int, thread_id: str | int | None) -> str:
    return json.dumps(["chat", platform, str(chat_id), str(thread_id or "")])


def session_key(session_id: str) -> str:
    return json.dumps(["session", session_id])


def forget_text(profile: Profile, texts: Iterable[str], skipped: list[Unreadable]) -> None:
    """Drop the frozen blocks that hold any of these texts. Their sessions load the pool afresh."""
    # A block quotes some lines, so compare the words alone.
    wanted = [re.sub(r"\W", "", printable(text)) for text in texts]

    def revise(session: Session) -> Session:
        block = re.sub(r"\W", "", session.frozen.text) if session.frozen else ""
        return session.with_changes(frozen=None) if block and any(text in block for text in wanted) else session

    sessions(profile).rewrite(revise, skipped)


_GRACE = 30 * DAY  # Hermes may not have stored a session yet, or its database may come back from a backup.
_MOST_AT_ONCE = 500


def _prune(profile: Profile) -> None:
    records = sessions(profile)
    old = [name for name in file_names(records.folder, ".json") if is_older(records.folder / name, _GRACE)]
    kept = {records.path(each).name for each in session_ids(profile)} if old else set()
    if not kept:  # A database that is missing or empty proves nothing.
        return
    removed = 0
    for path in (records.folder / name for name in old if name not in kept):
        with suppress(Unreadable):
            session = load(path, Session)
            if session and not session.is_a_programs:
                choices(profile).delete(session_key(session.id))
                remove(path)
                removed += 1
        if removed == _MOST_AT_ONCE:
            return


def prune_when_due(profile: Profile) -> None:
    with suppress(PoolsError, OSError):
        if take_daily_turn(profile.files.sessions_pruned):
            _prune(profile)


def _use_mark(profile: Profile, project: str) -> Path:
    return profile.files.last_used / digest(name_key(project))


def mark_used(profile: Profile, project: str) -> None:
    touch(_use_mark(profile, project))


def _modified(path: Path) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def most_recent_first(profile: Profile, projects: Iterable[str]) -> list[str]:
    """A session, an arrival and a write each count as a use."""

    def last_use(name: str) -> int:
        return max(_modified(_use_mark(profile, name)), _modified(profile.files.pools / file_name(name)))

    return sorted(projects, key=last_use, reverse=True)
