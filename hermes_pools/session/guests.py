"""What a guest's prompt has of the memory, and when it must change because an entry was kept from the team."""

from contextlib import suppress

from ..base.errors import PoolsError
from ..base.file_times import signature
from ..base.strings import digest
from ..pools.entries import DELIMITER
from ..pools.names import BUILT_IN
from ..pools.privacy import private_texts
from ..pools.profile import Profile
from ..pools.store import read_pool
from .reach import SessionAccess

HOW_TO_BE_KNOWN = (
    "This chat is not known to be the owner's alone, so it gets only the memory that is for the team, and reaches no "
    "other project. If you are the owner, put your user id, and no other, into allow_admin_from in this platform's "
    "settings in Hermes."
)
_UNREADABLE = "unreadable"


def withheld_state(profile: Profile, access: SessionAccess) -> str:
    """A value that changes whenever an entry is kept from this guest. It is empty if nothing ever has been."""
    signs = []
    try:
        if any(note.audience != "team" for note in private_texts(profile).notes.values()):
            signs.append(repr(signature(str(profile.files.private_texts))))
    except PoolsError:
        return _UNREADABLE
    reader = access.reader
    for name in (*BUILT_IN, *access.loaded_projects(profile)):
        if profile.default_audience(name) != "team":
            signs.append(name)
        try:
            entries = read_pool(profile, name).loaded
            signs += [entry.text for entry in entries if not reader.may_read(entry)]
        except PoolsError:
            signs.append(_UNREADABLE)
    if not signs:
        return ""
    return digest(*signs)


def shared_memory(profile: Profile, access: SessionAccess) -> dict[str, str]:
    """The guest's entries of `global` and `user`, each pool as one text. A pool that cannot be read is left out."""
    texts = {}
    for name in BUILT_IN:
        with suppress(PoolsError):
            entries = read_pool(profile, name).seen_by(access.reader.may_read).loaded
            texts[name] = DELIMITER.join(entry.text for entry in entries if not profile.scan(entry.text))
    return texts


def _lines(text: str) -> set[str]:
    """A prompt's lines without its headers, whose budget changes with every write."""
    return {line for line in text.split("\n") if line and not line.endswith(" chars]")}


def has_lost_facts(before: str, now: str) -> bool:
    """Whether a prompt has anything that a new one would lack."""
    return not _lines(before) <= _lines(now)
