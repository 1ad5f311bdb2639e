"""`learn`: have Hermes' model read a project's past conversations, and share what it has saved."""

from argparse import Namespace
from collections.abc import Sequence

from ..base.errors import PoolsError, command
from ..base.strings import counted, excerpt
from ..learning import overview
from ..learning.conversations import HERMES, TITLES, programs_read_by
from ..learning.overview import Unread
from ..manage import settings
from ..manage.reports import describe_entry, entry_json
from ..pools import pending
from ..pools.budget import tokens_for
from ..pools.catalog import selector
from ..pools.entries import Entry
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..session import learning_runs
from .context import USER_AT_TERMINAL, open_for_reading, open_for_writing, open_profile
from .output import can_ask, confirm, say, say_json, warn


def _agrees(args: Namespace, question: str) -> bool:
    return bool(args.yes) or (not args.json and confirm(question))


def _share(args: Namespace, profile: Profile, project: str) -> None:
    facts = overview.facts_to_share(profile, project)
    if not args.json:
        say(f'"{project}" has {counted(len(facts), "learnt fact")} that the team does not get.')
        say(*map(describe_entry, facts))
    is_shared = bool(facts) and _agrees(args, "Give all of them to the team?")
    if is_shared:
        overview.share(profile, USER_AT_TERMINAL, project, facts)
    if args.json:
        say_json({"project": project, "facts": list(map(entry_json, facts)), "shared": is_shared})
    elif is_shared:
        say(f"They are now for the team. To take that back: {command('undo', *selector(project))}")
    elif facts:
        say(
            f"Nothing was shared. To share all: {command('learn', '--share', '--yes', *selector(project))}",
            f"To share some: {command('audience', 'team', 'ID', *selector(project))}",
        )


def _model(profile: Profile) -> str:
    name = profile.section("model").get("default")
    return f"Hermes' model ({excerpt(str(name))})" if name else "Hermes' model"


def _say_unread(profile: Profile, project: str, found: Sequence[Unread]) -> None:
    with_news = [each for each in found if each.marks]
    say(f'Unread conversations of "{project}":' if with_news else f'"{project}" has no unread conversations.')
    for each in with_news:
        conversations = counted(len(each.conversations), "conversation")
        say(f"  {TITLES[each.program]:13}{conversations}, {counted(each.chars, 'character')}")
    for each in found:
        if each.skipped_rows:
            say(f"Skipped {counted(each.skipped_rows, 'row')} of {TITLES[each.program]} that could not be read.")
    if with_news:
        tokens = tokens_for(sum(each.chars for each in found))
        say(
            f"What you said in them, with the end of each reply before it, will go to {_model(profile)}: about "
            f"{tokens:,} tokens, besides Hermes' own prompt. Secrets that are recognised are masked."
        )


def _unread_json(found: Sequence[Unread]) -> list[object]:
    return [
        {
            "agent": each.program,
            "conversations": len(each.conversations),
            "messages": len(each.marks),
            "characters": each.chars,
            "skipped": each.skipped_rows,
        }
        for each in found
    ]


def _allow_other_agents(args: Namespace, profile: Profile, project: str, found: Sequence[Unread]) -> Profile:
    """Ask whether Hermes may read the other agents' conversations, if it needs that. Returns the profile afterwards."""
    allowed = programs_read_by(profile, HERMES, project)
    others = " and ".join(TITLES[each.program] for each in found if each.marks and each.program not in allowed)
    if not others or not _agrees(args, f"May Hermes read this project's conversations with {others}, now and later?"):
        return profile
    settings.set_setting(profile, USER_AT_TERMINAL, project, "learn_from_agents", "true")
    warn(
        f"Hermes may now read them. To stop that: {command('config', 'learn_from_agents', 'false', *selector(project))}"
    )
    return open_profile(args, quietly=True)


def _facts_of(learnt: Sequence[Change]) -> list[Entry]:
    return [edit.after for change in learnt for edit in change.edits if edit.after]


def _say_learnt(profile: Profile, project: str, learnt: Sequence[Change]) -> None:
    facts = _facts_of(learnt)
    say(f'Saved {counted(len(facts), "fact")} in "{project}".', *map(describe_entry, facts))
    if archived := sum(entry.is_archived for entry in facts):
        say(f"{archived:,} of them went to the archive.")
    if any(entry.awaits_sharing for entry in facts):
        say(f"No teammate gets them until you run: {command('learn', '--share', *selector(project))}")
    if facts:
        say("To take them back, page by page:", *(f"  {command('undo', change.id)}" for change in reversed(learnt)))
    if pending.count(profile, project):
        say(f"To see what waits for your approval: {command('pending', *selector(project))}")


def _learn(args: Namespace, found: Sequence[Unread]) -> None:
    profile, project = open_for_writing(args)
    profile = _allow_other_agents(args, profile, project, found)
    programs = programs_read_by(profile, HERMES, project)
    if not any(each.marks for each in found if each.program in programs):
        say("Nothing was sent: Hermes has no unread conversations of its own.")
        return
    if args.again:
        overview.read_again(profile, USER_AT_TERMINAL, project)
    before = learning_runs.newest_change(profile)

    def say_progress(read: int, total: int) -> None:
        facts = _facts_of(learning_runs.learnt_since(profile, project, before))
        warn(f"Read {read:,} of {counted(total, 'message')}, and saved {counted(len(facts), 'fact')}.")

    warn("Hermes is reading. Ctrl+C stops it, and the next run goes on from there.")
    try:
        learning_runs.read_all(profile, USER_AT_TERMINAL, project, programs, say_progress)
    finally:
        learnt = learning_runs.learnt_since(profile, project, before)
        if args.json:
            left = _unread_json(overview.unread(profile, USER_AT_TERMINAL, project))
            saved = list(map(entry_json, _facts_of(learnt)))
            say_json({"project": project, "unread": left, "saved": saved, "changes": [each.id for each in learnt]})
        else:
            _say_learnt(profile, project, learnt)


def run(args: Namespace) -> None:
    profile, project = open_for_reading(args)
    if project in BUILT_IN:
        raise PoolsError("Only a project has conversations to learn from. Name one with --project NAME.")
    if args.share:
        _share(args, profile, project)
        return
    found = overview.unread(profile, USER_AT_TERMINAL, project, again=args.again)
    if not args.json:
        _say_unread(profile, project, found)
    has_news = any(each.marks for each in found)
    if has_news and (args.yes or (can_ask() and not args.json)):
        learning_runs.check_can_run(profile)
    if has_news and _agrees(args, "Learn from them?"):
        _learn(args, found)
    elif args.json:
        say_json({"project": project, "unread": _unread_json(found), "saved": [], "changes": []})
    elif has_news:
        again = ["--again"] if args.again else []
        say(f"Nothing was sent. To start: {command('learn', *again, '--yes', *selector(project))}")
