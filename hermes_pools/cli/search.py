"""`search`."""

from argparse import Namespace

from ..actions.search import search
from ..base.errors import command
from ..base.text import excerpt, hanging
from .context import USER_AT_TERMINAL, named_pool, open_profile
from .output import say, say_json, warn


def run(args: Namespace) -> int:
    profile = open_profile(args)
    matches, errors = search(profile, USER_AT_TERMINAL, args.text, named_pool(profile, args), removed=args.removed)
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
