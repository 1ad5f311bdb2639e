"""`conflicts` and `resolve`."""

from argparse import Namespace

from ..base.errors import command
from ..base.strings import excerpt, hanging
from ..bridge import conflicts
from ..bridge.conflicts import Conflict, Version
from ..manage.reports import archived_json, audience_json, with_keys
from .context import USER_AT_TERMINAL, named_pool, note_skipped_scan, open_profile
from .output import say, say_json


def _version_json(version: Version | None) -> dict[str, object] | None:
    if version is None:
        return None
    entry = version.entry
    return {"text": entry.text, "author": version.author, **archived_json(entry.is_archived), **audience_json(entry)}


def _conflict_json(conflict: Conflict) -> dict[str, object]:
    return {
        "id": conflict.id,
        "pool": conflict.pool,
        "cause": conflict.cause,
        "mine": _version_json(conflict.mine),
        "theirs": _version_json(conflict.theirs),
    }


def _describe_version(label: str, version: Version | None) -> str:
    prefix = f"  {label:8}"
    if version is None:
        return f"{prefix}(removed)"
    lines = [with_keys(version.entry)]
    if version.entry.is_archived:
        lines.append("[archived]")
    if version.author:
        lines.append(f"[by {excerpt(version.author)}]")
    return hanging(prefix, "\n".join(lines))


def run_list(args: Namespace) -> None:
    profile = open_profile(args)
    found = conflicts.all_conflicts(profile, USER_AT_TERMINAL, named_pool(profile, args))
    if args.json:
        say_json({"conflicts": list(map(_conflict_json, found))})
        return
    for conflict in found:
        say(f"{conflict.id}  {conflict.pool}  {excerpt(conflict.cause)}")
        say(_describe_version("mine", conflict.mine), _describe_version("theirs", conflict.theirs))
    if found:
        say(f"Decide with: {command('resolve', 'ID')} mine|theirs|both")
    else:
        say("No conflict is open.")


def resolve(args: Namespace) -> int:
    profile = open_profile(args)
    resolved = conflicts.resolve(profile, USER_AT_TERMINAL, args.id, args.keep)
    say(f'Decided the conflict in "{resolved.conflict.pool}".')
    for version in resolved.kept:
        say(hanging("  kept     ", version.entry.text))
    for version in resolved.dropped:
        say(hanging("  dropped  ", version.entry.text))
    say(f"The next sync tells the others. To take it back: {command('undo', resolved.change.id)}")
    if resolved.no_room:
        say(f"Your own pool is unchanged, and the kept text waits for approval after that sync. {resolved.no_room}")
        return 1
    if not all(version.is_here for version in resolved.kept):
        note_skipped_scan(profile)
    return 0
