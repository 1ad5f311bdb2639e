"""Noticing that a test starts Hermes, which `--quick` promises not to do."""

import os
import subprocess

from .machine import HERMES, HERMES_PYTHON

_PROGRAMS = {str(HERMES), str(HERMES_PYTHON)}


class HermesWatch:
    def __init__(self, folder, monkeypatch):
        self.folder, self.commands = folder, []
        start = subprocess.Popen.__init__

        def noting(process, args, *others, **options):
            words = [os.fsdecode(word) for word in (args if isinstance(args, list | tuple) else [args])]
            if _PROGRAMS.intersection(words) or os.path.basename(words[0]) == "hermes":
                self.commands.append(" ".join(words))
            start(process, args, *others, **options)

        monkeypatch.setattr(subprocess.Popen, "__init__", noting)

    def signs(self):
        """The commands that started it here, and the logs that it leaves when a child process starts it."""
        return [*self.commands, *map(str, self.folder.glob("*/hermes/logs/*.log"))]
