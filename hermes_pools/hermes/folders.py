"""A session's folders: the one that the user chose for it, and the one that its tools are in."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from . import context, runtime
from .lookup import lookup


def _registered(task_id: str) -> str:
    """The folder that an editor or the desktop gave to the task. The agent's `cd` does not change it."""
    overrides = lookup("resolve_task_overrides") if task_id else None
    return str((overrides and overrides(task_id).get("cwd")) or "")


def workspace_hint(task_id: str) -> str:
    """A text that changes when the user moves the session, even within a turn. This does not touch the disk."""
    return str(context.call("session_cwd") or _registered(task_id))


def workspace(task_id: str = "") -> Path | None:
    """The folder that the session was opened in, or that the user has moved it to."""
    hint = workspace_hint(task_id)
    if os.path.isabs(hint) and os.path.isdir(hint):
        return Path(hint)
    if context.offers("session_cwd") and runtime.in_shared_gateway():
        return None  # The process's folder is no session's.
    return runtime.agent_folder()


@cache
def _from_file_tools(name: str) -> Callable[[str], object] | None:
    """These are asked for on every tool call, and looking in a module that this Hermes lacks searches the disk."""
    found: Callable[[str], object] | None = lookup(name)
    return found


def tool_folder(task_id: str) -> Path | None:
    """The folder against which this task's file and terminal tools resolve a relative path. It follows `cd`.

    None under docker, ssh and every other back end whose paths are not this machine's.
    """
    task_id = task_id or "default"
    back_end_of, base_of = _from_file_tools("_terminal_env_type_for_task"), _from_file_tools("_resolve_base_dir")
    if back_end_of:
        back_end = back_end_of(task_id)
    else:
        back_end = runtime.profile().section("terminal").get("backend") or runtime.variable("TERMINAL_ENV") or "local"
    if back_end != "local":
        return None
    try:
        return Path(str(base_of(task_id))) if base_of else workspace(task_id)
    except OSError:
        return None
