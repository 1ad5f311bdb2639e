"""Checks of the connections to other coding agents."""

import os
from collections.abc import Iterator

from ..actions.connecting.agents import KNOWN, Agent
from ..actions.connecting.connections import recorded_files
from ..actions.connecting.program import check_server_library
from ..actions.connecting.rewriting import read_settings
from ..actions.other_agents import Connection, connections
from ..base.errors import PoolsError, command
from ..base.installation import hermes_program
from ..base.paths import short_path
from ..pools.profile import Profile
from .findings import Finding


def _faults(agent: Agent, record: Connection) -> Iterator[str]:
    if not os.access(record.program, os.X_OK):
        yield f"its settings start {short_path(record.program)}, which is gone"
    for file, _ in recorded_files(agent, record):
        try:
            document = file.read(file.path, read_settings(file.path) or b"")
            if not all(addition.is_in(document) for addition in file.additions):
                yield f"{short_path(file.path)} lacks some of what `connect` added"
        except PoolsError as error:
            yield str(error).rstrip(".")


def connected_agents(profile: Profile) -> Iterator[Finding]:
    records = [(agent, record) for agent in KNOWN if (record := connections(profile).get(agent.name))]
    if not records:
        yield Finding("skipped", "No other agent is connected")
        return
    try:
        check_server_library()
    except PoolsError as error:
        yield Finding("warning", "Other agents cannot start the server", str(error))
    for agent, record in records:
        if faults := list(_faults(agent, record)):
            again = command("connect", agent.name, *(["--global"] if record.shares_global else []))
            yield Finding("warning", f"{agent.title} is not fully connected: {'; '.join(faults)}", f"Run: {again}")
        else:
            yield Finding("ok", f"{agent.title} is connected")


def serves_only_other_agents(profile: Profile) -> bool:
    """Whether this machine has no Hermes, and needs none."""
    return hermes_program() is None and any(connections(profile).path(agent.name).exists() for agent in KNOWN)
