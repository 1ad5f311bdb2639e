"""Every name that we take from Hermes, and where to find it. Names move from one version to the next."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol

# For each name, the modules that may have it, in the order in which they are tried.
_PUBLIC = {
    "get_hermes_home": ["hermes_constants"],
    "load_config": ["hermes_cli.config"],
    "load_config_readonly": ["hermes_cli.config"],
    "load_gateway_config": ["gateway.config"],
    "Platform": ["gateway.config"],
    "platform_registry": ["gateway.platform_registry"],
    "get_secret": ["agent.secret_scope"],
    "is_multiplex_active": ["agent.secret_scope"],
    "serves_routed_profile": ["agent.secret_scope"],
    "resolve_agent_cwd": ["agent.runtime_cwd"],
    "MemoryManager": ["agent.memory_manager"],
}
# The plugin's README says what happens without each of these.
PRIVATE = {
    "scan_for_threats": ["tools.threat_patterns"],
    "evaluate_gate": ["tools.write_approval"],
    "list_pending": ["tools.write_approval"],
    "get_current_write_origin": ["tools.skill_provenance"],
    "is_unattended_review": ["tools.skill_provenance"],
    "policy_for_runner_source": ["gateway.slash_access"],
    "policy_for_source": ["gateway.slash_access"],
    "_resolve_delivery_targets": ["cron.scheduler_delivery", "cron.scheduler"],
    "match_profile_route": ["gateway.profile_routing"],
    "PairingStore": ["gateway.pairing"],
    "active_policy": ["gateway.session_policy"],
    "extract_user_instruction_from_skill_message": ["agent.skill_commands"],
    "resolve_task_overrides": ["tools.terminal_tool"],
    "_terminal_env_type_for_task": ["tools.file_tools_paths", "tools.file_tools"],
    "_resolve_base_dir": ["tools.file_tools_paths", "tools.file_tools"],
    "get_plugin_manager": ["hermes_cli.plugins"],
}
_MODULES = _PUBLIC | PRIVATE


def _module(name: str) -> ModuleType | None:
    try:
        return sys.modules.get(name) or import_module(name)
    except ImportError:
        return None


def lookup(name: str) -> Any:
    """Hermes' function or class of this name, or None if this Hermes has none."""
    found = (getattr(_module(module), name, None) for module in _MODULES[name])
    return next((each for each in found if each is not None), None)


log = logging.getLogger(__name__)
_context: object = None


def remember(context: object) -> None:
    """Keep Hermes' plugin context, whose optional methods `offers` and `call` use."""
    global _context
    _context = context


def offers(name: str) -> bool:
    return callable(getattr(_context, name, None))


def call(name: str, *arguments: object) -> Any:
    """The call's result, or None if this Hermes lacks it or it fails."""
    if not offers(name):
        return None
    try:
        return getattr(_context, name)(*arguments)
    except Exception:
        log.exception("Hermes' %s() failed", name)
        return None


# These protocols describe the parts of Hermes' own objects that we use, for the type checker.
class PluginContext(Protocol):
    def register_middleware(self, kind: str, callback: Callable[..., object], /) -> None: ...
    def register_hook(self, name: str, callback: Callable[..., object], /) -> None: ...
    def register_command(self, name: str, handler: Callable[..., str], summary: str, hint: str, /) -> None: ...
    def register_cli_command(
        self, name: str, summary: str, build: Callable[[ArgumentParser], None], run: Callable[[Namespace], None], /
    ) -> None: ...


class Platform(Protocol):
    value: str


class MessageSource(Protocol):
    platform: Platform
    chat_id: str
    chat_type: str
    thread_id: str | None
    user_id: str | None


class MessageEvent(Protocol):
    source: MessageSource


class Gateway(Protocol):
    config: object  # It is only handed back to Hermes.


Inbound = tuple[MessageSource, Gateway | None]


# Before 0.22, a gateway's slash command can learn its chat only from our note of its message, earlier in the same task.
inbound: ContextVar[Inbound | None] = ContextVar("hermes_pools_inbound", default=None)
