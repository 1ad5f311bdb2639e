"""`status`, `show` and `search`."""

from argparse import Namespace
from collections.abc import Iterator

from ..host.banner import banner, why
from ..pools.catalog import all_names, existing_project
from ..pools.entries import Entry
from ..pools.errors import PoolsError, command
from ..pools.history import changes
from ..pools.names import NONE, name_key
from ..pools.paths import short_path
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..pools.text import excerpt, hanging
from ..projects.detect import Choice, choose, working_folder
from .context import catch_up, chosen_pool, named_pool, open_profile
from .output import say, say_json, warn


def status(args: Namespace) -> int:
    profile = open_profile(args, quietly=True)
    catch_up(profile)
    if args.project is None:
        choice = choose(profile, working_folder())
    else:
        choice = Choice(
            None if name_key(args.project) == NONE else existing_project(profile, args.project), "--project names it"
        )
    shown = banner(profile, choice.project, list(choice.notices))
    if args.json:
        root = str(choice.root) if choice.root else None
        facts = {"project": choice.project, "reason": choice.reason, "root": root, "home": str(profile.home)}
        say_json({**facts, "banner": shown.headers, "pending": shown.waiting, "problems": shown.problems})
    else:
        say(*shown.lines(command("pending")), why(choice.project, choice.reason))
        if not (choice.project or choice.root or choice.blocked):
            say(f"To make this folder one, run: {command('init')}")
    return int(bool(shown.problems))


def _line(entry: Entry) -> str:
    return hanging(f"{excerpt(entry.id, 24):12}  {entry.updated[:10]}  ", "[private] " * entry.private + entry.text)


def show(args: Namespace) -> None:
    profile = open_profile(args)
    catch_up(profile)
    pool = read_pool(profile, chosen_pool(profile, args))
    if args.json:
        say_json(pool.document.model_dump(mode="json"))
    else:
        say(f"{pool.name} [{pool.budget}] in {short_path(pool.path)}", *map(_line, pool.entries))


def _current(profile: Profile, names: list[str], errors: list[str]) -> Iterator[tuple[str, Entry]]:
    for name in names:
        try:
            yield from ((name, entry) for entry in read_pool(profile, name).entries)
        except PoolsError as error:
            errors.append(str(error))


def search(args: Namespace) -> int:
    profile = open_profile(args)
    catch_up(profile)
    only, errors = named_pool(profile, args), list[str]()
    wanted = name_key(" ".join(args.text.split()))

    def matches(entry: Entry) -> bool:
        return wanted in name_key(" ".join(entry.text.split()))

    names = [only] if only else all_names(profile)
    hits = [(pool, entry, "") for pool, entry in _current(profile, names, errors) if matches(entry)]
    if args.removed:
        seen = {entry.text for _, entry, _ in hits}
        hits = []
        for change in changes(profile):
            for edit in change.edits:
                if edit.before and only in (None, edit.pool) and edit.before.text not in seen and matches(edit.before):
                    seen.add(edit.before.text)
                    hits.append((edit.pool, edit.before, change.id))
    if args.json:
        found = [
            {"pool": pool, **entry.model_dump(mode="json"), "change": change or None} for pool, entry, change in hits
        ]
        say_json({"matches": found})
    else:
        for pool, entry, change_id in hits:
            say(
                hanging(f"{pool}: ", entry.text),
                *([f"  to bring it back: {command('undo', change_id)}"] if change_id else []),
            )
        if not hits:
            say(f'Nothing {"removed " * args.removed}has "{excerpt(args.text)}" in it.')
    warn(*errors)
    return int(bool(errors))
