"""`triage`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import command
from ..base.strings import counted, excerpt, hanging
from ..manage.publishing import describe_publishing, published_if_moved
from ..manage.reports import describe_narrowed_by, with_audience
from ..pools.catalog import find_project, project_names, selector
from ..pools.names import GLOBAL, label_of
from ..pools.profile import Profile
from ..pools.store import Pool
from ..triage.proposals import Proposal, Triage, move_to_projects, preview, sure_moves
from .context import USER_AT_TERMINAL, named_pool, open_profile
from .output import ask, can_ask, confirm, say, say_json, warn

_SKIP, _FINISH = "-", "."


class _Review:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        # A project's name is an answer too, so a letter that is one cannot be a key.
        self._accept = "+" if find_project(profile, "y") else "y"
        self._accept_rest = "*" if find_project(profile, "a") else "a"

    def targets(self, proposals: Sequence[Proposal]) -> dict[str, str]:
        """The project that the user chooses for each text. The sure moves are asked about first."""
        queue = sorted(proposals, key=lambda each: (not each.project, not each.candidates))
        sure = list(sure_moves(queue).items())
        chosen: dict[str, str] = {}
        for at, proposal in enumerate(queue):
            answer = self._ask_about(proposal, sure_left=len(sure) - at)
            if answer == self._accept_rest:
                return chosen | dict(sure[at:])
            if answer == _FINISH:
                break
            if answer == _SKIP:
                continue
            if answer == proposal.project or self._agrees_to_publishing(proposal, answer):
                chosen[proposal.entry.text] = answer
        return chosen

    def _agrees_to_publishing(self, proposal: Proposal, project: str) -> bool:
        """Ask before a move that would publish. The list of proposals has said that only for the sure moves."""
        text = proposal.entry.text
        published = published_if_moved(self._profile, USER_AT_TERMINAL, proposal.pool, {text: project})
        if text not in published:
            return True
        return confirm(f"{describe_publishing(published[text])} Move it?", default=True)

    def _ask_about(self, proposal: Proposal, sure_left: int) -> str:
        """A project, or the key to skip, to finish or to accept the rest."""
        say("", hanging("  ", proposal.entry.text), f"  ({proposal.why})")
        answers = {"": proposal.project or _SKIP, _SKIP: _SKIP, _FINISH: _FINISH}
        if proposal.project:
            answers |= {self._accept: proposal.project, self._accept_rest: self._accept_rest}
            keys = (
                f"{self._accept} or Enter: move to {proposal.project}, "
                f"{self._accept_rest}: accept all {sure_left} left, {_SKIP}: skip"
            )
        elif len(proposal.candidates) == 1:
            answers[self._accept] = proposal.candidates[0]
            keys = f"{self._accept}: move to {proposal.candidates[0]}, Enter: skip"
        else:
            keys = "Enter: skip"
        while True:
            typed = ask(f"{keys}, a project's name: move there, {_FINISH}: finish >")
            if answer := answers.get(typed.lower()) or find_project(self._profile, typed):
                return _SKIP if answer == proposal.pool else answer
            say("The projects are: " + ", ".join(project_names(self._profile)))


def _choose(profile: Profile, proposals: Sequence[Proposal]) -> dict[str, str]:
    """Ask which moves to make. Returns a project for each text, in the order of the entries."""
    sure = sure_moves(proposals)
    choices = f"[a]pply the {len(sure)} sure, go through [e]ach," if sure else "Go through [e]ach,"
    answer = ask(f"{choices} or [q]uit?").lower()
    if answer.startswith("a"):
        return sure
    if not answer.startswith("e"):
        return {}
    chosen = _Review(profile).targets(proposals)
    return {each.entry.text: chosen[each.entry.text] for each in proposals if each.entry.text in chosen}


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
    moved = proposed.planned
    return _Outcome(moved.before, moved.after, sure_moves(proposed.proposals), moved.archived)


def _say_outcome(origin: str, outcome: _Outcome, verb: str) -> None:
    def shift(name: str) -> str:
        return f"{name} {outcome.before[name].budget.share}% → {outcome.after[name].budget.share}%"

    projects = sorted(set(outcome.targets.values()))
    archived = outcome.archived_by_project
    for name in projects:
        line = f"  {shift(name)}"
        if archived[name]:
            line += f", and {counted(archived[name], 'fact')} to its archive"
        say(line)
    say(f"{shift(origin)}; {counted(len(outcome.targets), 'fact')} {verb} to {counted(len(projects), 'project')}")
    if archived:
        say("An archived fact costs no budget. It comes back when a message matches it, or the model searches.")


def _say_proposal(proposal: Proposal, planned: _Outcome, published: dict[str, list[str]]) -> None:
    fate = f"stays: {proposal.why}"
    if proposal.project:
        fate = f"-> {proposal.project}, by {proposal.why}"
    if proposal.entry.text in planned.archived:
        why = "it is archived now" if proposal.entry.is_archived else "the pool is full"
        fate += f"; to its archive, as {why}"
    if repositories := published.get(proposal.entry.text):
        fate += f"; the next sync publishes it in {', '.join(repositories)}"
    say(f"- {excerpt(with_audience(proposal.entry, proposal.entry.text), 100)}", f"    {fate}")


def _as_json(proposed: Triage, outcome: _Outcome, published: dict[str, list[str]]) -> dict[str, object]:
    entries = [
        {
            "text": each.entry.text,
            "pool": label_of(each.pool, archived=each.entry.is_archived),
            "project": each.project,
            "why": each.why,
            "candidates": each.candidates,
            "published_to": published.get(each.entry.text, []),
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
        for name, pool in proposed.planned.before.items()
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
    origin = named_pool(profile, args) or GLOBAL
    has_projects = bool(project_names(profile))
    if not has_projects:
        warn(f"There are no projects to move facts to. Register them with: {command('init', '--scan', 'DIR')}")
    proposed = preview(profile, USER_AT_TERMINAL, origin)
    planned = _planned(proposed)
    published = published_if_moved(profile, USER_AT_TERMINAL, origin, planned.targets)
    if args.json and not args.apply:
        say_json(_as_json(proposed, planned, published))
        return 0
    # Most of a project's entries are where they belong, and an archive may have thousands.
    shown = [each for each in proposed.proposals if origin == GLOBAL or each.candidates]
    if not args.json:
        for proposal in shown:
            _say_proposal(proposal, planned, published)
    targets = planned.targets
    if not args.apply:
        _say_outcome(origin, planned, "would move")
        if not (can_ask() and shown and has_projects):
            _say_next_steps(origin, has_moves=bool(targets))
            return 0
        targets = _choose(profile, shown)
    moved = move_to_projects(profile, USER_AT_TERMINAL, targets, origin)
    done = {text: project for text, project in targets.items() if text not in moved.refused}
    outcome = _Outcome(moved.before, moved.after, done, moved.archived, moved.change.id if done else None)
    warn(*(f'"{excerpt(text)}" stays. {error}' for text, error in moved.refused.items()))
    if args.json:
        say_json(_as_json(proposed, outcome, published))
    else:
        _say_outcome(origin, outcome, "moved")
        say(*describe_narrowed_by(moved.change))
        if done:
            say(f"To take it all back: {command('undo', moved.change.id)}")
    return 1 if moved.refused else 0
