"""`search`."""

from argparse import Namespace

from ..actions.search import Match, search
from ..base.errors import command
from ..base.text import excerpt, hanging
from .context import USER_AT_TERMINAL, named_pool, open_profile
from .output import say, say_json, warn


def _as_json(match: Match) -> dict[str, object]:
    entry = match.entry.model_dump(mode="json")
    return {"pool": match.pool, **entry, "change": match.removed_by, "archived": match.archived}


def run(args: Namespace) -> int:
    profile = open_profile(args)
    pool = named_pool(profile, args)
    only = [pool] if pool else None
    matches, errors = search(profile, USER_AT_TERMINAL, args.text, only, removed=args.removed, limit=args.limit)
    if args.json:
        say_json({"matches": list(map(_as_json, matches))})
    elif not matches:
        say(f'{"Nothing removed" if args.removed else "Nothing"} has "{excerpt(args.text)}" in it.')
    else:
        for match in matches:
            say(hanging(f"{match.pool} (archived): " if match.archived else f"{match.pool}: ", match.entry.text))
            if match.removed_by:
                say(f"  to bring it back: {command('undo', match.removed_by)}")
    warn(*errors)
    return 1 if errors else 0
