"""Sync links: what this machine and upstream held for an entry when they last agreed."""

from ..base.models import Model
from ..base.text import digest
from ..pools.entries import Content, Entry, text_digest
from .files.pool_files import SharedEntry


class SyncLink(Model):
    """Pairs a local entry with one upstream. An empty digest means that the entry was absent on that side.

    The two digests differ after the user has rejected an incoming change. Both are empty for an entry that upstream
    has lost, and that is to be published again under its old id.
    """

    upstream_id: str
    local_id: str
    local_digest: str
    upstream_digest: str
    published_here: bool = False
    updated: str = ""  # The local entry's date; `confirm` changes it, and so settles a conflict.
    changed_on_purpose: bool = False  # The history has shown that the local entry was edited or removed.

    @property
    def local_text(self) -> str:
        """The digest of the local text alone."""
        return self.local_digest.partition("+")[0]

    @property
    def version(self) -> str:
        return version_digest(self.upstream_id, self.upstream_digest)


def content_digest(content: Content | None) -> str:
    """A digest of the text and, after a "+", one of the details if there are any."""
    if content is None:
        return ""
    return (
        f"{text_digest(content.text)}+{digest(content.in_full)[:8]}" if content.details else text_digest(content.text)
    )


def version_digest(upstream_id: str, of_content: str) -> str:
    """Names one text of one entry, as a pool file lists it under `removed`."""
    return digest(upstream_id, of_content.partition("+")[0])[:16]


def version_of(entry: Entry | SharedEntry) -> str:
    return version_digest(entry.id, content_digest(entry))


def agreement(upstream_id: str, entry: Entry, *, published_here: bool = False) -> SyncLink:
    """The link for an entry that both sides have with the same content."""
    both = content_digest(entry)
    return SyncLink(
        upstream_id=upstream_id,
        local_id=entry.id,
        local_digest=both,
        upstream_digest=both,
        published_here=published_here,
        updated=entry.updated,
    )
