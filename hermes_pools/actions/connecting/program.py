"""The command by which an agent starts this program, and how to recognise one."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from ...base.errors import IS_PLUGIN_FOLDER, PoolsError
from ...base.installation import missing_library, own_command, profile_flags
from ...base.shells import HookShell, with_variables
from ...base.text import CONTROL
from .launcher import install_launcher

SERVER = "hermes-pools"
TOOLS = ["memory_read", "memory_write"]
# As the package, as the launcher, or as release 0.2.0 started the plugin's folder: through Hermes.
_OURS = re.compile(
    r"(?:(?: -m hermes_pools|hermes-pools.launcher.start\.(?:sh|py)'?) -p \S+| -p \S+ pools) (?:mcp|hook) --agent \w+$"
)
# The agents replace these in their settings, and offer no way to escape them.
_PLACEHOLDER = re.compile(r"\$[A-Za-z_{]|\{(?:file|env):")


def is_our_command(command: str) -> bool:
    """Whichever folder it is installed in, and whichever profile it is for."""
    return bool(_OURS.search(command))


class Program(NamedTuple):
    words: list[str]  # An absolute path, and the flags that pick the profile.
    home: str

    @property
    def environment(self) -> dict[str, str]:
        return {"HERMES_HOME": self.home}

    def server(self, agent: str) -> list[str]:
        return [*self.words, "mcp", "--agent", agent]

    def hook(self, agent: str, shell: HookShell) -> str:
        """A line for a shell, since a hook has no setting for its environment.

        Every event runs this same line, which must not change: Codex would ask the user to trust it again.
        """
        return with_variables(self.environment, [*self.words, "hook", "--agent", agent], shell)


ANY_PROGRAM = Program([""], "")  # For finding our entries, which does not depend on what they start.


def this_program(home: Path) -> Program:
    for path in (sys.executable, str(home)):
        if found := _PLACEHOLDER.search(path) or CONTROL.search(path) or re.search("\n", path):
            raise PoolsError(f"An agent's settings cannot hold the {found[0]!r} in {path}. Rename that folder.")
    words = [*install_launcher(home), *profile_flags(home)] if IS_PLUGIN_FOLDER else own_command(home)
    return Program(words, str(home))


def check_server_library() -> None:
    """A plugin folder that Hermes has installed comes without it."""
    try:
        import mcp.server.lowlevel  # noqa: F401
    except ImportError:
        raise missing_library("mcp>=1.26,<3") from None
