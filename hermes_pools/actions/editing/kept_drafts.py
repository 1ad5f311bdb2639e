"""The drafts that `edit` keeps when it cannot apply them."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ...base.errors import Unreadable
from ...base.files import MAX_ARCHIVE_BYTES, read_text, write_bytes
from ...base.text import unix_lines
from ...pools.profile import Profile
from .draft_format import escaped


def drafts_folder(profile: Profile) -> Path:
    return profile.machine / "drafts"


def erase_from_drafts(profile: Profile, texts: Collection[str]) -> None:
    """Take purged texts out. The rest of a draft is the user's unsaved work."""
    for path in drafts_folder(profile).glob("*"):
        with suppress(Unreadable):
            draft = kept = unix_lines(read_text(path, MAX_ARCHIVE_BYTES) or "")
            for text in sorted(texts, key=len, reverse=True):
                kept = kept.replace(escaped(text), "")
            if kept != draft:
                write_bytes(path, kept.encode())
