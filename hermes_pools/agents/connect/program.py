"""The command by which an agent starts this program, and how to recognise one.

An install without the `hermes-pools` program gets a launcher, since `hermes pools hook` would start all of Hermes on
every tool call. The launcher uses only Hermes' Python and libraries. Hermes may replace both, so the agents' settings
name the launcher, and Hermes' sessions keep it current.
"""

import os
import re
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...base import shells
from ...base.errors import IS_PLUGIN_FOLDER, PoolsError
from ...base.files import read_bytes, write_bytes
from ...base.installation import missing_library, own_command, profile_flags, source_folder
from ...base.shells import HookShell, with_variables
from ...base.state_files import StateFiles
from ...base.strings import CONTROL

_PLUGIN_FOLDER = Path(os.path.abspath(__file__)).parents[2]
_PYTHON_SCRIPT = '''\
"""Written by `hermes pools connect`. It runs the plugin with Hermes' libraries, and does not start Hermes."""

import site
import sys
from importlib import import_module

for folder in {libraries!a}:
    if folder not in sys.path:
        site.addsitedir(folder)

__path__ = [{plugin!a}]  # With this, Python takes a module for a package.
import_module("__main__.cli.main").run()
'''


def _libraries() -> list[str]:
    """Where this process has its libraries from, and Hermes' own source, which has the threat scan."""
    installed = [folder for folder in sys.path if os.path.basename(folder) in ("site-packages", "dist-packages")]
    hermes = source_folder()
    return list(dict.fromkeys([*map(os.path.abspath, installed), *([str(hermes)] if hermes else [])]))


def _launcher(home: Path) -> tuple[list[str], dict[Path, str]]:
    """The command that runs the launcher, and its files."""
    script, shell_script = StateFiles(home).launcher / "start.py", StateFiles(home).launcher / "start.sh"
    command = [os.path.abspath(sys.executable), "-I", str(script)]
    texts = {script: _PYTHON_SCRIPT.format(libraries=_libraries(), plugin=str(_PLUGIN_FOLDER))}
    if not shells.on_windows():  # With a shell script between, the agents' settings outlast this Python too.
        texts[shell_script] = f'exec {with_variables({}, command, "posix")} "$@"\n'
        command = ["/bin/sh", str(shell_script)]
    return command, texts


def install_launcher(home: Path) -> None:
    """Write the launcher, unless it is as it should be."""
    for path, text in _launcher(home)[1].items():
        if read_bytes(path) != os.fsencode(text):
            write_bytes(path, os.fsencode(text))


@cache
def refresh_launcher(home: Path) -> None:
    """Once in a process, so that a gateway from before an update does not keep putting its old paths back."""
    install_launcher(home)


def remove_launcher(home: Path) -> None:
    shutil.rmtree(StateFiles(home).launcher, ignore_errors=True)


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

    def hook_words(self, agent: str) -> list[str]:
        return [*self.words, "hook", "--agent", agent]

    def hook(self, agent: str, shell: HookShell) -> str:
        """A line for a shell, since a hook has no setting for its environment.

        Every event runs this same line, which must not change: Codex would ask the user to trust it again.
        """
        return with_variables(self.environment, self.hook_words(agent), shell)


ANY_PROGRAM = Program([""], "")  # For finding our entries, which does not depend on what they start.


def this_program(home: Path) -> Program:
    for path in (sys.executable, str(home)):
        if found := _PLACEHOLDER.search(path) or CONTROL.search(path) or re.search("\n", path):
            raise PoolsError(f"An agent's settings cannot hold the {found[0]!r} in {path}. Rename that folder.")
    words = [*_launcher(home)[0], *profile_flags(home)] if IS_PLUGIN_FOLDER else own_command(home)
    return Program(words, str(home))


def check_server_library() -> None:
    """A plugin folder that Hermes has installed comes without it."""
    try:
        import mcp.server.lowlevel  # noqa: F401
    except ImportError:
        raise missing_library("mcp>=1.26,<3") from None
