"""The two commands that other agents run: `hook` and `mcp`."""

import os
import sys
from functools import partial
from threading import Timer
from typing import TYPE_CHECKING

from ..base.agents import AGENTS, AgentName, described
from ..base.errors import PoolsError, command
from ..base.strings import excerpt
from .home import home_of
from .output import warn

if TYPE_CHECKING:
    from argparse import Namespace

    from ..pools.profile import Profile

_MOST_HOOK_SECONDS = 15


def _open_profile(args: "Namespace") -> "Profile":
    from .context import open_profile  # It imports pydantic, which most runs of the hook must not wait for.

    return open_profile(args, quietly=True)


def _agent(args: "Namespace") -> AgentName | None:
    agent = next((name for name in AGENTS if name == (args.agent or "").strip().lower()), None)
    if args.agent is not None and agent is None:
        raise PoolsError(
            f'--agent takes {", ".join(AGENTS)}, not "{excerpt(args.agent)}". For any other, leave it out.'
        )
    return agent


def hook(args: "Namespace") -> None:
    from ..agents.hook import MOST_BYTES, answer

    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # To look for them, it would read every installed package's metadata.
    giving_up = Timer(_MOST_HOOK_SECONDS, os._exit, [0])  # An agent would wait for minutes.
    giving_up.start()
    try:
        if sys.stdin is None or sys.stdin.isatty():
            raise PoolsError(
                f"An agent runs this with an event on standard input. Set that up with: {command('connect')}"
            )
        raw = sys.stdin.buffer.read(MOST_BYTES + 1)
        if text := answer(raw, described(_agent(args)), home_of(args), partial(_open_profile, args)):
            print(text, flush=True)
    except BrokenPipeError:
        raise
    except Exception as error:  # Any other status would show as a failure, or block the agent's work.
        # Some agents show this to their model, and the error of a file may quote it.
        is_safe_to_show = type(error) is PoolsError
        warn(str(error) if is_safe_to_show else f"No memory was loaded. To see why, run: {command('doctor')}")
    finally:
        giving_up.cancel()


def serve(args: "Namespace") -> None:
    from ..agents.connect.program import check_server_library

    agent = _agent(args)
    check_server_library()
    from ..agents.server import MemoryServer

    MemoryServer(agent, partial(_open_profile, args)).run()
