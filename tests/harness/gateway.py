"""Hermes' real gateway, with a chat platform that talks to the test through two folders."""

import json
import shutil
import time
from itertools import count

from .machine import HERMES, write

ADAPTER = """
import asyncio, json, os
from pathlib import Path
from gateway.config import Platform
from gateway.platforms.base import BasePlatformAdapter, MessageEvent, SendResult

BOX = Path(os.environ["TEST_CHAT_BOX"])

class Adapter(BasePlatformAdapter):
    async def connect(self, **_):
        self._mark_connected()
        self.poller = asyncio.create_task(self.poll())
        return True

    async def disconnect(self):
        self.poller.cancel()

    async def poll(self):
        bot = self.config.extra.get("bot", "default")  # Each profile that the gateway serves has its own.
        while True:
            await asyncio.sleep(0.05)
            if not self._active_sessions:
                (BOX / f"idle-{bot}").touch()
            for file in sorted(BOX.glob(f"in-{bot}-*.json")):
                message = json.loads(file.read_text())
                file.unlink()
                text = message.pop("text")
                source = self.build_source(**message)
                await self.handle_message(MessageEvent(text=text, source=source, message_id=file.stem))

    async def send(self, chat_id, content, reply_to=None, metadata=None):
        with open(BOX / "out", "a") as file:
            file.write(json.dumps(content) + "\\n")
        return SendResult(success=True, message_id="1")

    async def get_chat_info(self, chat_id):
        return {"name": chat_id, "type": "group"}

def register(ctx):
    ctx.register_platform("testchat", "Test chat", lambda config: Adapter(config, Platform("testchat")), lambda: True,
                          allow_all_env="TESTCHAT_ALLOW_ALL_USERS", cron_deliver_env_var="TESTCHAT_HOME_CHANNEL")
"""


def until(condition, details=lambda: ""):
    deadline = time.monotonic() + 150
    while not (result := condition()):
        assert time.monotonic() < deadline, details()
        time.sleep(0.05)
    return result


def add_platform(machine, **extra):
    machine.add_plugin("testchat", ADAPTER)
    machine.configure(
        platforms={"testchat": {"enabled": True, "extra": extra}},
        platform_toolsets={"testchat": ["memory"]},
        approvals={"destructive_slash_confirm": False},
    )


def add_profile(machine, name, **extra):
    """A named profile with the same model and plugins. With `extra`, it has a bot of its own with those settings."""
    home = machine.hermes_home / "profiles" / name
    shutil.copytree(machine.hermes_home / "plugins", home / "plugins")
    # Unless it is switched off, Hermes 0.22 starts a bot there too, which would take the default bot's messages.
    platforms = {"testchat": {"enabled": bool(extra), "extra": {"bot": name, **extra}}}
    write(home / "config.yaml", json.dumps({**machine.config, "platforms": platforms}))
    write(home / ".env", "TESTCHAT_ALLOW_ALL_USERS=true\nTESTCHAT_HOME_CHANNEL=home\n")
    return home


class Gateway:
    def __init__(self, machine, cwd=None, **environment):
        self.machine, self.box, self.numbers = machine, machine.folder("chat-box"), count(time.time_ns())
        write(self.box / "out")
        (self.box / "idle-default").unlink(missing_ok=True)
        self.earlier_starts = self.starts()
        self.process = machine.start(
            *("sh", "-c", 'exec "$0" gateway run >"$1" 2>&1', HERMES, self.box / "log"),
            cwd=cwd,
            TEST_CHAT_BOX=str(self.box),
            TESTCHAT_HOME_CHANNEL="home",
            **{"TESTCHAT_ALLOW_ALL_USERS": "true", **environment},
        )

    def starts(self):
        """How many starts Hermes has finished. It may lose a message that comes once the bot is up, but before that."""
        log = self.machine.hermes_home / "logs/gateway.log"
        return log.read_text().count("Press Ctrl+C to stop") if log.exists() else 0

    def is_ready(self):
        return (self.box / "idle-default").exists() and self.starts() > self.earlier_starts

    def __enter__(self):
        until(lambda: self.is_ready() or self.process.poll() is not None, self.details)
        assert self.process.poll() is None, self.details()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    def details(self):
        return (self.box / "log").read_text()[-3000:] + str(self.replies())

    def replies(self):
        return [json.loads(line) for line in (self.box / "out").read_text().split("\n")[:-1]]

    def post(self, text, chat):
        """A chat with the key `bot` is one with that profile's bot."""
        message = {"text": text, **chat}
        bot = message.pop("bot", "default")
        write(self.box / "draft", json.dumps(message)).rename(self.box / f"in-{bot}-{next(self.numbers)}.json")

    def say(self, text, chat, expecting=""):
        """Post a message, and return the next reply that has the expected text."""
        seen = len(self.replies())
        self.post(text, chat)
        reply = until(lambda: [each for each in self.replies()[seen:] if expecting in each], self.details)[0]
        self.wait_until_idle(chat.get("bot", "default"))
        return reply

    def wait_until_idle(self, bot):
        """The gateway holds a chat for a moment after it has replied, and takes a message then for an interruption."""
        idle = self.box / f"idle-{bot}"
        idle.unlink(missing_ok=True)
        until(idle.exists, self.details)

    def turn(self, chat, *steps, saying=""):
        script = self.machine.model.script(*steps)
        self.say(f"{saying} {script.prompt}".lstrip(), chat, "Done.")
        return script
