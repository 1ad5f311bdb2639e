"""`pending`, `approve` and `reject`."""

from argparse import Namespace

from ..actions import review
from ..actions.plain_text import describe_decided, describe_waiting
from ..base.errors import command
from ..pools.pending import PendingWrite
from .context import USER_AT_TERMINAL, named_pool, note_skipped_scan, open_for_reading, open_profile
from .output import say, say_json


def _as_json(write: PendingWrite) -> dict[str, object]:
    edits = [
        {"before": edit.before and edit.before.text, "after": edit.after and edit.after.text} for edit in write.edits
    ]
    return {**write.model_dump(mode="json", include={"id", "pool", "source", "time", "note"}), "edits": edits}


def pending(args: Namespace) -> None:
    profile = open_profile(args)
    writes = review.waiting(profile, USER_AT_TERMINAL, named_pool(profile, args))
    if args.json:
        say_json({"pending": list(map(_as_json, writes))})
        return
    say(describe_waiting(writes))
    if writes:
        say(f"Decide with `{command('approve', 'ID')}` or `{command('reject', 'ID')}`; `all` takes those of one pool.")


def _decide(args: Namespace, *, approve: bool) -> int:
    if args.id.lower() == "all":
        profile, pool = open_for_reading(args)
        decided = review.decide_pool(profile, USER_AT_TERMINAL, pool, approve=approve)
    else:
        profile = open_profile(args)
        decided = review.decide_one(profile, USER_AT_TERMINAL, args.id, named_pool(profile, args), approve=approve)
    say(describe_decided(decided))
    if approve and decided.writes:
        note_skipped_scan(profile)
    return 1 if decided.refused else 0


def approve(args: Namespace) -> int:
    return _decide(args, approve=True)


def reject(args: Namespace) -> int:
    return _decide(args, approve=False)
