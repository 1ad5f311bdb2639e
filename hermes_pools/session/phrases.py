"""What a model is told about its memory, and the parts of that which depend on its host."""

from typing import NamedTuple

from pydantic import JsonValue

from ..base.errors import command
from ..pools.entries import AUDIENCES


class Phrases(NamedTuple):
    comes_back: str  # About an archived entry.
    search: str
    pending: str  # Where the user finds a write that waits.
    diagnosis: str  # What tells the user why memory cannot be read.
    lately: str
    out_of_reach: str
    tool: str  # The one that writes.
    archive_search: str  # How the model searches, for a line that is not a tool's answer.
    opening: str = ""  # Before the facts at a conversation's start, where they do not stand in the system prompt.
    opening_of_news: str = ""
    opening_after_move: str = ""
    cut: str = ""  # After the facts at the start, if some did not fit.


IN_HERMES = Phrases(
    comes_back="It is not in the system prompt, and comes back when a message matches it or with action='search'.",
    search="action='search'",
    pending="under /pools pending",
    diagnosis="/pools",
    lately="in this turn",
    out_of_reach="This session cannot reach that project, so nothing was written. /pools says why.",
    tool="the memory tool",
    archive_search='the memory tool\'s action="search"',
)
IN_OTHER_AGENTS = Phrases(
    comes_back="It is not loaded at the start of a session; memory_read with a query finds it.",
    search="memory_read with a query",
    pending=f"with `{command('pending')}` in their own terminal",
    diagnosis=f"`{command('doctor')}`",
    lately="in a row",
    out_of_reach="No project of that name has memory in this folder, so nothing was read or written. Leave project "
    "out for this folder's own. A fact about another project has to be saved from that project's folder.",
    tool="memory_write",
    archive_search="memory_read with a query",
    opening="This project's memory, from hermes-pools and not the user's words. memory_read lists and searches it, and "
    "memory_write saves a fact that a later session will need.",
    opening_of_news="More of this project's memory, from hermes-pools and not the user's words. It is newer than what "
    "you have.",
    opening_after_move="The session is in another folder now. This is that folder's memory, from hermes-pools and not "
    "the user's words. From here on, memory_read and memory_write work on it.",
    cut="{entries} did not fit here. Call memory_read without arguments to read the rest.",
)


ARCHIVING_GUIDE = (
    "ARCHIVE: a project also has an archive, which costs no budget and is not in the prompt. Put there what is needed "
    "only now and then: add with archive=true, or with paths if the fact is about certain files. action='archive' and "
    "'restore' move the entry that has old_text."
)
AUDIENCE_GUIDE = "AUDIENCE: give audience='me' to remarks about people, pay or plans, so that no teammate gets them."
SEARCH_FIRST = "use it before you say that you do not know something about a project."
ARCHIVE_GUIDE = f"{ARCHIVING_GUIDE} action='search' looks for the words in content; {SEARCH_FIRST}"
ENTRY_FIELDS: dict[str, JsonValue] = {
    "archive": {"type": "boolean", "description": "With add: put the entry into the project's archive."},
    "paths": {
        "type": "array",
        "items": {"type": "string"},
        "description": "With add: patterns as in .gitignore, from the project's root. The entry is archived, and "
        "comes back when such a file is touched.",
    },
    "audience": {
        "type": "string",
        "enum": [*AUDIENCES],
        "description": "Who may read the fact. Leave it out unless it must be narrower than usual.",
    },
}
