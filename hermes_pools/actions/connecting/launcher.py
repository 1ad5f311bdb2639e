"""Starting the plugin's folder without Hermes, for an install that has no `hermes-pools` program.

`hermes pools hook` would start all of Hermes on every tool call of another agent. The launcher uses only Hermes' Python
and libraries. Hermes may replace both, so the agents' settings name the launcher, and Hermes' sessions keep it current.
"""

import os
import shutil
import sys
from functools import cache
from pathlib import Path

from ...base import shells
from ...base.files import read_bytes, write_bytes
from ...base.installation import launcher_folder, source_folder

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


def install_launcher(home: Path) -> list[str]:
    """Write the launcher, unless it is as it should be. Returns the command that runs it."""
    script, shell_script = launcher_folder(home) / "start.py", launcher_folder(home) / "start.sh"
    command = [os.path.abspath(sys.executable), "-I", str(script)]
    texts = {script: _PYTHON_SCRIPT.format(libraries=_libraries(), plugin=str(_PLUGIN_FOLDER))}
    if not shells.on_windows():  # With a shell script between, the agents' settings outlast this Python too.
        texts[shell_script] = f'exec {shells.with_variables({}, command, "posix")} "$@"\n'
        command = ["/bin/sh", str(shell_script)]
    for path, text in texts.items():
        if read_bytes(path) != os.fsencode(text):
            write_bytes(path, os.fsencode(text))
    return command


@cache
def refresh_launcher(home: Path) -> None:
    """Once in a process, so that a gateway from before an update does not keep putting its old paths back."""
    install_launcher(home)


def remove_launcher(home: Path) -> None:
    shutil.rmtree(launcher_folder(home), ignore_errors=True)
