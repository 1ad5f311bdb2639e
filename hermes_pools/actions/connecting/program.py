"""The command by which an agent starts this program, and how to recognise one."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from ...base.errors import PoolsError, missing_library
from ...base.installation import own_command
from ...base.text import CONTROL

SERVER = "hermes-pools"
TOOLS = ["memory_read", "memory_write"]
_OURS = re.compile(r" (?:-m hermes_pools -p \S+|-p \S+ pools) (?:mcp|hook) --agent \w+$")
# The agents replace these in their settings, and offer no way to escape them.
_PLACEHOLDER = re.compile(r"\$[A-Za-z_{]|\{(?:file|env):")


def is_our_command(command: str) -> bool:
    """Whichever folder it is installed in, and whichever profile it is for."""
    return bool(_OURS.search(command))


def _for_powershell(word: str) -> str:
    return word if re.fullmatch(r"[\w-]+", word) else "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"


class Program(NamedTuple):
    words: list[str]  # An absolute path, and the flags that pick the profile.
    home: str

    @property
    def environment(self) -> dict[str, str]:
        return {"HERMES_HOME": self.home}

    def server(self, agent: str) -> list[str]:
        return [*self.words, "mcp", "--agent", agent]

    def hook(self, agent: str, *, powershell: bool = False) -> str:
        """A line for a shell. A hook has no setting for its environment."""
        words = [*self.words, "hook", "--agent", agent]
        if powershell:
            return f"$env:HERMES_HOME = {_for_powershell(self.home)}; & {' '.join(map(_for_powershell, words))}"
        return f"HERMES_HOME={shlex.quote(self.home)} {shlex.join(words)}"


def this_program(home: Path) -> Program:
    words = own_command(home)
    for path in (words[0], str(home)):
        if found := _PLACEHOLDER.search(path) or CONTROL.search(path) or re.search("\n", path):
            raise PoolsError(f"An agent's settings cannot hold the {found[0]!r} in {path}. Rename that folder.")
    return Program(words, str(home))


def check_server_library() -> None:
    """A plugin folder that Hermes has installed comes without it."""
    try:
        import mcp.server.lowlevel  # noqa: F401
    except ImportError:
        raise missing_library("'mcp>=1.26,<2'") from None
