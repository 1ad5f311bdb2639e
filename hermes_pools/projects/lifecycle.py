"""Renaming and deleting pools, with everything that points at them, and undoing any change.

`skipped` gets the error of each record that may point at the pool, and cannot be read.
"""

import os
from contextlib import suppress
from pathlib import Path

from ..base.documents import save
from ..base.errors import PoolsError, Refused, Unreadable, command
from ..base.files import remove, replace, writing
from ..base.paths import short_path
from ..base.text import counted
from ..pools import pending
from ..pools.catalog import archive_path, exists, has_archive, has_custom_file, locate, set_file
from ..pools.history import Change, recording
from ..pools.names import archive_of, checked_name, file_name, is_archive, name_key
from ..pools.profile import Profile
from ..pools.store import commit, locked, read_archive
from ..pools.undo import revert, undo_edits
from .bindings import claims, folders_of
from .claim import binding_lock
from .config_names import rename_in_config
from .deleted import Deleted, deleted_pools
from .marker import read_marker, write_marker
from .repointing import repoint


def _rename_markers(folders: list[Path], old: str, new: str) -> None:
    for folder in folders:
        # A marker that is missing or cannot be rewritten does no harm: the binding still leads to the pool.
        with suppress(PoolsError):
            marker = read_marker(folder)
            if name_key(marker.name or "") == name_key(old):
                write_marker(folder, new, marker.memory_file)


def rename(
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
            rename_in_config(profile, old, new)
            begun()
            if claim:
                claims(profile).put(name_key(new), claim)
            for source_path, target in ((archive, archive.with_name(path.name)), (pool.path, path)):
                if os.path.lexists(source_path):
                    with writing(target):
                        replace(source_path, target)
            set_file(profile, old, None)
            set_file(profile, new, path.name)
            repoint(profile, old, new, skipped)
            save(path, pool.document.but(name=new))
            pending.transfer(profile, old, new, skipped)
            if name_key(old) != name_key(new):
                claims(profile).delete(name_key(old))
        _rename_markers(folders, old, new)
    return change


def delete(profile: Profile, name: str, source: str, skipped: list[Unreadable], undoes: str | None = None) -> Change:
    with binding_lock(profile), locked(profile, name, archive_of(name)) as pools:
        pool, archive = pools.values()
        if number := pending.count(profile, name):
            raise Refused(
                f'"{name}" has {counted(number, "write")} waiting. Approve or reject first: '
                f"{command('pending', '--project', name)}"
            )
        pending.discard(profile, name)
        change = Change(source=source, action="undo" if undoes else "delete", deleted=name, undoes=undoes)
        change = commit(profile, [(pool, []), (archive, [])], change)
        claim = claims(profile).get(name_key(name))
        pointers = [] if profile.settings.project(name) else repoint(profile, name, None, skipped)
        deleted_pools(profile).put(
            change.id, Deleted(document=pool.holding([]).document, claim=claim, file=pool.path.name, pointers=pointers)
        )
        remove(archive.path)
        remove(pool.path)
        set_file(profile, name, None)
        if not profile.settings.project(name):
            claims(profile).delete(name_key(name))
    return change


def _restore(profile: Profile, change: Change, name: str, source: str, skipped: list[Unreadable]) -> Change:
    with binding_lock(profile), locked(profile, name) as pools:
        pool, kept = pools[name], deleted_pools(profile).get(change.id)
        # An `init` since then has only made an empty pool for the same folder.
        folders = set(map(str, folders_of(profile, name)))
        is_empty = not pool.entries and not read_archive(profile, name).entries
        is_stand_in = is_empty and kept and kept.claim and folders <= set(kept.claim.folders)
        if kept and locate(profile, name).exists and not (is_stand_in or profile.settings.project(name)):
            raise Refused(
                f'Nothing was undone: another pool is named "{name}" now. '
                f"First run: {command('rename', name, 'NEW-NAME')}"
            )
        if kept:
            if kept.claim:
                claims(profile).put(name_key(name), kept.claim)
            if kept.file and not pool.path.exists():
                set_file(profile, name, kept.file)
                pool = pool._replace(path=locate(profile, name).path)
            pool = pool._replace(document=kept.document).holding(pool.entries)
        archive = read_archive(profile, name)
        entries = revert(pool.entries, [edit for edit in change.edits if not is_archive(edit.pool)])
        archived = revert(archive.entries, [edit for edit in change.edits if is_archive(edit.pool)])
        undo = commit(
            profile,
            [(pool, entries), (archive, archived)],
            Change(source=source, action="undo", restored=name, undoes=change.id),
        )
        save(pool.path, pool.holding(entries).document)
        repoint(profile, None, name, skipped, kept.pointers if kept else [])
        deleted_pools(profile).delete(change.id)
    return undo


def undo(profile: Profile, change: Change, source: str, skipped: list[Unreadable]) -> Change:
    if change.deleted:
        return _restore(profile, change, change.deleted, source, skipped)
    if name := change.restored or (change.renamed and change.renamed[1]):
        if not exists(profile, name):
            raise Refused(
                f'Nothing was undone: the pool "{name}" has been renamed or deleted since. '
                f"Undo that first; find it with: {command('log')}"
            )
        if change.renamed:
            return rename(profile, name, change.renamed[0], source, skipped, change.id)
        return delete(profile, name, source, skipped, change.id)
    return undo_edits(profile, change, Change(source=source, action="undo", undoes=change.id))
