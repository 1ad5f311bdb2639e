"""What a model is told about its memory, and the parts of that which depend on its host."""

from typing import NamedTuple

from pydantic import JsonValue

from ..base.errors import command
from ..pools.audiences import AUDIENCES
from ..pools.entries import MOST_CUE_CHARS, MOST_CUES, MOST_TOPIC_CHARS


class Phrases(NamedTuple):
    comes_back: str  # About an archived entry.
    search: str
    pending: str  # Where the user finds a write that waits.
    diagnosis: str  # What tells the user why memory cannot be read.
    lately: str
    out_of_reach: str
    tool: str  # The one that writes.
    archive_search: str  # How the model searches, for a line that is not a tool's answer.
    read_topic: str
    opening: str = ""  # Before the facts at a conversation's start, where they do not stand in the system prompt.
    opening_of_news: str = ""
    opening_after_move: str = ""
    taking_back: str = ""  # For a resumed conversation that holds a fact which has changed or gone.
    cut: str = ""  # After the facts at the start, if some did not fit.


IN_HERMES = Phrases(
    comes_back="It is not in the system prompt, and comes back by its words and cues, or with action='search'.",
    search="action='search'",
    pending="under /pools pending",
    diagnosis="/pools",
    lately="in this turn",
    out_of_reach="This session cannot reach that project, so nothing was written. /pools says why.",
    tool="the memory tool",
    archive_search='the memory tool\'s action="search"',
    read_topic='the memory tool\'s action="list" with topic',
)
IN_OTHER_AGENTS = Phrases(
    comes_back="It is not loaded at the start, and comes back by its words and cues, or by memory_read with a query.",
    search="memory_read with a query",
    pending=f"with `{command('pending')}` in their own terminal",
    diagnosis=f"`{command('doctor')}`",
    lately="in a row",
    out_of_reach="No project of that name has memory in this folder, so nothing was read or written. Leave project "
    "out for this folder's own. A fact about another project has to be saved from that project's folder.",
    tool="memory_write",
    archive_search="memory_read with a query",
    read_topic="memory_read with topic",
    opening="This project's memory, from hermes-pools and not the user's words. memory_read lists and searches it, and "
    "memory_write saves a fact that a later session will need.",
    opening_of_news="More of this project's memory, from hermes-pools and not the user's words. It is newer than what "
    "you have.",
    opening_after_move="The session is in another folder now. This is that folder's memory, from hermes-pools and not "
    "the user's words. From here on, memory_read and memory_write work on it.",
    taking_back="Memory that you saw or wrote earlier in this conversation has since been changed or removed. This "
    "replaces all of it: an earlier entry no longer holds unless it is given again from here on, or memory_read finds "
    "it.",
    cut="{entries} did not fit here. Call memory_read without arguments to read the rest.",
)


CUES_GUIDE = (
    "CUES: give each project fact a topic and `when`: tasks, commands and errors that should bring it back, in other "
    'words than its own. For "Acme needs SSE": when=["drop an endpoint", "git rm src/sse"]. '
    'replace without content changes only keys; "none" clears one.'
)
STOPS_GUIDE = (
    "STOPS: a cue comes only after its command. Give a rule `stop` for the WRONG action, which then is not run. For "
    '"Use pnpm": stop=["run: npm install"]. Most facts need none.'
)
ARCHIVING_GUIDE = "ARCHIVE: archive=true, or paths for certain files, keeps a rare fact out of the prompt and budget."
AUDIENCE_GUIDE = "AUDIENCE: give audience='me' to remarks about people, pay or plans, so that no teammate gets them."
WRITING_GUIDE = "\n".join([CUES_GUIDE, STOPS_GUIDE, ARCHIVING_GUIDE, AUDIENCE_GUIDE])
TIDY_GUIDE = "action='tidy' lists a project's repeated, stale and uncued facts for you to mend."
LEARN_GUIDE = "action='learn' reads the user's past conversations page by page, when they ask for that."
UNFINISHED_GUIDE = "Save unfinished work that the user will come back to with `until` and audience='me'."
AFTER_FIELD: JsonValue = {"type": "string", "description": "For learn: the token of the page that you have read."}
SEARCH_FIRST = "use it before you say that you do not know something about a project."

_TEXTS: JsonValue = {"type": "string"}
# The fields that a change may have. They are described at the top of a call, and not again within a batch.
ENTRY_FIELDS: dict[str, dict[str, JsonValue]] = {
    "topic": {"type": "string"},
    "when": {"type": "array", "items": _TEXTS},
    "stop": {"type": "array", "items": _TEXTS},
    "until": {"type": "string"},
    "archive": {"type": "boolean"},
    "paths": {"type": "array", "items": _TEXTS},
    "audience": {"type": "string", "enum": [*AUDIENCES]},
}
_DESCRIPTIONS = {
    "topic": f"Up to {MOST_TOPIC_CHARS} characters. Reuse one that exists.",
    "when": f"Up to {MOST_CUES} cues of {MOST_CUE_CHARS} characters.",
    "stop": "'run: PROGRAM WORDS !UNLESS', 'edit: PATH/' or 'write: TEXT'.",
    "until": "Its last day, if it will expire: 2027-01-31.",
    "paths": "Patterns as in .gitignore, from the project's root.",
}
DESCRIBED_ENTRY_FIELDS: dict[str, JsonValue] = {
    name: {**field, "description": _DESCRIPTIONS[name]} if name in _DESCRIPTIONS else field
    for name, field in ENTRY_FIELDS.items()
}
