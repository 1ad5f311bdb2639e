"""What the model is told about the `memory` tool where there are projects."""

import re
from functools import lru_cache
from typing import Any

from ..projects.sessions import PromptSnapshot
from ..session.phrases import (
    AFTER_FIELD,
    DESCRIBED_ENTRY_FIELDS,
    ENTRY_FIELDS,
    LEARN_GUIDE,
    SEARCH_FIRST,
    TIDY_GUIDE,
    UNFINISHED_GUIDE,
    WRITING_GUIDE,
)

Schema = dict[str, Any]

# Later versions of Hermes rule out the very facts that a project pool is for.
_ONLY_GLOBAL = re.compile(r"^WHEN: only for facts that apply to EVERY session.*$", re.MULTILINE)
_WHEN = "WHEN: save stable facts that a later session will need."
# Hermes says that an add which does not fit is rejected. With `when_full: archive`, a project's is not.
_HERMES_IF_FULL = re.compile(r"^IF FULL: .*$", re.MULTILINE)
_IF_FULL = (
    "IF FULL: a project add goes to its archive. Any other write is refused; retry as one batch that also frees room."
)
# Hermes says to skip unfinished work, and takes five sentences to describe a batch.
_HERMES_SKIP = re.compile(r"^SKIP: .*$", re.MULTILINE)
_SKIP = f"SKIP: what is obvious, easy to look up or finished. Procedures belong in a skill. {UNFINISHED_GUIDE}"
_HERMES_HOW = re.compile(r"^HOW: .*$", re.MULTILINE)
_HOW = (
    "HOW: put all changes to one target into ONE call, as operations. Only the final size has to fit, so one call can "
    "free room and add. Do not repeat a call that has succeeded."
)
_HERMES_TARGETS = re.compile(r"^TARGETS: .*\n*", re.MULTILINE)
_READING = (
    "action='list' shows a target's entries or, with topic, that topic's archived ones. action='search' looks for the "
    f"words in content; {SEARCH_FIRST} {TIDY_GUIDE} {LEARN_GUIDE}"
)
# Shorter than Hermes' own words for these fields, which repeat its description and leave out our actions.
_FIELD_DESCRIPTIONS = {
    "action": "Leave it out with operations.",
    "target": "One of the TARGETS.",
    "old_text": "A part that only the entry to change has.",
    "operations": "Several changes, of which all are made or none.",
}
_READING_ACTIONS = ["list", "search", "tidy", "learn"]
_ACTIONS_ON_AN_ENTRY = ["archive", "restore", "confirm"]


def _targets(project: str | None, offers_others: bool) -> str:
    if project:
        which = "this project"
        another = "another project"
        default = f' This session is in the project "{project}", which is the default.'
    else:
        which = "one project"
        another = "a project"
        default = ""
    lines = [
        "TARGETS: choose by where the fact holds.",
        f"- 'project': true of {which} only, such as its commands, layout, "
        f"conventions, decisions and pitfalls. Each project has its own budget.{default}",
        "- 'memory': true in every project, such as the machine and its tools.",
        "- 'user': who the user is and what they prefer.",
    ]
    if offers_others:
        lines.append(f'A fact about {another} takes project="NAME", wherever it comes up. Never save it elsewhere.')
    return "\n".join(lines)


@lru_cache(maxsize=64)
def _extended_description(description: str, project: str | None, offers_others: bool, archives_when_full: bool) -> str:
    kept = _ONLY_GLOBAL.sub(_WHEN, description)
    kept = _HERMES_HOW.sub(_HOW, kept)
    kept = _HERMES_SKIP.sub("", kept)
    if archives_when_full:
        kept = _HERMES_IF_FULL.sub(_IF_FULL, kept)
    kept = _HERMES_TARGETS.sub("", kept).rstrip()
    return f"{kept}\n\n{_SKIP}\n\n{_targets(project, offers_others)}\n{WRITING_GUIDE}\n{_READING}".lstrip()


def _with_choices(field: Schema, choices: list[str]) -> Schema:
    """The field with more values in its `enum`. One that has none takes any value already."""
    if "enum" not in field:
        return field
    return {**field, "enum": list(dict.fromkeys([*field["enum"], *choices]))}


def _undescribed(field: Schema) -> Schema:
    """A field of a batch's operation. The call's own field of that name describes it."""
    return {key: value for key, value in field.items() if key != "description"}


def _with_entry_fields(fields: Schema, actions: list[str]) -> Schema:
    action = fields.get("action", {"type": "string", "enum": []})
    return {**fields, "action": _with_choices(action, actions), **ENTRY_FIELDS}


def _extended_parameters(parameters: Schema, offers_others: bool) -> Schema:
    fields = dict(parameters.get("properties", {}))
    target = fields.get("target", {"type": "string", "enum": ["memory", "user"]})
    fields["target"] = _with_choices(target, ["project"])
    if offers_others:
        fields["project"] = {"type": "string", "description": "A project's name or alias. It implies target='project'."}

    operation = fields.get("operations", {}).get("items", {})
    if "properties" in operation:
        inner = {name: _undescribed(field) for name, field in operation["properties"].items()}
        operation = {**operation, "properties": _with_entry_fields(inner, _ACTIONS_ON_AN_ENTRY)}
        fields["operations"] = {**fields["operations"], "items": operation}

    actions = _READING_ACTIONS
    if "old_text" in fields:
        actions = _READING_ACTIONS + _ACTIONS_ON_AN_ENTRY
    fields = _with_entry_fields(fields, actions) | DESCRIBED_ENTRY_FIELDS | {"after": AFTER_FIELD}
    for name in fields.keys() & _FIELD_DESCRIPTIONS.keys():
        fields[name] = {**fields[name], "description": _FIELD_DESCRIPTIONS[name]}
    fields.setdefault("content", {"type": "string", "description": "For action='search': the words to look for."})

    extended = {**parameters, "properties": fields}
    # Where Hermes offers only batches it requires `operations`, which a listing has none of.
    required = [name for name in extended.pop("required", []) if name not in ("target", "operations")]
    if required:
        extended["required"] = required
    return extended


def extended_tool(tool: Schema, project: str | None, snapshot: PromptSnapshot) -> Schema:
    """A copy of Hermes' tool with our additions. They follow the snapshot, so that they last until a compaction."""
    offers_others = snapshot.offers_others
    description = _extended_description(
        tool.get("description", ""), project, offers_others, snapshot.archives_when_full
    )
    tool = {**tool, "description": description}
    if "parameters" in tool:
        tool["parameters"] = _extended_parameters(tool["parameters"], offers_others)
    elif "input_schema" in tool:  # Anthropic's shape.
        tool["input_schema"] = _extended_parameters(tool["input_schema"], offers_others)
    else:  # Bedrock's.
        schema = tool["inputSchema"]
        tool["inputSchema"] = {**schema, "json": _extended_parameters(schema["json"], offers_others)}
    return tool
