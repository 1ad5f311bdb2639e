"""Running another program with a time limit, and without letting it wait for a person who is not there."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .errors import PoolsError
from .files import write_all
from .strings import printable


class Result(NamedTuple):
    status: int
    output: bytes
    errors: bytes

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).rstrip("\r\n")

    @property
    def complaint(self) -> str:
        """The last lines that the program printed, without the credentials that an address may hold."""
        said = (self.errors + b"\n" + self.output).decode(errors="replace")
        lines = [line.strip() for line in said.splitlines() if line.strip() and not line.startswith("hint:")]
        return printable(re.sub(r"://[^/\s]+@", "://", " ".join(lines[-8:])))[:800] or f"exit status {self.status}"


class TimedOut(PoolsError):
    pass


def is_attended() -> bool:
    return bool(sys.stdin and sys.stderr and sys.stdin.isatty() and sys.stderr.isatty())


def _end(process: subprocess.Popen[bytes], own_group: bool) -> None:
    # Asked nicely first, git takes its lock files with it.
    for name, stop in (("SIGTERM", process.terminate), ("SIGKILL", process.kill)):
        with suppress(OSError):
            if own_group and sys.platform != "win32":
                os.killpg(process.pid, getattr(signal, name))
            else:
                stop()
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)


def _start(
    arguments: Sequence[str], folder: Path | None, environment: Mapping[str, str] | None, detached: bool
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=detached,
        )
    except OSError as error:
        raise PoolsError(
            f"Cannot run {arguments[0]}: {error.strerror}. Check that it is installed and on the PATH."
        ) from None


def converse(
    arguments: Sequence[str], requests: bytes, *, answers: int, seconds: float, environment: Mapping[str, str]
) -> Result:
    """Keep a server's input open until it has printed this many lines. With its input closed, it may stop at once."""
    from threading import Timer

    with _start(arguments, None, environment, detached=True) as process:
        assert process.stdin and process.stdout
        watchdog = Timer(seconds, _end, (process, True))
        watchdog.start()
        try:
            with suppress(OSError):  # It has ended already.
                write_all(process.stdin.fileno(), requests, durable=False)
            output = b"".join(islice(process.stdout, answers))
            errors = process.communicate()[1]
        finally:
            watchdog.cancel()
    return Result(process.returncode, output, errors)


def run(
    arguments: Sequence[str],
    *,
    seconds: float,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> Result:
    detached = not is_attended()  # Without a terminal, ssh and gpg cannot ask for a passphrase.
    process = _start(arguments, folder, environment, detached)
    try:
        output, errors = process.communicate(stdin, timeout=seconds)
    except subprocess.TimeoutExpired:
        _end(process, detached)
        for pipe in (process.stdout, process.stderr):
            assert pipe
            pipe.close()
        raise TimedOut(
            f"`{printable(' '.join(arguments[:2]))}` did not finish within {seconds:g} seconds and was stopped. "
            "Run it by hand to see what it waits for, then try again."
        ) from None
    except BaseException:
        _end(process, detached)
        raise
    return Result(process.returncode, output, errors)


def is_alive(pid: int) -> bool:
    """Always true on Windows, where the test would interrupt the process."""
    try:
        if pid > 0 and sys.platform != "win32":
            os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return pid > 0
