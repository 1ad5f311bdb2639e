"""Connecting agents, and taking that back. One agent's failure leaves its files as they were, and stops no other."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...base.documents import dump
from ...base.errors import IS_PLUGIN_FOLDER, PoolsError, Unreadable
from ...base.paths import short_path
from ...pools.actor import Actor
from ...pools.profile import Profile
from ..visit import ConnectedFile, Connection, connections
from .additions import Plugin, SettingsFile
from .editing import ChangedMeanwhile, Editor, Rewrite, read_settings, rewrite_all
from .needs import CONNECTORS, Connector, named
from .program import ANY_PROGRAM, Program, check_server_library, install_launcher, remove_launcher, this_program

_ATTEMPTS = 5


class ConnectResult(NamedTuple):
    agent: Connector
    rewrites: Sequence[Rewrite] = ()  # Of the files that have changed.
    stopped_sharing_global: bool = False
    error: str = ""
    started_sharing_global: bool = False
    obstacles: Sequence[str] = ()  # The settings that keep the memory from the agent even so.


def _record(profile: Profile, agent: Connector) -> Connection:
    """Our record of the connection, or an empty one if that is damaged: the agent's files show what is ours."""
    with suppress(Unreadable):
        return connections(profile).get(agent.name) or Connection()
    return Connection()


def has_record(profile: Profile, agent: Connector) -> bool:
    """Whether this profile has connected the agent, even if the record of that is damaged."""
    return connections(profile).path(agent.name).exists()


def recorded_files(agent: Connector, record: Connection) -> Iterator[tuple[SettingsFile, ConnectedFile]]:
    """The agent's files at the paths that `connect` recorded, whatever the environment says now."""
    for file in agent.files(ANY_PROGRAM):
        for recorded in record.files:
            if recorded.role == file.role:
                yield file._replace(path=Path(recorded.path)), recorded


def obstacles(profile: Profile, agent: Connector) -> list[str]:
    """The settings that keep a connected agent from getting all of the memory, each as a sentence without its stop."""
    found = list(agent.obstacles(profile.folder or Path.home()))
    if not profile.settings.memory_enabled:
        found.insert(0, f"memory.memory_enabled in {short_path(profile.files.config)} turns all memory off")
    return found


def _missing(path: Path) -> list[str]:
    """The file and the folders above it that writing it would create."""
    return [str(each) for each in (path, *path.parents) if not each.exists()]


def _add_plugin(file: SettingsFile, plugin: Plugin, before: bytes | None, by_path: dict[str, ConnectedFile]) -> Rewrite:
    if before and not Plugin.of(before):
        raise PoolsError(
            f"{short_path(file.path)} is a plugin that `connect` did not write. Rename or remove it, then try again."
        )
    by_path.setdefault(str(file.path), ConnectedFile(role=file.role, path=str(file.path), created=_missing(file.path)))
    return Rewrite(file.path, before, plugin.content)


def _add(file: SettingsFile, by_path: dict[str, ConnectedFile]) -> Rewrite:
    """Work out the file's new content, and put what it takes to undo that into `by_path`."""
    path, before = Path(os.path.abspath(file.path)), read_settings(file.path)
    if file.plugin:
        return _add_plugin(file._replace(path=path), file.plugin, before, by_path)
    if not file.additions:
        return _take_out(file, by_path.pop(str(path), None))
    document = file.read(path, before or b"")
    was_connected, recorded = file.is_connected(document), by_path.get(str(path))
    if recorded is None or not was_connected:
        originals = recorded.originals if recorded else {}
        recorded = ConnectedFile(role=file.role, path=str(path), created=_missing(path), originals=originals)
    editor = Editor(document, recorded.originals, was_connected=was_connected)
    for addition in file.misplaced:
        addition.remove(editor)
    for addition in file.additions:
        addition.add(editor)
    by_path[str(path)] = recorded.with_changes(originals=editor.originals)
    return Rewrite(path, before, document.content(), editor.changes, editor.notes)


def _connect(profile: Profile, program: Program, with_global: bool, agent: Connector) -> list[Rewrite]:
    record = _record(profile, agent)
    by_path = {recorded.path: recorded for recorded in record.files}
    rewrites = [_add(file, by_path) for file in agent.files(program)]
    record = record.with_changes(shares_global=with_global, program=program.words[0], files=list(by_path.values()))
    path = connections(profile).path(agent.name)
    rewrite_all([Rewrite(path, read_settings(path), dump(record, path)), *rewrites])
    return rewrites


