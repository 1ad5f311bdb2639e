"""Hermes' background review, which we ask for a project's facts too.

The review is a second agent. It gets the whole conversation and then one message of Hermes' own, which asks only about
the user or, from 0.22, sends a project's conventions to global memory. Only that message is revised, so the review
still reads the conversation from the provider's cache.
"""

import re
from typing import NamedTuple

from ..projects.sessions import PromptSnapshot, Session
from .request_shapes import Request, unanswered_texts, with_revised_user_text

_USUAL_OPENING = re.compile(r"Review the conversation above.*")
_CONVENTIONS_TO_GLOBAL = re.compile(r"(?<=target='memory'\): ).*project conventions.*")
_ONLY_GLOBAL = "facts that hold in every project, such as the machine and its tools."

_WHAT_TO_SAVE = (
    "Before you finish, look through the conversation for what a later session there would have to be taught again:\n"
    "- Corrections and rules that the user has given, in full. If one forbids a command or an edit, give it a `stop`.\n"
    "- Decisions, each with its reason.\n"
    "- Failures that were solved: the cause and the fix, with the command or the error in `when`.\n"
    "Add each as a fact of its own. Leave out what is saved already, guesses, secrets and the story of the task."
)
_IN_A_PROJECT = (
    f"This session's project has a memory of its own, beside any named above. {_WHAT_TO_SAVE} "
    "Save them with the memory tool and target='project'."
)
_ABOUT_OTHERS = (
    f"This conversation has turned to projects that each have a memory, beside any named above. {_WHAT_TO_SAVE} "
    'Save them with the memory tool and project="NAME".'
)
_BLOCKED = "The memory of this session's project cannot be used now, so leave the facts about that project unsaved."
_NOT_ELSEWHERE = "A fact about one project never goes to target='memory' or target='user', whatever is said above."


class Review(NamedTuple):
    """How one review's message is revised. Its first request decides, so that all its requests have the same bytes."""

    opening: str = ""  # The message's first line. Hermes may send further messages in the user's role after it.
    addition: str = ""  # Empty if the message stays as it is.


def _opening(texts: list[str]) -> str:
    """The first line of the review's message, which is among these texts. In unknown words, it is the last of them."""
    if usual := _USUAL_OPENING.findall("\n".join(texts)):
        return str(usual[-1])
    if not texts:
        return ""
    return texts[-1].strip().partition("\n")[0]


def _is_only_about_skills(opening: str) -> bool:
    return "skill" in opening.lower() and "memor" not in opening.lower()


def plan_review(first_request: Request, session: Session, snapshot: PromptSnapshot) -> Review:
    """What to add to the review that begins with this request."""
    opening = _opening(unanswered_texts(first_request))
    if not opening or _is_only_about_skills(opening):
        return Review()
    if session.project:
        guide = _IN_A_PROJECT
    elif session.blocked:
        guide = _BLOCKED
    elif session.arrived and snapshot.offers_others:
        guide = _ABOUT_OTHERS
    else:
        return Review()
    return Review(opening, f"{guide} {_NOT_ELSEWHERE}")


def with_review_message(request: Request, review: Review) -> Request:
    """One of the review's requests, with its message revised."""
    if not review.addition:
        return request

    def revise(text: str) -> str:
        # Hermes joins its message to one of the user's that was never answered.
        before, opening, rest = text.rpartition(review.opening)
        message = _CONVENTIONS_TO_GLOBAL.sub(_ONLY_GLOBAL, opening + rest, count=1)
        return f"{before}{message}\n\n{review.addition}"

    return with_revised_user_text(request, review.opening, revise)
