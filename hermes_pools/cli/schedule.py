"""`bridge schedule`."""

from argparse import Namespace

from ..actions import schedule
from ..base.errors import command
from .context import USER_AT_TERMINAL, open_profile
from .output import say


def _tell_removal(to_run: str) -> None:
    if to_run:
        say("To remove the Task Scheduler job, run:", to_run)


def run(args: Namespace) -> None:
    profile = open_profile(args)
    if args.remove:
        was_scheduled, to_run = schedule.unschedule(profile, USER_AT_TERMINAL)
        _tell_removal(to_run)
        say("The daily sync is removed." if was_scheduled else "No daily sync was scheduled.")
        return
    done = schedule.schedule(profile, USER_AT_TERMINAL, args.at, args.deliver, system=args.system)
    if not args.system:
        say(f"A Hermes cron job now syncs every bridged repository daily at {done.at}. It needs no model.")
        if done.deliver == "local":
            say("If it fails, the session banner says so. To get a message too, add for example: --deliver telegram")
        if done.gateway_is_down:
            say("The gateway is not running, and Hermes' jobs fire only while it is. Start it, or use --system.")
        _tell_removal(done.to_run)
    elif done.to_run:
        say("To create the Task Scheduler job, run this in the Command Prompt (cmd.exe):", done.to_run)
    else:
        say(f"Your crontab now syncs every bridged repository daily at {done.at}.")
    for rival in done.rivals:
        say(f"Warning: the old bridge scripts would overwrite what a sync writes. Stop {rival}.")
    if not done.has_bridges:
        say(f"No repository is bridged yet. Run this in one: {command('bridge', 'init')}")