def _take_out(file: SettingsFile, recorded: ConnectedFile | None) -> Rewrite:
    """Work out the file's content without what `connect` has added."""
    before = read_settings(file.path)
    if file.plugin:
        return Rewrite(file.path, before, None if Plugin.of(before) else before)
    # A file with no trace of us is not parsed, so that a fault in it stops nothing.
    if before is None or (recorded is None and b"pools" not in before):
        return Rewrite(file.path, before, before)
    document = file.read(file.path, before)
    if recorded is None and not file.is_connected(document):
        return Rewrite(file.path, before, before)
    editor = Editor(document, recorded.originals if recorded else {}, was_connected=True)
    for addition in reversed([*file.additions, *file.misplaced]):
        addition.remove(editor)
    is_created_by_us = recorded.path in recorded.created if recorded else not file.path.is_symlink()
    after = None if is_created_by_us and document.is_bare(()) else document.content()
    return Rewrite(file.path, before, after, editor.changes, editor.notes)


def _disconnect(profile: Profile, agent: Connector) -> list[Rewrite]:
    record = _record(profile, agent)
    files: dict[str, tuple[SettingsFile, ConnectedFile | None]] = {}
    for file in agent.files(ANY_PROGRAM):
        files[os.path.realpath(file.path)] = file, None
    for file, recorded in recorded_files(agent, record):
        files[os.path.realpath(file.path)] = file, recorded
    rewrites = [_take_out(file, recorded) for file, recorded in files.values()]
    path = connections(profile).path(agent.name)
    rewrite_all([*rewrites, Rewrite(path, read_settings(path), None)])
    for created in sorted({each for recorded in record.files for each in recorded.created}, reverse=True):
        with suppress(OSError):  # Only an empty folder goes.
            os.rmdir(created)
    return rewrites


def _retrying(change: Callable[[Connector], list[Rewrite]], agent: Connector) -> list[Rewrite]:
    for _ in range(_ATTEMPTS - 1):
        with suppress(ChangedMeanwhile):
            return change(agent)
    return change(agent)


def _attempt(
    profile: Profile, agent: Connector, change: Callable[[Connector], list[Rewrite]], with_global: bool
) -> ConnectResult:
    record = _record(profile, agent)
    stops_sharing = record.shares_global and not with_global
    if stops_sharing:  # First, so that it holds even if the agent's files cannot be changed.
        connections(profile).put(agent.name, record.with_changes(shares_global=False))
    try:
        rewrites = [each for each in _retrying(change, agent) if each.before != each.after]
    except (PoolsError, OSError) as error:
        return ConnectResult(agent, (), stops_sharing, str(error))
    starts_sharing = with_global and not record.shares_global
    return ConnectResult(agent, rewrites, stops_sharing, started_sharing_global=starts_sharing)


def connect(profile: Profile, actor: Actor, names: Sequence[str], *, with_global: bool) -> list[ConnectResult]:
    """Connect the named agents or, without names, those that are installed or were connected before."""
    actor.check_is_owner()
    agents = named(names) or [agent for agent in CONNECTORS if agent.is_installed or has_record(profile, agent)]
    check_server_library()
    change = partial(_connect, profile, this_program(profile.home), with_global)
    if IS_PLUGIN_FOLDER:
        install_launcher(profile.home)
    results = []
    for agent in agents:
        result = _attempt(profile, agent, change, with_global)
        if not result.error:
            result = result._replace(obstacles=obstacles(profile, agent))
        results.append(result)
    return results


def _is_connected(file: SettingsFile) -> bool:
    with suppress(PoolsError):  # A fault in it is reported when it is changed.
        content = read_settings(file.path) or b""
        return bool(Plugin.of(content)) if file.plugin else file.is_connected(file.read(file.path, content))
    return False


def _is_connected_by_any_profile(agent: Connector) -> bool:
    with suppress(PoolsError):  # To pick among opencode's files, they are parsed. `connect` reports a broken one.
        return any(map(_is_connected, agent.files(ANY_PROGRAM)))
    return False


def unconnected(profile: Profile) -> list[Connector]:
    """The installed agents that no profile has connected. An agent has one connection, which `connect` takes over."""
    unrecorded = (agent for agent in CONNECTORS if agent.is_installed and not has_record(profile, agent))
    return [agent for agent in unrecorded if not _is_connected_by_any_profile(agent)]


def preview(profile: Profile, actor: Actor, agent: Connector) -> ConnectResult:
    """What `connect` would change in the agent's files. This writes nothing."""
    actor.check_is_owner()
    check_server_library()
    by_path = {recorded.path: recorded for recorded in _record(profile, agent).files}
    rewrites = [_add(file, by_path) for file in agent.files(this_program(profile.home))]
    return ConnectResult(agent, [each for each in rewrites if each.before != each.after])


def disconnect(profile: Profile, actor: Actor, names: Sequence[str]) -> list[ConnectResult]:
    actor.check_is_owner()
    change = partial(_disconnect, profile)
    outcomes = [_attempt(profile, agent, change, with_global=False) for agent in named(names) or CONNECTORS]
    if not any(has_record(profile, agent) for agent in CONNECTORS):
        remove_launcher(profile.home)
    return outcomes
