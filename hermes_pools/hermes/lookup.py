"""Every name that we take from Hermes, and where to find it. Names move from one version to the next."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from ..base.installation import module_names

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
    for full_name in module_names(name):
        try:
            return sys.modules.get(full_name) or import_module(full_name)
        except ImportError:
            continue
    return None


def lookup(name: str) -> Any:
    """Hermes' function or class of this name, or None if this Hermes has none. Every caller copes with None."""
    found = (getattr(_module(module), name, None) for module in _MODULES[name])
    return next((each for each in found if each is not None), None)
