"""Renaming and deleting pools with everything that points at them, undoing a change, and erasing a text for good.

`skipped` gets the error of each record that may point at a pool, and cannot be read.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ..base.documents import M, Records, save
from ..base.errors import PoolsError, Refused, Unreadable, command
from ..base.files import remove, replace, writing
from ..base.models import plain_key
from ..base.paths import short_path
from ..base.strings import counted
from ..bridge.restoring import restore_pool
from ..bridge.state import follow_deletion, follow_rename
from ..bridge.verdicts import drop_incoming, move_verdicts, reject_undone
from ..pools import pending
from ..pools.actor import Actor, NotAllowed
from ..pools.catalog import archive_path, existing_project, exists, has_archive, has_custom_file, locate, set_file
from ..pools.history import Change, recording
from ..pools.names import DELETED, checked_name, file_name, name_key
from ..pools.privacy import with_privacy
from ..pools.profile import Profile
from ..pools.purge import erase, places_with
from ..pools.reopening import forget_decisions
from ..pools.search.archives import discard_indexes
from ..pools.store import locked, observe_built_in, read_pool
from ..pools.transaction import transaction
from ..pools.undo import UndoThatFirst, chosen_change, last_change, take_back, undo_edits
from ..projects.bindings import Binding, Deleted, bindings, claims, deleted_pools, folders_of
from ..projects.claim import binding_lock
from ..projects.marker import read_marker, write_marker
from ..projects.sessions import Session, choices, forget_text, sessions
from ..transfer.drafts import erase_from_drafts


def _rename_in_also(project: object, old: str, new: str) -> None:
    """Rename a pool in the setting `also` of one project, which has a list of names or just one."""

    def is_old(name: object) -> bool:
        return name_key(str(name)) == name_key(old)

    if not isinstance(project, dict):
        return
    for key in [key for key in project if plain_key(key) == "also"]:
        if isinstance(names := project[key], list):
            for at in [at for at, name in enumerate(names) if is_old(name)]:
                names[at] = new  # In place, so that the list keeps its comments.
        elif is_old(names):
            project[key] = new


def _rename_in_config(profile: Profile, old: str, new: str) -> None:
    from ..base.yaml_files import edit_config

    def edit(config: dict[str, Any]) -> None:
        projects = next(value for key, value in config["memory"].items() if plain_key(key) == "projects")
        for project in projects.values():
            _rename_in_also(project, old, new)
        keys = list(projects)
        typed = next((key for key in keys if name_key(str(key).strip()) == name_key(old)), None)
        if typed is None:
            return
        for key in keys[keys.index(typed) :]:  # Each goes to the end in turn, so that the order stays.
            projects[new if key == typed else key] = projects.pop(key)
        comments = getattr(getattr(projects, "ca", None), "items", {})  # Where ruamel.yaml keeps each key's comments.
        if typed in comments:
            comments[new] = comments.pop(typed)

    if profile.settings.projects:
        edit_config(profile.files.config, edit)


def _repoint(
    profile: Profile, old: str | None, new: str | None, skipped: list[Unreadable], only: list[str] | None = None
) -> list[str]:
    """Point the bindings, choices and sessions of the pool `old` at `new`, and return the files that have changed.

    `new` is None for a deleted pool. `old` is None for a restored one, whose former files are in `only`.
    A record that cannot be read must not leave the job half done, so its error goes into `skipped`.
    """
    changed = []

    def rewrite(records: Records[M], pool_of: Callable[[M], str | None], revise: Callable[[M], M]) -> None:
        for path, record in records.items(skipped):
            file = f"{path.parent.name}/{path.name}"
            if name_key(pool_of(record) or "") == name_key(old or "") and (only is None or file in only):
                save(path, revise(record))
                changed.append(file)

    def revise_binding(binding: Binding) -> Binding:
        return binding.with_changes(
            pool=new, answers=sorted({*binding.answers, name_key(new)}) if new else binding.answers
        )

    def revise_session(session: Session) -> Session:
        reason = session.reason if old and new else f"its pool was {'restored' if new else 'deleted'}"
        # Without `blocked`, a running session's next project fact would go to global.
        return session.with_changes(project=new, reason=reason, frozen=None, blocked=new is None, root="")

    rewrite(bindings(profile), lambda binding: binding.pool, revise_binding)
    rewrite(
        choices(profile),
        lambda choice: choice.project,
        lambda choice: choice.with_changes(project=new, deleted=not new),
    )
    rewrite(sessions(profile), lambda session: session.project, revise_session)
    return changed


def _rename_markers(folders: list[Path], old: str, new: str) -> None:
    for folder in folders:
        # A marker that is missing or cannot be rewritten does no harm: the binding still leads to the pool.
        with suppress(PoolsError):
            marker = read_marker(folder)
            if name_key(marker.name or "") == name_key(old):
                write_marker(folder, new, marker.memory_file)


def _rename(
    profile: Profile, old: str, typed: str, source: str, skipped: list[Unreadable], undoes: str | None = None
) -> Change:
    new = checked_name(typed)
    with binding_lock(profile), locked(profile, old) as pools:
        pool = pools[old]
        if new == old or (name_key(new) != name_key(old) and exists(profile, new) and locate(profile, new).name != old):
            raise Refused(f'There is a pool named "{locate(profile, new).name}" already. Choose another name.')
        folders, claim = folders_of(profile, old), claims(profile).get(name_key(old))
        change = Change(source=source, action="undo" if undoes else "rename", renamed=(old, new), undoes=undoes)
        # A file that a marker has named keeps its name.
        path = pool.path if has_custom_file(profile, old) else pool.path.with_name(file_name(new))
        archive = archive_path(profile, old)
        if name_key(new) != name_key(old) and path != pool.path and has_archive(profile, new):
            raise Refused(f"{short_path(archive_path(profile, new))} is in the way. Move it, or choose another name.")
        with recording(profile, change) as begun:
            _rename_in_config(profile, old, new)
            begun()
            if claim:
                claims(profile).put(name_key(new), claim)
            for source_path, target in ((archive, archive.with_name(path.name)), (pool.path, path)):
                if os.path.lexists(source_path):
                    with writing(target):
                        replace(source_path, target)
            set_file(profile, old, None)
            set_file(profile, new, path.name)
            _repoint(profile, old, new, skipped)
            save(path, pool.part(archived=False).document.with_changes(name=new))
            forget_decisions(profile)
            move_verdicts(profile, old, new, skipped)
            pending.follow_rename(profile, old, new, skipped)
            if name_key(old) != name_key(new):
                claims(profile).delete(name_key(old))
        _rename_markers(folders, old, new)
    return change


def _delete(profile: Profile, name: str, source: str, skipped: list[Unreadable], undoes: str | None = None) -> Change:
    with binding_lock(profile), transaction(profile, name) as pools:
        pool = pools[name].before
        pools[name].read_archive()
        if number := pending.count(profile, name):
            raise Refused(
                f'"{name}" has {counted(number, "change")} waiting.',
                f"Approve or reject first: {command('pending', '--project', name)}",
                see="waiting",
                pool=name,
            )
        change = Change(source=source, action="undo" if undoes else "delete", deleted=name, undoes=undoes)
        forget_decisions(profile)
        move_verdicts(profile, name, change.id + DELETED, skipped)  # In case this is undone.
        pools[name].rewrite([])
        change = pools.commit(change)
        claim = claims(profile).get(name_key(name))
        pointers = [] if profile.settings.project(name) else _repoint(profile, name, None, skipped)
        deleted_pools(profile).put(
            change.id, Deleted(document=pools[name].after.document, claim=claim, file=pool.path.name, pointers=pointers)
        )
        remove(pool.archive_path)
        remove(pool.path)
        set_file(profile, name, None)
        if not profile.settings.project(name):
            claims(profile).delete(name_key(name))
    return change


def _restore(profile: Profile, change: Change, name: str, source: str, skipped: list[Unreadable]) -> Change:
    with binding_lock(profile), transaction(profile, name) as pools:
        pool, kept = read_pool(profile, name), deleted_pools(profile).get(change.id)
        # An empty pool that `init` has made for the same folder since then is not in the way.
        folders = set(map(str, folders_of(profile, name)))
        is_stand_in = not pool.entries and kept and kept.claim and folders <= set(kept.claim.folders)
        if kept and locate(profile, name).exists and not (is_stand_in or profile.settings.project(name)):
            raise Refused(
                f'Nothing was undone: another pool is named "{name}" now.',
                f"First run: {command('rename', name, 'NEW-NAME')}",
                see="loaded",
                pool=name,
            )
        if kept and kept.claim:
            claims(profile).put(name_key(name), kept.claim)
        if kept and kept.file and not pool.path.exists():
            set_file(profile, name, kept.file)
        take_back(pools[name], change.edits)
        undone = pools.commit(Change(source=source, action="undo", restored=name, undoes=change.id))
        pool = read_pool(profile, name)
        part = pool.part(archived=False)
        save(pool.path, kept.document.with_changes(entries=part.entries) if kept else part.document)
        _repoint(profile, None, name, skipped, kept.pointers if kept else [])
        drop_incoming(profile, name, skipped)  # What an empty pool in its place was offered may have been rejected.
        forget_decisions(profile)
        move_verdicts(profile, change.id + DELETED, name, skipped)
        deleted_pools(profile).delete(change.id)
    return undone


def _undo(profile: Profile, change: Change, source: str, skipped: list[Unreadable]) -> Change:
    if change.deleted:
        return _restore(profile, change, change.deleted, source, skipped)
    if name := change.restored or (change.renamed and change.renamed[1]):
        if not exists(profile, name):
            raise UndoThatFirst(f'the pool "{name}" has been renamed or deleted since')
        if change.renamed:
            return _rename(profile, name, change.renamed[0], source, skipped, change.id)
        return _delete(profile, name, source, skipped, change.id)
    return undo_edits(profile, change, source, on_undo=reject_undone)


class Done(NamedTuple):
    change: Change
    skipped: list[Unreadable]  # Records that may point at the pool, but could not be read.


def _with_bridges(profile: Profile, make_change: Callable[[list[Unreadable]], Change]) -> Done:
    """The pools know nothing of the bridges, whose state has to follow a rename or a deletion."""
    skipped: list[Unreadable] = []
    change = make_change(skipped)
    if change.renamed:
        follow_rename(profile, *change.renamed, skipped)
    elif change.deleted:
        follow_deletion(profile, change.deleted, change.id, skipped)
    elif change.restored and change.undoes:
        restore_pool(profile, change.undoes, skipped)
    if change.renamed or change.deleted:
        with locked(profile):
            discard_indexes(profile)
    return Done(change, skipped)


def rename(profile: Profile, actor: Actor, old: str, new: str) -> Done:
    actor.check_is_owner()
    return _with_bridges(profile, partial(_rename, profile, existing_project(profile, old), new, actor.source))


def delete(profile: Profile, actor: Actor, name: str) -> Done:
    actor.check_is_owner()
    return _with_bridges(profile, partial(_delete, profile, existing_project(profile, name), actor.source))


class Undone(NamedTuple):
    original: Change
    undo: Change
    skipped: list[Unreadable]


def _may_read(profile: Profile, actor: Actor, change: Change) -> bool:
    if actor.sees_private:
        return True
    entries = []
    for edit in change.edits:
        entries += with_privacy(profile, edit.entries, edit.pool)
    return all(map(actor.may_read, entries))


def _change_to_undo(profile: Profile, actor: Actor, change_id: str | None, pool: str | None) -> Change:
    def is_in_reach(change: Change) -> bool:
        return all(map(actor.reaches, change.pools)) and _may_read(profile, actor, change)

    if change_id is None:
        return last_change(profile, pool, is_in_reach)
    return chosen_change(profile, change_id)


def undo(profile: Profile, actor: Actor, change_id: str | None, pool: str | None) -> Undone:
    """Take back the change with this id, or else the last one in the pool, or else the last one of all."""
    actor.check_may_manage()
    observe_built_in(profile)

    original = _change_to_undo(profile, actor, change_id, pool)
    actor.check_reach(*original.pools)
    if not _may_read(profile, actor, original):
        raise NotAllowed("That change cannot be undone from here. Use the command line.")
    if original.renamed or original.deleted or original.restored:
        actor.check_is_owner()
    undone, skipped = _with_bridges(profile, partial(_undo, profile, original, actor.source))
    if not undone.pools:
        why = "a purge is for good" if original.purged else "its entries have been moved, removed or put back since"
        fact = f"Nothing was undone of that {original.action}: {why}."
        raise Refused(fact, "Another undo goes further back.", see="history")
    return Undone(original, undone, skipped)


def purge(profile: Profile, actor: Actor, pool: str, old_text: str) -> list[str]:
    """Erase an entry from the pool, its history and running sessions. Returns the places that still have the text."""
    actor.check_is_owner()
    skipped: list[Unreadable] = []
    texts = erase(profile, pool, old_text, actor.source)
    forget_text(profile, texts, skipped)
    erase_from_drafts(profile, texts)
    return [*places_with(profile, old_text.strip()), *(f"perhaps a session's record. {error}" for error in skipped)]
