"""`status`, `show` and `search`."""

from argparse import Namespace

from ..actions import look
from ..actions.plain_text import describe_entry
from ..actions.search import search as find_matches
from ..actions.selection import named_project
from ..actions.status import status as banner_for
from ..actions.status import why
from ..base.errors import command
from ..base.paths import short_path
from ..base.text import excerpt, hanging
from ..projects.resolve import Resolution, resolve_current, working_folder
from .context import USER_AT_TERMINAL, named_pool, open_for_reading, open_profile
from .output import say, say_json, warn


def status(args: Namespace) -> int:
    profile = open_profile(args, quietly=True)
    if args.project is None:
        current = resolve_current(profile, working_folder())
    else:
        current = Resolution(named_project(profile, args.project), "--project names it")
    shown = banner_for(profile, USER_AT_TERMINAL, current)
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


def show(args: Namespace) -> None:
    profile, name = open_for_reading(args)
    pool = look.show(profile, USER_AT_TERMINAL, name)
    if args.json:
        say_json(pool.document.model_dump(mode="json"))
    else:
        say(f"{pool.name} [{pool.budget}] in {short_path(pool.path)}", *map(describe_entry, pool.entries))


def search(args: Namespace) -> int:
    profile = open_profile(args)
    matches, errors = find_matches(
        profile, USER_AT_TERMINAL, args.text, named_pool(profile, args), removed=args.removed
    )
    if args.json:
        found = [{"pool": pool, **entry.model_dump(mode="json"), "change": change} for pool, entry, change in matches]
        say_json({"matches": found})
    elif not matches:
        say(f'{"Nothing removed" if args.removed else "Nothing"} has "{excerpt(args.text)}" in it.')
    else:
        for match in matches:
            say(hanging(f"{match.pool}: ", match.entry.text))
            if match.removed_by:
                say(f"  to bring it back: {command('undo', match.removed_by)}")
    warn(*errors)
    return 1 if errors else 0
