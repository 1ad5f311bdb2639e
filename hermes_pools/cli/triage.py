"""`triage`."""

from argparse import Namespace

from ..actions import triage
from ..base.errors import PoolsError, command
from ..base.text import counted, excerpt, hanging
from ..pools.catalog import existing_project, project_names
from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..pools.store import Pool
from ..projects.triage.proposals import Proposal, Triage
from .context import USER_AT_TERMINAL, open_profile
from .output import ask, can_ask, say, say_json, warn


def _shift(before: Pool, after: Pool) -> str:
    return f"{before.name} {before.budget.share}% → {after.budget.share}%"


def _outcome(before: dict[str, Pool], after: dict[str, Pool], targets: list[str], verb: str) -> list[str]:
    budgets = [f"  {_shift(before[name], after[name])}" for name in sorted(set(targets))]
    moved = f"{counted(len(targets), 'fact')} {verb} to {counted(len(set(targets)), 'project')}"
    return [*budgets, f"{_shift(before[GLOBAL], after[GLOBAL])}; {moved}"]


def _preview(proposals: list[Proposal]) -> None:
    for proposal in proposals:
        fate = f"-> {proposal.project}, by {proposal.why}" if proposal.project else f"stays: {proposal.why}"
        say(f"- {excerpt(proposal.entry.text, 100)}", f"    {fate}")


def _ask_about(profile: Profile, proposal: Proposal) -> str | None:
    """A project, "" to leave the entry, or None to stop asking."""
    say("", hanging("  ", proposal.entry.text), f"  ({proposal.why})")
    default = f"Enter: move to {proposal.project}, -: skip" if proposal.project else "Enter: skip"
    while True:
        answer = ask(f"{default}, a project's name: move there, .: finish >")
        if answer in ("", "-", "."):
            return {"": proposal.project or "", "-": "", ".": None}[answer]
        try:
            return existing_project(profile, answer)
        except PoolsError:
            say("The projects are: " + ", ".join(project_names(profile)))


def _choose(profile: Profile, proposals: list[Proposal], sure: dict[str, str]) -> dict[str, str]:
    answer = ask(f"[a]pply the {len(sure)} sure, go through [e]ach, or [q]uit?").lower()
    if not answer.startswith("e"):
        return sure if answer.startswith("a") else {}
    targets = {}
    for proposal in sorted(proposals, key=lambda each: (not each.project, not each.mentions)):
        if (project := _ask_about(profile, proposal)) is None:
            break
        if project:
            targets[proposal.entry.text] = project
    return {each.entry.text: targets[each.entry.text] for each in proposals if each.entry.text in targets}


def _as_json(proposed: Triage, after: dict[str, Pool], moved: dict[str, str], change: str | None) -> dict[str, object]:
    entries = [
        {
            "text": each.entry.text,
            "project": each.project,
            "why": each.why,
            "candidates": [mention.project for mention in each.mentions],
            "moved": each.entry.text in moved,
        }
        for each in proposed.proposals
    ]
    pools = [
        {"name": name, "limit": pool.limit, "before": pool.budget.chars, "after": after.get(name, pool).budget.chars}
        for name, pool in proposed.before.items()
    ]
    return {"entries": entries, "pools": pools, "change": change}


def run(args: Namespace) -> int:
    profile = open_profile(args)
    if not project_names(profile):
        warn(f"There are no projects to move facts to. Register them with: {command('init', '--scan', 'DIR')}")
    proposed = triage.preview(profile, USER_AT_TERMINAL)
    targets = {each.entry.text: each.project for each in proposed.proposals if each.project}
    if args.json and not args.apply:
        say_json(_as_json(proposed, proposed.after, {}, None))
        return 0
    if not args.json:
        _preview(proposed.proposals)
    if not args.apply:
        say(*_outcome(proposed.before, proposed.after, list(targets.values()), "would move"))
        if not can_ask() or not proposed.proposals:
            say(
                f"To make these moves: {command('triage', '--apply')}",
                f"To place another: {command('move', 'TEXT', '--global', '--to', 'NAME')}",
            )
            return 0
        targets = _choose(profile, proposed.proposals, targets)
    moved = triage.move_to_projects(profile, USER_AT_TERMINAL, targets)
    done = {text: project for text, project in targets.items() if text not in moved.refused}
    warn(*(f'"{excerpt(text)}" stays. {error}' for text, error in moved.refused.items()))
    if args.json:
        say_json(_as_json(proposed, moved.after, done, moved.change.id if done else None))
    else:
        say(*_outcome(moved.before, moved.after, list(done.values()), "moved"))
        if done:
            say(f"To take it all back: {command('undo', moved.change.id)}")
    return 1 if moved.refused else 0
