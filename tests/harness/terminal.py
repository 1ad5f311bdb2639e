"""A program in a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time


def _heed_interrupts():
    """A shell starts a background job with SIGINT ignored, and every program that the job starts inherits that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, machine, *arguments, cwd=None, **environment):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 120, 0, 0))
        self.process = subprocess.Popen(
            [str(each) for each in arguments],
            cwd=cwd or machine.home,
            env={**machine.environment, "TERM": "xterm-256color", "PROMPT_TOOLKIT_NO_CPR": "1", **environment},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=_heed_interrupts,
        )
        os.close(slave)
        self.raw, self.seen = b"", 0
        self.has_ended = False  # Remembered, since the echo of a late key can still be read after the end.

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    @property
    def text(self):
        return re.sub(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\r", "", self.raw.decode(errors="replace"))

    def _read(self):
        try:
            self.raw += os.read(self.master, 65536) if select.select([self.master], [], [], 0.1)[0] else b""
        except OSError:
            self.has_ended = True

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert not self.has_ended, self.text[-3000:]
            assert time.monotonic() < deadline, self.text[-3000:]
            self._read()

    def wait_for(self, text):
        self.until(lambda: text in self.text[self.seen :])
        self.seen = self.text.index(text, self.seen) + len(text)

    def _takes_single_keys(self):
        """Hermes leaves this mode while it prints, and an Enter then reaches it as a line break."""
        local_modes = termios.tcgetattr(self.master)[3]
        return not local_modes & termios.ICANON

    def type(self, line):
        """Send a line to an agent's input box."""
        self.until(self._takes_single_keys)
        os.write(self.master, line.encode())
        self.pause(0.3)  # Hermes takes an Enter that follows at once for part of a paste.
        self.until(self._takes_single_keys)
        os.write(self.master, b"\r")

    def enter(self, line):
        """Send a line to a plain prompt."""
        os.write(self.master, f"{line}\r".encode())

    def answer(self, question, line):
        self.wait_for(question)
        self.enter(line)

    def interrupt(self):
        """The terminal is not the program's controlling one, so Ctrl+C would send no signal."""
        self.pause()  # Python misses a signal that comes between its prompt and its read.
        self.process.send_signal(signal.SIGINT)

    def end_input(self):
        os.write(self.master, b"\x04")

    def finish(self):
        self.until(lambda: self.has_ended)
        return self.process.wait()

    def pause(self, seconds=1.5):
        """Give the program a moment to take keys again."""
        start = time.monotonic()
        self.until(lambda: time.monotonic() - start > seconds)

    def settle(self):
        """Wait until the program has drawn nothing but its idle prompt for a while."""
        self.pause()
        self.until(lambda: "interrupt" not in self.text[-400:])
