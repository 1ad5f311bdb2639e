"""What the model is told about the `memory` tool in a project."""

import re
from functools import lru_cache
from typing import Any

_GUIDE = (
    "PROJECT: this session has a project memory with its own budget, shown under PROJECT MEMORY. "
    "Choose the target by where the fact holds.\n"
    "- 'project' (the default): true of this project only, such as its commands, layout, conventions, "
    "decisions and pitfalls. No other project sees it.\n"
    "- 'memory': true in every project, such as the machine and its tools.\n"
    "- 'user': who the user is and what they prefer.\n"
    "action='list' shows a target's entries as they are now."
)
# Later versions of Hermes rule out the very facts that a project pool is for.
_ONLY_GLOBAL = re.compile(r"^WHEN: only for facts that apply to EVERY session.*$", re.MULTILINE)
_WHEN = "WHEN: save stable facts that a later session will need. Procedures belong in a skill."


@lru_cache(maxsize=8)
def extend_description(description: str) -> str:
    return f"{_ONLY_GLOBAL.sub(_WHEN, description)}\n\n{_GUIDE}".lstrip()


def _offering(field: dict[str, Any], value: str) -> dict[str, Any]:
    return {**field, "enum": [*field["enum"], value]} if value not in field.get("enum", [value]) else field


def extend_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """Add to the schema that this Hermes offers, copying only what changes."""
    fields = dict(parameters.get("properties", {}))
    target = _offering(fields.get("target", {"type": "string", "enum": ["memory", "user"]}), "project")
    fields["target"] = {**target, "description": "'project' (the default), or a store that all sessions share."}
    fields["action"] = _offering(fields.get("action", {"type": "string", "enum": []}), "list")
    extended = {**parameters, "properties": fields}
    # Where Hermes offers only batches it requires `operations`, which a listing has none of.
    required = [name for name in extended.pop("required", []) if name not in ("target", "operations")]
    return {**extended, "required": required} if required else extended
