"""The entry points of `hermes-pools` and `hermes pools`, and the one place where errors become messages."""

import gc
import os
import sys
from contextvars import copy_context
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from ..base.errors import PROGRAM, PoolsError

if TYPE_CHECKING:
    from argparse import Namespace


def _write_utf8() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # A pipe or a file on Windows would otherwise get the local code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def dispatch(args: "Namespace") -> int:
    from .output import can_ask, warn

    _write_utf8()
    handler = args.pools_handler or (args.pools_in_terminal if can_ask() else "")
    if not handler:
        warn(args.pools_help().rstrip())
        return 2
    module, _, function = handler.partition(":")
    try:
        handle = getattr(import_module(f".{module}", __package__), function)
        status: int = copy_context().run(handle, args) or 0  # The profile that it chooses ends with it.
        sys.stdout.flush()
    except PoolsError as error:
        warn(str(error))
        return error.status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        warn(f"{error.strerror or error}: {error.filename or 'the output'}. Check that, then try again.")
        return 2
    except UnicodeEncodeError as error:
        warn(f"This locale ({error.encoding}) cannot spell a name or path. Run the command again with PYTHONUTF8=1.")
        return 2
    except (KeyboardInterrupt, EOFError):
        warn("Stopped.")
        return 2
    return status


def _parsed(arguments: list[str]) -> "Namespace":
    match arguments:
        case ["-p", profile, "hook", "--agent", agent]:
            # Agents run this very line around every tool call, and a parser would take a fifth of its time.
            return cast("Namespace", SimpleNamespace(pools_handler="agents:hook", profile=profile, agent=agent))
    from argparse import ArgumentParser

    from .commands import build

    parser = ArgumentParser(prog=PROGRAM)
    build(parser, arguments)
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> int:
    _write_utf8()  # Before a usage error can be printed.
    return dispatch(_parsed(sys.argv[1:] if arguments is None else arguments))


def run() -> None:
    # Most of a short command's time goes into imports, and collecting garbage among them finds none.
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)
