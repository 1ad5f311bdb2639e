"""The questions that `triage` asks in a terminal."""

from collections.abc import Sequence

from ..base.text import hanging
from ..pools.catalog import find_project, project_names
from ..pools.names import project_of
from ..pools.profile import Profile
from ..projects.triage.proposals import Proposal
from .output import ask, say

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
        sure = [(each.entry.text, each.project) for each in queue if each.project]
        chosen: dict[str, str] = {}
        for at, proposal in enumerate(queue):
            answer = self._ask_about(proposal, sure_left=len(sure) - at)
            if answer == self._accept_rest:
                return chosen | dict(sure[at:])
            if answer == _FINISH:
                break
            if answer != _SKIP:
                chosen[proposal.entry.text] = answer
        return chosen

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
        here = project_of(proposal.pool)
        while True:
            typed = ask(f"{keys}, a project's name: move there, {_FINISH}: finish >")
            if answer := answers.get(typed.lower()) or find_project(self._profile, typed):
                return _SKIP if answer == here else answer
            say("The projects are: " + ", ".join(project_names(self._profile)))


def choose(profile: Profile, proposals: Sequence[Proposal]) -> dict[str, str]:
    """Ask which moves to make. Returns a project for each text, in the order of the entries."""
    sure = {each.entry.text: each.project for each in proposals if each.project}
    choices = f"[a]pply the {len(sure)} sure, go through [e]ach," if sure else "Go through [e]ach,"
    answer = ask(f"{choices} or [q]uit?").lower()
    if not answer.startswith("e"):
        return sure if answer.startswith("a") else {}
    chosen = _Review(profile).targets(proposals)
    return {each.entry.text: chosen[each.entry.text] for each in proposals if each.entry.text in chosen}
