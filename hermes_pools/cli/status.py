"""`status`."""

from argparse import Namespace

from ..actions.selection import named_project
from ..actions.status import status, why
from ..base.errors import command
from ..projects.resolve import Resolution, resolve_current, working_folder
from .context import USER_AT_TERMINAL, open_profile
from .output import say, say_json


def run(args: Namespace) -> int:
    profile = open_profile(args, quietly=True)
    if args.project is None:
        current = resolve_current(profile, working_folder())
    else:
        current = Resolution(named_project(profile, args.project), "--project names it")
    shown = status(profile, USER_AT_TERMINAL, current)
    if args.json:
        root = str(current.root) if current.root else None
        facts = {"project": current.project, "reason": current.reason, "root": root, "home": str(profile.home)}
        loaded = [{"project": name, "reason": reason} for name, reason in shown.companions]
        say_json(
            {
                **facts,
                "also_loaded": loaded,
                "banner": shown.headers,
                "pending": shown.waiting,
                "problems": shown.problems,
            }
        )
    else:
        say(*shown.lines(command("pending")), why(current.project, current.reason))
        if not (current.project or current.root or current.blocked):
            say(f"To make this folder one, run: {command('init')}")
    return 1 if shown.problems else 0
