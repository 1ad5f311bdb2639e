"""Every name that we take from Hermes, and where to find it. Names move from one version to the next."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple, Protocol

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
    for module in _MODULES[name]:
        found = getattr(_module(module), name, None)
        if found is not None:
            return found
    return None


log = logging.getLogger(__name__)
_context: object = None


def remember(context: object) -> None:
    """Keep Hermes' plugin context, whose optional methods `offers` and `call` use."""
    global _context
    _context = context


def offers(name: str) -> bool:
    """Whether the plugin context of this Hermes has the method."""
    return callable(getattr(_context, name, None))


def call(name: str, *arguments: object) -> Any:
    """Call a method of the plugin context. The result is None if this Hermes lacks it, or if it fails."""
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


class ChatMessage(NamedTuple):
    """A message in a chat, and the gateway that has received it, if we know that."""

    source: MessageSource
    gateway: Gateway | None

    @property
    def platform(self) -> str:
        return self.source.platform.value

    @property
    def sender(self) -> str:
        return str(self.source.user_id or "")

    @property
    def profile(self) -> str | None:
        """The profile that answers it, where one gateway serves several."""
        return getattr(self.source, "profile", None)


# Before 0.22, a gateway's slash command can learn its chat only from our note of its message, earlier in the same task.
noted_message: ContextVar[ChatMessage | None] = ContextVar("hermes_pools_message", default=None)


class Turn(NamedTuple):
    """What Hermes tells a callback about the turn that it is called in. Any of it may be empty."""

    session_id: str
    id: str = ""
    platform: str = ""
    task_id: str = ""
