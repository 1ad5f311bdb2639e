"""Comparing what was decided about a conflict here with what has been decided upstream meanwhile.

The merge goes entry by entry. Left to itself, it would carry out both of two opposite decisions, and so remove both
texts. This step comes first, and turns such decisions into a conflict again. Texts are named by their digests.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...pools.entries import Entry
from .. import layout
from ..state import Resolution, SeenConflict, SyncLink, content_digest, version_of
from .flags import Files, Published, by_text, flags_in, with_flags
from .removals import put_back, remove_versions


def conflicts_among(seen: Iterable[SeenConflict]) -> dict[frozenset[str], list[SeenConflict]]:
    """Each conflict's texts, with what was seen of them."""
    found: dict[frozenset[str], list[SeenConflict]] = {}
    for side in seen:
        found.setdefault(side.texts, []).append(side)
    return {texts: sides for texts, sides in found.items() if not any(texts < others for others in found)}


class Choice(NamedTuple):
    """What one side has decided about the texts of a conflict."""

    kept: set[str]
    dropped: set[str]


class LocalPool(NamedTuple):
    """What this machine has for the two files of one audience."""

    entries: dict[str, Entry]  # Loaded or archived.
    links: list[SyncLink]
    removed: set[str]  # Removed or replaced since the last sync.
    withdrawn: set[str]  # Purged, or kept from this audience. No conflict stands in the way of that.

    def has_confirmed(self, text: str) -> bool:
        if text not in self.entries:
            return False
        dates = (link.updated for link in self.links if link.local_text == text)
        return any(date not in ("", self.entries[text].updated) for date in dates)

    def choice(self, texts: frozenset[str]) -> Choice:
        """What removing, rejecting and confirming have said about a conflict."""
        kept = {text for text in texts if self.has_confirmed(text)}
        dropped = set()
        other_ids = {entry.id for text, entry in self.entries.items() if text not in texts}
        for link in self.links:
            if link.local_text in texts and not link.upstream_digest:  # Its removal was rejected.
                kept.add(link.local_text)
            text = link.upstream_text
            if text not in texts or text in self.entries:
                continue
            is_rejected = link.local_text != text
            is_gone = link.changed_on_purpose or text in self.removed
            is_reworded = link.local_id in other_ids
            if is_rejected or (is_gone and not is_reworded):
                dropped.add(text)
        if dropped:
            kept |= texts - dropped
        return Choice(kept & self.entries.keys(), dropped)


@dataclass
class Decisions:
    """The decisions on the conflicts in two files. Each method changes the `files` that the merge starts from."""

    files: Files
    reopened: list[frozenset[str]] = field(default_factory=list)  # To be flagged after the merge.
    called_off: set[str] = field(default_factory=set)  # Their removal or rejection here no longer counts.
    to_publish_again: set[str] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)  # By a decision that this run cannot send. They are not offered.
    new_links: list[tuple[str, SyncLink]] = field(default_factory=list)  # Each with its file's path.

    def _upstream_choice(self, sides: Sequence[SeenConflict], local: LocalPool) -> Choice:
        published, flags = by_text(self.files), flags_in(self.files)
        kept = {side.text for side in sides if side.cause and side.text in published and side.text not in flags}
        ids = {each.entry.id for each in published.values()}
        reworded = {link.upstream_text for link in local.links if link.upstream_id in ids}
        return Choice(kept, set(sides[0].texts - published.keys() - reworded))

    def _is_taken_over(self, theirs: Choice, local: LocalPool) -> bool:
        """Whether this machine has approved upstream's decision. What it does after that is an ordinary change."""
        had = {link.local_text for link in local.links}
        return theirs.kept <= had and had.isdisjoint(theirs.dropped)

    def compare(self, sides: Sequence[SeenConflict], local: LocalPool, resolution: Resolution | None) -> None:
        """Carry out this machine's decision on one conflict or, if upstream's is another, reopen the conflict."""
        texts = sides[0].texts
        theirs = self._upstream_choice(sides, local)
        if sides[0].is_decided and self._is_taken_over(theirs, local):
            return
        mine = local.choice(texts)
        if resolution:
            mine = Choice(set(resolution.kept), set(resolution.dropped))
        refused = (mine.dropped & theirs.kept) - local.withdrawn
        missed = mine.kept & theirs.dropped
        if refused or missed:
            self.reopened.append(texts)
            self.called_off |= mine.dropped - local.withdrawn
            self.to_publish_again |= missed
        elif resolution and texts <= by_text(self.files).keys():
            self._carry_out(mine, texts)

    def _carry_out(self, choice: Choice, texts: frozenset[str]) -> None:
        published, flags = by_text(self.files), flags_in(self.files)
        for text in choice.kept:
            if text in flags and flags[text].rival in ("", *texts):  # It may be in conflict with a third text too.
                del flags[text]
        files = with_flags(self.files, flags)
        for text in choice.dropped:
            path, entry = published[text]
            files[path] = remove_versions(files[path], [version_of(entry)])
        self.files = files

    def reopen(self, texts: frozenset[str], lost: Iterable[Published]) -> None:
        """Let a conflict be open again, with those of its entries put back that no pool here can supply."""
        files = dict(self.files)
        for path, entry in lost:
            if path in files:
                files[path] = put_back(files[path], entry)
        self.files = files
        self.reopened.append(texts)

    def restore_as_rejected(self, archived: Published) -> None:
        """Move an entry back to the loaded ones for everybody else. Here it stays rejected."""
        files, entry = dict(self.files), archived.entry
        path = layout.in_other_state(archived.path)
        files[archived.path] = remove_versions(files[archived.path], [version_of(entry)])
        files[path] = put_back(files[path], entry)
        self.files = files
        new_id = files[path].entries[-1].id
        link = SyncLink(upstream_id=new_id, local_id="", local_digest="", upstream_digest=content_digest(entry))
        self.called_off.add(link.upstream_text)
        self.new_links.append((path, link))

    def corrected(self, path: str, links: Iterable[SyncLink]) -> list[SyncLink]:
        """One file's links as the merge needs them, so that it keeps both sides of each reopened conflict."""
        result = [link for its_path, link in self.new_links if its_path == path]
        restored = {link.upstream_text for _, link in self.new_links}
        for link in links:
            # Without its link, the text that a rejected edit was to replace would be published again.
            is_rejected_edit = link.upstream_text in restored and link.local_text not in ("", link.upstream_text)
            if link.local_text in self.to_publish_again:
                result.append(link.with_changes(local_digest="", upstream_digest=""))
            elif is_rejected_edit or link.upstream_text not in self.called_off:
                result.append(link)
        return result
