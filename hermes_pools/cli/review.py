"""`pending`, `approve` and `reject`."""

from argparse import Namespace
from typing import Literal

from ..actions import review
from ..actions.json_forms import pending_json
from ..actions.plain_text import describe_decided, describe_waiting
from ..actions.selection import NoProject, pool_to_read
from ..base.errors import PoolsError, command
from ..base.text import counted
from ..pools.catalog import selector
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from .context import USER_AT_TERMINAL, named_pool, note_skipped_scan, open_profile
from .output import say, say_json


def pending(args: Namespace) -> None:
    profile = open_profile(args)
    writes = review.waiting(profile, USER_AT_TERMINAL, named_pool(profile, args))
    if args.json:
        say_json({"pending": list(map(pending_json, writes))})
        return
    say(describe_waiting(writes))
    if writes:
        say(f"Decide with `{command('approve', 'ID')}` or `{command('reject', 'ID')}`; `all` takes those of one pool.")


def _where_writes_wait(profile: Profile, verb: str) -> list[str]:
    pools = review.pools_waiting(profile, USER_AT_TERMINAL)
    lines = [f"  {counted(number, 'write')}: {command(verb, 'all', *selector(pool))}" for pool, number in pools.items()]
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
        decided = review.decide(profile, USER_AT_TERMINAL, [args.id], named_pool(profile, args), approve=approve)
    elif args.all_pools:
        decided = review.decide_pool(profile, USER_AT_TERMINAL, None, approve=approve)
    else:
        try:
            pool = pool_to_read(profile, args.project, working_folder()).pool
        except NoProject:
            if elsewhere := _where_writes_wait(profile, verb):
                raise PoolsError("\n".join(['This folder has no project for "all" to mean.', *elsewhere])) from None
            raise
        decided = review.decide_pool(profile, USER_AT_TERMINAL, pool, approve=approve)
    say(describe_decided(decided))
    if args.id.lower() == "all" and not decided.refused:
        say(*_where_writes_wait(profile, verb))
    if approve and decided.writes:
        note_skipped_scan(profile)
    return 1 if decided.refused else 0


def approve(args: Namespace) -> int:
    return _decide(args, "approve")


def reject(args: Namespace) -> int:
    return _decide(args, "reject")
