"""What the model is told about the `memory` tool where there are projects."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ..session.phrases import DESCRIBED_ENTRY_FIELDS, ENTRY_FIELDS, SEARCH_FIRST, TIDY_GUIDE, WRITING_GUIDE

# Later versions of Hermes rule out the very facts that a project pool is for.
_ONLY_GLOBAL = re.compile(r"^WHEN: only for facts that apply to EVERY session.*$", re.MULTILINE)
_WHEN = "WHEN: save stable facts that a later session will need. Procedures belong in a skill."
_READING = (
    "action='list' shows a target's entries or, with topic, that topic's archived ones. action='search' looks for the "
    f"words in content; {SEARCH_FIRST} {TIDY_GUIDE}"
)
_ON_AN_ENTRY = ("archive", "restore", "confirm")
_HERMES_TARGETS = re.compile(r"^TARGETS: .*\n*", re.MULTILINE)


class Offer(NamedTuple):
    own: str | None  # The session's project.
    others: bool  # Whether it can reach another.


def _targets(offer: Offer) -> str:
    default = f' This session is in the project "{offer.own}", which is the default.' if offer.own else ""
    lines = [
        "TARGETS: choose by where the fact holds.",
        f"- 'project': true of {'this' if offer.own else 'one'} project only, such as its commands, layout, "
        f"conventions, decisions and pitfalls. Each project has its own budget.{default}",
        "- 'memory': true in every project, such as the machine and its tools.",
        "- 'user': who the user is and what they prefer.",
    ]
    if offer.others:
        which = "another project" if offer.own else "a project"
        lines.append(f'A fact about {which} takes project="NAME", wherever it comes up. Never save it elsewhere.')
    return "\n".join([*lines, WRITING_GUIDE, _READING])


@lru_cache(maxsize=64)
def extend_description(description: str, offer: Offer) -> str:
    kept = _HERMES_TARGETS.sub("", _ONLY_GLOBAL.sub(_WHEN, description))
    return f"{kept.rstrip()}\n\n{_targets(offer)}".lstrip()


def _offering(field: dict[str, Any], *values: str) -> dict[str, Any]:
    """A field without an `enum` takes any value already."""
    return {**field, "enum": list(dict.fromkeys([*field["enum"], *values]))} if "enum" in field else field


def _with_archive(fields: dict[str, Any], *actions: str) -> dict[str, Any]:
    action = _offering(fields.get("action", {"type": "string", "enum": []}), *actions)
    return {**fields, "action": action, **ENTRY_FIELDS}


def extend_parameters(parameters: dict[str, Any], offer: Offer) -> dict[str, Any]:
    """Add to the schema that this Hermes offers, copying only what changes."""
    fields = dict(parameters.get("properties", {}))
    target = _offering(fields.get("target", {"type": "string", "enum": ["memory", "user"]}), "project")
    fields["target"] = {**target, "description": "One of the TARGETS."}
    if offer.others:
        fields["project"] = {"type": "string", "description": "A project's name or alias. It implies target='project'."}
    if "properties" in (item := fields.get("operations", {}).get("items", {})):
        item = {**item, "properties": _with_archive(item["properties"], *_ON_AN_ENTRY)}
        fields["operations"] = {**fields["operations"], "items": item}
    fields = _with_archive(fields, "list", "search", "tidy", *(_ON_AN_ENTRY if "old_text" in fields else ()))
    fields |= DESCRIBED_ENTRY_FIELDS
    fields.setdefault("content", {"type": "string", "description": "For action='search': the words to look for."})
    extended = {**parameters, "properties": fields}
    # Where Hermes offers only batches it requires `operations`, which a listing has none of.
    required = [name for name in extended.pop("required", []) if name not in ("target", "operations")]
    return {**extended, "required": required} if required else extended
