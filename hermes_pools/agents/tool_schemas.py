"""What another agent's model is told about `memory_read` and `memory_write`."""

from pydantic import JsonValue

from ..actions.memory_tool.arguments import SHARED_TARGETS, VERBS
from ..actions.memory_tool.guide import ARCHIVE_FIELDS, ARCHIVING_GUIDE, SEARCH_FIRST

_WHERE: dict[str, JsonValue] = {
    "target": {
        "type": "string",
        "enum": ["project", *SHARED_TARGETS],
        "description": "'project': true of this project only. 'memory': true in every project. 'user': who the user "
        "is and what they prefer. The last two work only if the user has shared them.",
    },
    "project": {"type": "string", "description": "The name of another pool that applies in this folder."},
}
_CHANGE: dict[str, JsonValue] = {
    "action": {"type": "string", "enum": [*VERBS]},
    "content": {
        "type": "string",
        "description": "For add and replace, the whole entry. For patch, what takes the place of old_text.",
    },
    "old_text": {"type": "string", "description": "A part of the entry to change, which only that entry has."},
    **ARCHIVE_FIELDS,
}
_BATCH: JsonValue = {
    "type": "array",
    "items": {"type": "object", "properties": _CHANGE, "required": ["action"]},
    "description": "Several changes to one target, in place of action. All are made, or none.",
}
_QUERY: JsonValue = {"type": "string", "description": "The words to look for. Leave it out to list the entries."}

READ: dict[str, JsonValue] = {
    "name": "memory_read",
    "description": "Read the memory that the user's coding agents share for this project. Without arguments, it lists "
    f"the entries as they are now. With query, it searches them and the project's archive; {SEARCH_FIRST}",
    "inputSchema": {"type": "object", "properties": {"query": _QUERY, **_WHERE}},
    "annotations": {"readOnlyHint": True, "openWorldHint": False},
}
WRITE: dict[str, JsonValue] = {
    "name": "memory_write",
    "description": "Change the memory that the user's coding agents share for this project. Save stable facts that a "
    "later session will need, such as commands, layout, conventions, decisions and pitfalls, one to an entry. Do not "
    "save secrets or the progress of a task. The target is this folder's project unless you give another, and has a "
    f"budget of characters.\n\n{ARCHIVING_GUIDE}",
    "inputSchema": {"type": "object", "properties": {**_CHANGE, "operations": _BATCH, **_WHERE}},
    # Every change can be undone. With these two hints, Codex does not ask before each call.
    "annotations": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
}
