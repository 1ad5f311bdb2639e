"""`connect`."""

from argparse import Namespace

from ..agents.connect.connections import ConnectResult, connect, disconnect, preview
from ..agents.connect.needs import Connector
from ..base.agents import AGENTS
from ..base.errors import PoolsError, Refused, command
from ..base.paths import short_path
from .context import USER_AT_TERMINAL, open_profile
from .output import confirm, say, warn


def _show_changes(outcome: ConnectResult) -> None:
    for rewrite in outcome.rewrites:
        fate = " (new)" if rewrite.before is None else " (deleted)" if rewrite.after is None else ""
        say(f"  {short_path(rewrite.path)}{fate}", *(f"    {change}" for change in rewrite.changes))
        say(*(f"  {note}" for note in rewrite.notes))


def _tell_connected(outcome: ConnectResult, *, with_global: bool) -> None:
    agent = outcome.agent
    if outcome.error:
        warn(f"Could not connect {agent.title}. {outcome.error}")
    else:
        memory = "project, global and user memory" if with_global else "project memory"
        gets = f"gets {memory} {agent.condition}".rstrip()
        is_connected = f"{agent.title} is {'now' if outcome.rewrites else 'already'} connected"
        if outcome.obstacles:
            say(f"{is_connected}, but cannot use the memory in full until you change this:")
            say(*(f"  {obstacle}." for obstacle in outcome.obstacles))
        elif outcome.started_sharing_global and not outcome.rewrites:
            say(f"{agent.title} now {gets}.")
        else:
            say(f"{is_connected}, and {gets}.")
        _show_changes(outcome)
    if outcome.stopped_sharing_global:
        again = command("connect", agent.name, "--global")
        say(f"  {agent.title} no longer gets global and user memory. To share them again, run: {again}")
    if outcome.rewrites and agent.users_step:
        say(f"  Your step: {agent.users_step}")


def _tell_removed(outcomes: list[ConnectResult]) -> None:
    for outcome in outcomes:
        if outcome.error:
            warn(f"Could not disconnect {outcome.agent.title}. {outcome.error}")
        elif outcome.rewrites:
            say(f"{outcome.agent.title} is no longer connected.")
            _show_changes(outcome)
    if not any(outcome.error or outcome.rewrites for outcome in outcomes):
        say("There was nothing to take back.")


def offer(args: Namespace, agent: Connector) -> None:
    """Show what connecting the agent would change, and ask."""
    planned = preview(open_profile(args, quietly=True), USER_AT_TERMINAL, agent)
    say(f"{agent.title} can have each project's memory too. That would change:")
    _show_changes(planned)
    if confirm(f"Connect {agent.title}?"):
        run(args)


def run(args: Namespace) -> int:
    if args.remove and args.with_global:
        raise PoolsError(
            f"--remove takes back the whole connection. To stop sharing only global memory, run: {command('connect')}"
        )
    profile = open_profile(args)
    if args.remove:
        outcomes = disconnect(profile, USER_AT_TERMINAL, args.agents)
        _tell_removed(outcomes)
    else:
        outcomes = connect(profile, USER_AT_TERMINAL, args.agents, with_global=args.with_global)
        if not outcomes:
            raise Refused(
                f"Found none of {', '.join(AGENTS)} on this machine. "
                f"Install one, or name it: {command('connect', 'claude')}"
            )
        for outcome in outcomes:
            _tell_connected(outcome, with_global=args.with_global)
    if any(outcome.rewrites for outcome in outcomes):
        say("Restart an agent that is running, so that it reads its settings again.")
    if any(outcome.error for outcome in outcomes):
        return 2
    return 1 if any(outcome.obstacles for outcome in outcomes) else 0
