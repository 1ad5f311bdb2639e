"""Questions to the running Hermes about its home, settings, session and folders, in each version's own way."""

import os
import sys
from collections.abc import Callable, Mapping
from contextvars import copy_context
from functools import cache
from pathlib import Path

from . import api
from .api import lookup


def home() -> Path:
    path: Path = lookup("get_hermes_home")()
    return path


def config() -> Mapping[str, object]:
    """The current profile's config.yaml."""
    load = lookup("load_config_readonly") or lookup("load_config")
    loaded: Mapping[str, object] = load()
    return loaded


def terminal_setting(key: str) -> str:
    section = config().get("terminal")
    return str(section.get(key) or "") if isinstance(section, Mapping) else ""


def serves_several_profiles() -> bool:
    asks = lookup("serves_routed_profile") or lookup("is_multiplex_active")
    return bool(asks and asks())


def variable(name: str) -> str:
    """One of the current profile's variables. The environment belongs to the profile that started the process."""
    get_secret = lookup("get_secret")
    try:
        value = get_secret and get_secret(name)
    except RuntimeError:  # The process serves several profiles, and this task belongs to none.
        return ""
    return str(value or ("" if serves_several_profiles() else os.environ.get(name, "")))


def agent_folder() -> Path | None:
    resolve = lookup("resolve_agent_cwd")
    try:
        return Path(resolve() if resolve else os.environ.get("TERMINAL_CWD") or os.getcwd())
    except OSError:
        return None


def session_values() -> dict[str, str]:
    """Hermes' HERMES_SESSION_* values for this very task.

    Hermes' getter falls back to the environment, which has the values of whichever session set them last.
    """
    return {
        variable.name.removeprefix("HERMES_SESSION_"): value
        for variable, value in copy_context().items()
        if variable.name.startswith("HERMES_SESSION_") and isinstance(value, str)
    }


def session_policy() -> object:
    """How the calling session was started, where one gateway runs them all. Such a gateway has loaded the module."""
    active = lookup("active_policy") if "gateway.session_policy" in sys.modules else None
    return active() if active else None


def in_shared_gateway() -> bool:
    """Whether this process also runs the terminal's sessions, so that its environment and arguments are nobody's."""
    if session_policy() is not None:
        return True
    return api.offers("session_surface") and bool(session_values().get("PLATFORM"))


def is_one_shot() -> bool:
    return any(each.startswith(("-z", "--oneshot")) for each in sys.argv[1:]) and not in_shared_gateway()


def ignores_rules() -> bool:
    if in_shared_gateway():
        return bool(getattr(session_policy(), "ignore_rules", False))
    return os.environ.get("HERMES_IGNORE_RULES", "").strip().lower() in ("1", "true", "yes", "on")


def is_batch_run() -> bool:
    return bool(sys.argv) and sys.argv[0].endswith("batch_runner.py")


def is_background_review() -> bool:
    origin = lookup("get_current_write_origin")
    return bool(origin and origin() == "background_review")


def is_unattended_review() -> bool:
    unattended = lookup("is_unattended_review")
    return bool(unattended()) if unattended else is_background_review()


def mirrors_refused_writes() -> bool:
    """Hermes 0.17 hands a write to the external memory provider even when it has refused it."""
    return not hasattr(lookup("MemoryManager"), "notify_memory_tool_write")


def staged_global_texts() -> list[str]:
    """The texts that wait in Hermes' own approval queue for global memory."""
    listing = lookup("list_pending")
    payloads = [record.get("payload") or {} for record in listing("memory")] if listing else []
    items = [item for each in payloads if each.get("target") == "memory" for item in each.get("operations") or [each]]
    return [str(item["content"]) for item in items if isinstance(item, dict) and item.get("content")]


def terminal_session() -> str | None:
    """The id of the classic CLI's session, which exists before its agent does."""
    manager = lookup("get_plugin_manager")
    return getattr(getattr(manager and manager(), "_cli_ref", None), "session_id", None)


def _registered(task_id: str) -> str:
    """The folder that an editor or the desktop gave to the task. The agent's `cd` does not change it."""
    overrides = lookup("resolve_task_overrides") if task_id else None
    return str((overrides and overrides(task_id).get("cwd")) or "")


def workspace_hint(task_id: str) -> str:
    """A text that changes when the user moves the session, even within a turn. This does not touch the disk."""
    return str(api.call("session_cwd") or _registered(task_id))


def workspace(task_id: str = "") -> Path | None:
    """The folder that the session was opened in, or that the user has moved it to."""
    hint = workspace_hint(task_id)
    if os.path.isabs(hint) and os.path.isdir(hint):
        return Path(hint)
    if api.offers("session_cwd") and in_shared_gateway():
        return None  # The process's folder is no session's.
    return agent_folder()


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
        back_end = terminal_setting("backend") or variable("TERMINAL_ENV") or "local"
    if back_end != "local":
        return None
    try:
        return Path(str(base_of(task_id))) if base_of else workspace(task_id)
    except OSError:
        return None


def is_for_scripts() -> bool:
    """Whether a program reads what Hermes prints."""
    return any(flag.startswith(("-Q", "--quiet", "--format")) for flag in sys.argv[1:])
