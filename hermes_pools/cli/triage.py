"""`triage`."""

from argparse import Namespace
from collections import Counter
from typing import NamedTuple

from ..actions import triage
from ..base.errors import command
from ..base.text import counted, excerpt
from ..pools.catalog import project_names, selector
from ..pools.names import GLOBAL, is_archive
from ..pools.store import Pool
from ..projects.triage.proposals import Proposal, Triage
from .context import USER_AT_TERMINAL, named_pool, open_profile
from .output import can_ask, say, say_json, warn
from .triage_review import choose


class _Outcome(NamedTuple):
    """What a triage would do, or has done."""

    before: dict[str, Pool]
    after: dict[str, Pool]
    targets: dict[str, str]  # A project for each text that moves.
    archived: set[str]  # The texts that go to an archive.
    change: str | None = None

    @property
    def archived_by_project(self) -> Counter[str]:
        return Counter(self.targets[text] for text in self.archived)


def _planned(proposed: Triage) -> _Outcome:
    targets = {each.entry.text: each.project for each in proposed.proposals if each.project}
    archived = {each.entry.text for each in proposed.proposals if each.to_archive}
    return _Outcome(proposed.before, proposed.after, targets, archived)


def _say_outcome(origin: str, outcome: _Outcome, verb: str) -> None:
    def shift(name: str) -> str:
        return f"{name} {outcome.before[name].budget.share}% → {outcome.after[name].budget.share}%"

    projects, archived = sorted(set(outcome.targets.values())), outcome.archived_by_project
    for name in projects:
        say(f"  {shift(name)}" + (f", and {counted(archived[name], 'fact')} to its archive" if archived[name] else ""))
    say(f"{shift(origin)}; {counted(len(outcome.targets), 'fact')} {verb} to {counted(len(projects), 'project')}")
    if archived:
        say("An archived fact costs no budget. It comes back when a message matches it, or the model searches.")


def _say_proposal(proposal: Proposal) -> None:
    fate = f"stays: {proposal.why}"
    if proposal.project:
        fate = f"-> {proposal.project}, by {proposal.why}"
    if proposal.to_archive:
        fate += "; to its archive, " + ("as it is archived now" if is_archive(proposal.pool) else "as the pool is full")
    say(f"- {excerpt(proposal.entry.text, 100)}", f"    {fate}")


def _as_json(proposed: Triage, outcome: _Outcome) -> dict[str, object]:
    entries = [
        {
            "text": each.entry.text,
            "pool": each.pool,
            "project": each.project,
            "why": each.why,
            "candidates": each.candidates,
            "to_archive": each.entry.text in outcome.archived,
            "moved": outcome.change is not None and each.entry.text in outcome.targets,
        }
        for each in proposed.proposals
    ]
    archived = outcome.archived_by_project
    pools = [
        {
            "name": name,
            "limit": pool.limit,
            "before": pool.budget.chars,
            "after": outcome.after.get(name, pool).budget.chars,
            "to_archive": archived[name],
        }
        for name, pool in proposed.before.items()
    ]
    return {"entries": entries, "pools": pools, "change": outcome.change}


def _say_next_steps(origin: str, *, has_moves: bool) -> None:
    by_hand = command("move", "TEXT", *selector(origin), "--to", "NAME")
    if has_moves:
        again = command("triage", *([] if origin == GLOBAL else selector(origin)), "--apply")
        say(f"To make these moves: {again}", f"To place another: {by_hand}")
    else:
        say(f"There is nothing to move. To place a fact yourself: {by_hand}")


def run(args: Namespace) -> int:
    profile = open_profile(args)
    origin, has_projects = named_pool(profile, args) or GLOBAL, bool(project_names(profile))
    if not has_projects:
        warn(f"There are no projects to move facts to. Register them with: {command('init', '--scan', 'DIR')}")
    proposed = triage.preview(profile, USER_AT_TERMINAL, origin)
    planned = _planned(proposed)
    if args.json and not args.apply:
        say_json(_as_json(proposed, planned))
        return 0
    # Most of a project's entries are where they belong, and an archive may have thousands.
    shown = [each for each in proposed.proposals if origin == GLOBAL or each.candidates]
    for proposal in [] if args.json else shown:
        _say_proposal(proposal)
    targets = planned.targets
    if not args.apply:
        _say_outcome(origin, planned, "would move")
        if not (can_ask() and shown and has_projects):
            _say_next_steps(origin, has_moves=bool(targets))
            return 0
        targets = choose(profile, shown)
    moved = triage.move_to_projects(profile, USER_AT_TERMINAL, targets, origin)
    done = {text: project for text, project in targets.items() if text not in moved.refused}
    outcome = _Outcome(moved.before, moved.after, done, moved.archived, moved.change.id if done else None)
    warn(*(f'"{excerpt(text)}" stays. {error}' for text, error in moved.refused.items()))
    if args.json:
        say_json(_as_json(proposed, outcome))
    else:
        _say_outcome(origin, outcome, "moved")
        if done:
            say(f"To take it all back: {command('undo', moved.change.id)}")
    return 1 if moved.refused else 0
