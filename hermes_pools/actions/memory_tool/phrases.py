"""The parts of the tool's answers that depend on where the model is: Hermes has /pools and turns, and others do not."""

from typing import NamedTuple

from ...base.errors import command


class Phrases(NamedTuple):
    comes_back: str  # About an archived entry.
    search: str
    pending: str  # Where the user finds a write that waits.
    diagnosis: str  # What tells the user why memory cannot be read.
    lately: str
    out_of_reach: str


IN_HERMES = Phrases(
    comes_back="It is not in the system prompt, and comes back when a message matches it or with action='search'.",
    search="action='search'",
    pending="under /pools pending",
    diagnosis="/pools",
    lately="in this turn",
    out_of_reach="This session cannot reach that project, so nothing was written. /pools says why.",
)
IN_OTHER_AGENTS = Phrases(
    comes_back="It is not loaded at the start of a session; memory_read with a query finds it.",
    search="memory_read with a query",
    pending=f"with `{command('pending')}` in their own terminal",
    diagnosis=f"`{command('doctor')}`",
    lately="in a row",
    out_of_reach="No project of that name has memory in this folder, so nothing was read or written. Leave project "
    "out for this folder's own. A fact about another project has to be saved from that project's folder.",
)
