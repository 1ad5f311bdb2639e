"""`log` and `undo`; `pending`, `approve` and `reject`."""

from argparse import Namespace
from contextlib import suppress
from itertools import islice
from typing import Literal

from ..base.errors import PoolsError, command
from ..base.strings import counted
from ..bridge.conflicts import all_conflicts
from ..manage import approvals, changes, listing
from ..manage.reports import (
    change_json,
    describe_change,
    describe_decided,
    describe_undone,
    describe_waiting,
    pending_json,
)
from ..pools.catalog import selector
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from ..projects.selection import NoProject, pool_to_read
from .context import USER_AT_TERMINAL, named_pool, note_skipped_files, note_skipped_scan, open_profile, past_pool
from .output import say, say_json


def log(args: Namespace) -> None:
    profile = open_profile(args)
    wanted = listing.log(profile, USER_AT_TERMINAL, past_pool(profile, args))
    shown = list(islice(wanted, args.limit if args.limit > 0 else None))
    if args.json:
        say_json({"changes": list(map(change_json, shown))})
        return
    say(*[line for change in shown for line in describe_change(change)] or ["No changes yet."])
    if next(wanted, None):
        say(f"There are older changes. To see all: {command('log', '--limit', 0)}")


def undo(args: Namespace) -> None:
    profile = open_profile(args)
    original, undone, skipped = changes.undo(profile, USER_AT_TERMINAL, args.id, past_pool(profile, args))
    note_skipped_files(skipped)
    say(describe_undone(original, undone))


def _point_to_conflicts(profile: Profile, pool: str | None) -> None:
    with suppress(PoolsError):  # A bridge that is broken must not stand in the way of waiting writes.
        if found := all_conflicts(profile, USER_AT_TERMINAL, pool):
            say(f"{counted(len(found), 'conflict')} to decide. See both sides with: {command('conflicts')}")


def pending(args: Namespace) -> None:
    profile = open_profile(args)
    writes = approvals.waiting(profile, USER_AT_TERMINAL, named_pool(profile, args))
    if args.json:
        say_json({"pending": list(map(pending_json, writes))})
        return
    say(describe_waiting(writes))
    if writes:
        say(f"Decide with `{command('approve', 'ID')}` or `{command('reject', 'ID')}`; `all` takes those of one pool.")
    _point_to_conflicts(profile, named_pool(profile, args))


def _where_writes_wait(profile: Profile, verb: str) -> list[str]:
    pools = approvals.pools_waiting(profile, USER_AT_TERMINAL)
    lines = [
        f"  {counted(number, 'change')}: {command(verb, 'all', *selector(pool))}" for pool, number in pools.items()
    ]
    return (
        ["Other pools have some waiting:", *lines, f"For all of them: {command(verb, 'all', '--all-pools')}"]
        if pools
        else []
    )


def _decide(args: Namespace, verb: Literal["approve", "reject"]) -> int:
    profile, approve = open_profile(args), verb == "approve"
    if args.all_pools and (args.id.lower() != "all" or args.project):
        raise PoolsError(f"--all-pools takes no id and no pool. Run: {command(verb, 'all', '--all-pools')}")
    if args.id.lower() != "all":
        decided = approvals.decide(profile, USER_AT_TERMINAL, [args.id], named_pool(profile, args), approve=approve)
    elif args.all_pools:
        decided = approvals.decide_pool(profile, USER_AT_TERMINAL, None, approve=approve)
    else:
        try:
            pool = pool_to_read(profile, args.project, working_folder()).pool
        except NoProject:
            if elsewhere := _where_writes_wait(profile, verb):
                raise PoolsError("\n".join(['This folder has no project for "all" to mean.', *elsewhere])) from None
            raise
        decided = approvals.decide_pool(profile, USER_AT_TERMINAL, pool, approve=approve)
    say(describe_decided(decided))
    if args.id.lower() == "all" and not decided.refused:
        say(*_where_writes_wait(profile, verb))
    _point_to_conflicts(profile, None)
    if approve and decided.writes:
        note_skipped_scan(profile)
    return 1 if decided.refused else 0


def approve(args: Namespace) -> int:
    return _decide(args, "approve")


def reject(args: Namespace) -> int:
    return _decide(args, "reject")
