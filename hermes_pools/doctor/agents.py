"""Checks of the connections to other coding agents. They run our hooks and our server as each agent would."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..agents.connect.additions import Hook, Plugin, Server
from ..agents.connect.connections import has_record, obstacles, recorded_files
from ..agents.connect.editing import read_settings
from ..agents.connect.needs import CONNECTORS, Connector
from ..agents.connect.program import ANY_PROGRAM, TOOLS
from ..agents.visit import Connection, connections
from ..base import process, shells
from ..base.agents import PROBE
from ..base.errors import PoolsError, command
from ..base.installation import hermes_program, suggest_commands_for
from ..base.paths import short_path
from ..pools.profile import Profile
from ..text.settings_document import Document
from .findings import Finding

_SECONDS = 60
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "doctor", "version": "1"}}
_MCP_REQUESTS = [
    {"jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": _HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": "tools", "method": "tools/list"},
]


def _agents_environment() -> dict[str, str]:
    """An agent may be started from anywhere, so only its settings may lead to the home and to the libraries."""
    return {name: value for name, value in os.environ.items() if name not in ("HERMES_HOME", "PYTHONPATH")}


def _last_object(result: process.Result) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := json.loads(result.text.rpartition("\n")[2]), dict):
            return found
    return {}


def _why_it_failed(result: process.Result) -> str:
    """What the program wrote to standard error. Of a traceback only the last line, which has the error."""
    lines = result.errors.strip().splitlines()
    is_traceback = b"Traceback" in result.errors
    return result._replace(output=b"", errors=lines[-1] if is_traceback else result.errors).complaint.rstrip(".")


def _server_faults(server: Server, document: Document) -> Iterator[str]:
    result = process.converse(
        server.command_in(document),
        "".join(f"{json.dumps(message)}\n" for message in _MCP_REQUESTS).encode(),
        answers=2,
        seconds=_SECONDS,
        environment=_agents_environment() | server.variables_in(document),
    )
    if not all(f'"{tool}"' in result.text for tool in TOOLS):
        yield f"its server does not start ({_why_it_failed(result)})"


def _hook_faults(profile: Profile, words: list[str], variables: dict[str, str]) -> Iterator[str]:
    event = json.dumps({"hook_event_name": PROBE, "cwd": str(Path.home())}).encode()
    result = process.run(words, seconds=_SECONDS, environment=_agents_environment() | variables, stdin=event)
    answer = _last_object(result)
    if "home" not in answer:
        yield f"its hook fails ({_why_it_failed(result)})"
    elif os.path.realpath(answer["home"]) != os.path.realpath(profile.home):
        yield f"it uses the profile in {short_path(answer['home'])}"
    elif answer["starts_hermes"]:
        yield "its hook starts all of Hermes on every tool call"
    elif not answer["scans"] and profile.scan("") is not None:
        yield "its hook does not find Hermes' threat scan"


def _faults(profile: Profile, agent: Connector, record: Connection) -> Iterator[str]:
    recorded = [file for file, _ in recorded_files(agent, record)]
    if any(file.plugin for file in agent.files(ANY_PROGRAM)):
        content = next((read_settings(file.path) for file in recorded if file.plugin), None)
        if plugin := Plugin.of(content):
            if content != plugin.content:
                yield "its plugin is not that of this release"
            yield from _hook_faults(profile, plugin.command, plugin.environment)
        else:
            yield "it lacks our plugin, which brings archived facts"
    files = [file for file in recorded if not file.plugin]
    documents = [file.read(file.path, read_settings(file.path) or b"") for file in files]
    hooks: list[tuple[str, shells.HookShell]] = []
    for file, own in zip(files, documents, strict=True):
        for addition in file.additions:
            # Codex's hooks may be in either of its files.
            document = next(filter(addition.is_in, documents if isinstance(addition, Hook) else [own]), None)
            if document is None and isinstance(addition, Hook):
                yield f"{short_path(file.path)} lacks our hook for {addition.event}"
            elif document is None:
                yield f"{short_path(file.path)} lacks some of what `connect` adds"
            elif isinstance(addition, Server):
                yield from _server_faults(addition, document)
            elif isinstance(addition, Hook):
                for hook in map(document.get, addition.places(document)):
                    names_powershell = hook.get("shell") == "powershell"
                    hooks.append((hook["command"], "powershell" if names_powershell else agent.hook_shell()))
    for line, shell in dict.fromkeys(hooks):
        yield from _hook_faults(profile, shells.running(line, shell), {})


def _findings(profile: Profile, agent: Connector) -> list[Finding]:
    faults, record = list[str](), Connection()
    try:
        record = connections(profile).get(agent.name) or record
        faults += _faults(profile, agent, record)
    except PoolsError as error:
        faults.append(str(error).rstrip("."))
    findings = [
        Finding("warning", f"{agent.title} cannot use the memory in full: {obstacle}", "Change that setting.")
        for obstacle in obstacles(profile, agent)
    ]
    if faults:
        again = command("connect", agent.name, *(["--global"] if record.shares_global else []))
        message = f"{agent.title} is not fully connected: {'; '.join(dict.fromkeys(faults))}"
        findings.append(Finding("warning", message, f"Run: {again}"))
    return findings or [Finding("ok", f"{agent.title} is connected, and gets memory {agent.condition}".rstrip())]


def _connected(profile: Profile) -> list[Connector]:
    return [agent for agent in CONNECTORS if has_record(profile, agent)]


def connected_agents(profile: Profile) -> list[Finding]:
    # Each server takes about a second to start.
    with ThreadPoolExecutor(initializer=suggest_commands_for, initargs=(profile.home,)) as threads:
        findings = [each for found in threads.map(partial(_findings, profile), _connected(profile)) for each in found]
    return findings or [Finding("skipped", "No other agent is connected")]


def serves_only_other_agents(profile: Profile) -> bool:
    """Whether this machine has no Hermes, and needs none."""
    return hermes_program() is None and bool(_connected(profile))
