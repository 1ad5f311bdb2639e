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
    if not isinstance(section, Mapping):
        return ""
    return str(section.get(key) or "")


def serves_several_profiles() -> bool:
    asks = lookup("serves_routed_profile") or lookup("is_multiplex_active")
    return bool(asks and asks())


def variable(name: str) -> str:
    """One of the current profile's variables. The environment belongs to the profile that started the process."""
    get_secret = lookup("get_secret")
    try:
        if get_secret and (value := get_secret(name)):
            return str(value)
    except RuntimeError:  # The process serves several profiles, and this task belongs to none.
        return ""
    if serves_several_profiles():
        return ""
    return os.environ.get(name, "")


def _agent_folder() -> Path | None:
    resolve = lookup("resolve_agent_cwd")
    try:
        if resolve:
            return Path(resolve())
        return Path(os.environ.get("TERMINAL_CWD") or os.getcwd())
    except OSError:
        return None


def session_values() -> dict[str, str]:
    """Hermes' HERMES_SESSION_* values for this very task, by the rest of their names.

    Hermes' getter falls back to the environment, which has the values of whichever session set them last.
    """
    values = {}
    for context_variable, value in copy_context().items():
        if context_variable.name.startswith("HERMES_SESSION_") and isinstance(value, str):
            values[context_variable.name.removeprefix("HERMES_SESSION_")] = value
    return values


def session_policy() -> object:
    """How the calling session was started, where one gateway runs them all. Elsewhere, None."""
    if "gateway.session_policy" not in sys.modules:  # Such a gateway has loaded it.
        return None
    active = lookup("active_policy")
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
    if is_unattended := lookup("is_unattended_review"):
        return bool(is_unattended())
    return is_background_review()


def mirrors_refused_writes() -> bool:
    """Whether Hermes hands even a write that it has refused to the external memory provider, as 0.17 does."""
    return not hasattr(lookup("MemoryManager"), "notify_memory_tool_write")


def staged_global_texts() -> list[str]:
    """The texts that wait in Hermes' own approval queue for global memory."""
    list_pending = lookup("list_pending")
    if list_pending is None:
        return []
    texts = []
    for record in list_pending("memory"):
        call = record.get("payload") or {}
        if call.get("target") != "memory":
            continue
        for operation in call.get("operations") or [call]:
            if isinstance(operation, dict) and operation.get("content"):
                texts.append(str(operation["content"]))
    return texts


def terminal_session() -> str | None:
    """The id of the classic CLI's session, which exists before its agent does."""
    get_manager = lookup("get_plugin_manager")
    if get_manager is None:
        return None
    cli = getattr(get_manager(), "_cli_ref", None)
    return getattr(cli, "session_id", None)


def workspace_hint(task_id: str) -> str:
    """The folder that an editor or the desktop has given to the session, unchecked. `cd` does not change it."""
    if folder := api.call("session_cwd"):
        return str(folder)
    if task_id and (overrides := lookup("resolve_task_overrides")):
        return str(overrides(task_id).get("cwd") or "")
    return ""


def workspace(task_id: str = "") -> Path | None:
    """The folder that the session was opened in, or that the user has moved it to."""
    hint = workspace_hint(task_id)
    if os.path.isabs(hint) and os.path.isdir(hint):
        return Path(hint)
    if api.offers("session_cwd") and in_shared_gateway():
        return None  # The process's folder is no session's.
    return _agent_folder()


@cache
def _from_file_tools(name: str) -> Callable[[str], object] | None:
    """`lookup` with a cache, since every tool call asks, and a module that Hermes lacks is searched for on disk."""
    found: Callable[[str], object] | None = lookup(name)
    return found


def tool_folder(task_id: str) -> Path | None:
    """The folder against which this task's file and terminal tools resolve a relative path. It follows `cd`.

    None under docker, ssh and every other back end whose paths are not this machine's.
    """
    task_id = task_id or "default"
    if back_end_of := _from_file_tools("_terminal_env_type_for_task"):
        back_end = back_end_of(task_id)
    else:
        back_end = terminal_setting("backend") or variable("TERMINAL_ENV") or "local"
    if back_end != "local":
        return None
    try:
        if base_of := _from_file_tools("_resolve_base_dir"):
            return Path(str(base_of(task_id)))
        return workspace(task_id)
    except OSError:
        return None


def is_for_scripts() -> bool:
    """Whether a program reads what Hermes prints."""
    return any(flag.startswith(("-Q", "--quiet", "--format")) for flag in sys.argv[1:])
