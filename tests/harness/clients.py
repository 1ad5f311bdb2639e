"""The desktop's back end and an editor's agent, each as a real process that speaks JSON-RPC in lines."""

import json
import subprocess
import threading
from itertools import count

import pytest

from .machine import HERMES, HERMES_PYTHON


def skip_without(machine, module):
    command = [HERMES_PYTHON, "-c", f"import {module}"]
    result = subprocess.run(command, env=machine.environment, cwd=machine.home, capture_output=True, text=True)
    if result.returncode:
        pytest.skip(f"this Hermes cannot import {module}: {result.stderr.splitlines()[-1:]}")


class _Client:
    def __init__(self, machine, command, cwd, **environment):
        self.machine, self.numbers = machine, count(1)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=cwd, env=machine.environment | environment, text=True, **pipes)
        self.watchdog = threading.Timer(180, self.process.kill)
        self.watchdog.start()
        self.messages = map(json.loads, self.process.stdout)  # A banner here would be no JSON.

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.watchdog.cancel()
        self.process.kill()
        self.process.communicate()

    def ask(self, method, **params):
        number = next(self.numbers)
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return next(each for each in self.messages if each.get("id") == number and "method" not in each)

    def call(self, method, **params):
        answer = self.ask(method, **params)
        assert "result" in answer, answer
        return answer["result"]


class Desktop(_Client):
    """With `tui`, the same back end as the TUI has it."""

    def __init__(self, machine, cwd=None, tui=False):
        command = [HERMES_PYTHON, "-m", "tui_gateway.entry"]
        super().__init__(machine, command, cwd or machine.home, **({} if tui else {"HERMES_DESKTOP": "1"}))

    def _when_idle(self, method, **params):
        """The session stays busy for a moment after its answer."""
        while "busy" in str((answer := self.ask(method, **params)).get("error")):
            pass
        assert "result" in answer, answer

    def turn(self, session, *steps):
        script = self.machine.model.script(*steps)
        self._when_idle("prompt.submit", session_id=session, text=script.prompt)
        next(each for each in self.messages if each.get("params", {}).get("type") == "message.complete")
        return script

    def move(self, session, folder):
        self._when_idle("session.cwd.set", session_id=session, cwd=str(folder))


class Editor(_Client):
    def __init__(self, machine, cwd):
        super().__init__(machine, [HERMES, "acp"], cwd)
        self.call("initialize", protocolVersion=1, clientCapabilities={})

    def open(self, folder):
        return self.call("session/new", cwd=str(folder), mcpServers=[])["sessionId"]

    def turn(self, session, *steps):
        script = self.machine.model.script(*steps)
        self.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": script.prompt}])
        return script
