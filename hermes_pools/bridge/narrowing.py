"""Keeping a fact from the team on all of the owner's machines, once one of them has.

A machine that has reworded the fact meanwhile cannot know it by its text. So in a repository that only the owner's
machines use, a pool file says which of its removed versions were narrowed. This needs no approval, or a machine could
pass such a fact on to a team meanwhile.
"""

from collections.abc import Iterator, Sequence

from ..pools.audiences import is_narrower
from ..pools.comparing import text_digest
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.profile import Profile
from ..pools.revision import Revision
from ..pools.transaction import transaction
from . import layout
from .files.pool_files import Narrowing, SharedPool, as_entry
from .merging.flags import Files
from .merging.links import links_of
from .merging.removals import MOST_REMOVALS, remove_versions
from .state import State, SyncLink, content_digest, text_part, version_of
from .verdicts import Ticket, record_verdicts, verdicts


def with_narrowings(files: Files, links: Sequence[SyncLink], entries: Sequence[Entry]) -> dict[str, SharedPool]:
    """The files of one audience, with a note on each entry that this machine has narrowed, and without its rewordings.

    `entries` are the pool's, loaded and archived.
    """
    result = dict(files)
    for path, file in files.items():
        narrowed = [
            each
            for each in entries
            if each.is_declared_private and is_narrower(each.audience, layout.audience_of(path))
        ]
        by_id = {entry.id: entry for entry in narrowed}
        notes = {}
        for link in links:
            if link.local_digest and link.local_id in by_id:
                notes[link.upstream_id] = Narrowing(text=link.local_text, audience=by_id[link.local_id].audience)
        found = {version_of(shared): shared for shared in file.entries if shared.id in notes}
        if not found:
            continue
        rewordings = [version for version, each in found.items() if text_digest(each.text) != notes[each.id].text]
        known = file.narrowed | {version: notes[shared.id] for version, shared in found.items()}
        result[path] = remove_versions(file, rewordings).with_changes(
            narrowed=dict(list(known.items())[-MOST_REMOVALS:])
        )
    return result


def _narrow_same_texts(state: State, revision: Revision, path: str, file: SharedPool) -> None:
    """Make the entries for `me` that a personal file has. One that has a link or a verdict has been widened since."""
    known = [state.pools[each] for each in layout.in_both_states(path) if each in state.pools]
    linked = {link.upstream_text for each in known for link in (*each.links, *each.proposed)}
    for _, verdict in verdicts(revision.profile, revision.before.name).items([]):
        if layout.is_personal(verdict.ticket.path):
            linked.add(text_part(verdict.ticket.after))
    for shared in file.entries:
        if text_digest(shared.text) in linked:
            continue
        entry = revision.get(shared.text)
        if entry and entry.audience == "team":
            revision.change((entry, entry.as_private_as(as_entry(shared, path))))


def _rewordings(state: State, revision: Revision, path: str, file: SharedPool) -> Iterator[tuple[Entry, Narrowing]]:
    """The entries here that have another text than the one which was narrowed."""
    if not file.narrowed or path not in state.pools:
        return
    links = links_of(revision.profile, state, path)
    notes = {link.local_id: file.narrowed[link.version] for link in links if link.version in file.narrowed}
    if notes:
        revision.read_archive()
    for entry in revision.readable:
        note = notes.get(entry.id)
        if note and note.text != text_digest(entry.text) and is_narrower(note.audience, entry.audience):
            yield entry, note


def _link_rewording(state: State, revision: Revision, entry: Entry, old_text: str, path: str, files: Files) -> None:
    """Link a rewording with the old text in the personal file, so that the merge takes it for an edit of that."""
    loaded, archived = layout.in_both_states(layout.personal(layout.for_team(path)))
    personal = archived if entry.is_archived else loaded
    if personal not in files:
        return
    for shared in files[personal].entries:
        if text_digest(shared.text) == old_text:
            ticket = Ticket(state.mark, personal, shared.id, "", content_digest(shared))
            record_verdicts(revision, [(ticket, entry)], approved=True)


def follow_narrowings(profile: Profile, state: State, files: Files, names: dict[str, str]) -> int:
    """Narrow the entries here that another machine has, and return how many. `names` has each main file's pool."""
    with transaction(profile) as pools:
        for path, file in files.items():
            name = names.get(layout.pool_beside(path))
            if name is None or not (layout.is_personal(path) or file.narrowed):
                continue
            if layout.is_personal(path):
                _narrow_same_texts(state, pools[name], path, file)
            for entry, note in list(_rewordings(state, pools[name], path, file)):
                pools[name].change((entry, entry.declared_for(note.audience)))
                if note.audience == "me":
                    _link_rewording(state, pools[name], entry, note.text, path, files)
        return len(pools.commit(Change(source="bridge", action="audience")).edits)
