"""`pending`, `approve` and `reject`."""

from argparse import Namespace

from ..host import review
from ..pools.errors import command
from ..pools.pending import Held, waiting
from .context import chosen_pool, named_pool, note_skipped_scan, open_profile
from .output import say, say_json


def _as_json(held: Held) -> dict[str, object]:
    edits = [{"before": step.before, "after": step.after and step.after.text} for step in held.steps]
    return {**held.model_dump(mode="json", include={"id", "pool", "source", "time", "note"}), "edits": edits}


def pending(args: Namespace) -> None:
    profile = open_profile(args)
    writes = waiting(profile, named_pool(profile, args))
    if args.json:
        say_json({"pending": list(map(_as_json, writes))})
        return
    say(review.describe(writes))
    if writes:
        say(f"Decide with `{command('approve', 'ID')}` or `{command('reject', 'ID')}`; `all` takes those of one pool.")


def _decide(args: Namespace, *, approving: bool) -> int:
    profile = open_profile(args)
    if args.id.lower() == "all":
        writes = waiting(profile, chosen_pool(profile, args))
    else:
        writes = review.pick(waiting(profile, named_pool(profile, args)), args.id)
    outcome, complete = review.decide(profile, writes, approve=approving)
    say(outcome)
    if approving and writes:
        note_skipped_scan(profile)
    return int(not complete)


def approve(args: Namespace) -> int:
    return _decide(args, approving=True)


def reject(args: Namespace) -> int:
    return _decide(args, approving=False)
