"""Turning a page: saving its facts, marking it as read, and offering the next.

The facts are saved before the page is marked, and both under one lock. So a refusal or a kill leaves the page unread,
and of two sessions with the same page only one saves.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ..base.errors import Refused
from ..base.strings import digest
from ..manage import entries
from ..manage.entries import Outcome
from ..pools.actor import Actor, NotAllowed, leave_waiting
from ..pools.comparing import fact_digest
from ..pools.entries import Entry
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..pools.unwanted import PastTexts
from .conversations import Past, programs_read_by
from .learner import Learner
from .pages import Page, fill_page
from .progress import Progress, locked_progress, save_progress

SOURCE = "learn"  # What the history calls these changes.
_START_AGAIN = 'To get the next unread page, call action="learn" without after and operations.'


class Turned(NamedTuple):
    page: Page  # Without sections if all is read.
    outcome: Outcome | None = None  # None if nothing was written.
    left_out: int = 0  # The facts that were known, or that the user does not want.
    skipped_rows: int = 0


def _stored_facts(profile: Profile, actor: Actor, project: str) -> dict[str, Entry]:
    """By their digests."""
    return {fact_digest(entry.text): entry for entry in read_pool(profile, project).entries if actor.may_read(entry)}


def _after_a_kill(profile: Profile, project: str, progress: Progress) -> Progress:
    """The record with each page marked as read whose facts were saved by a process that then died."""
    for token, page in progress.pages.items():
        if page.saving and page.project == project:
            if _stored_facts(profile, Actor(SOURCE), project).keys() >= set(page.saving):
                progress = progress.with_page_read(token, page.read_by)
            else:
                progress = progress.with_page(token, page.with_changes(saving=[], read_by=""))
    return progress


def _sort_out(
    profile: Profile, actor: Actor, project: str, adds: Sequence[Operation]
) -> tuple[list[Operation], list[Operation]]:
    """The adds of new facts that the user has not taken out, and those that give a known fact its first stop."""
    if not adds:
        return [], []
    known = _stored_facts(profile, actor, project)
    past = PastTexts(profile, project)
    new: dict[str, Operation] = {}
    stopping = []
    for add in adds:
        entry = known.get(fact_digest(add.content))
        if entry is None and not past.is_unwanted(add.content):
            new.setdefault(fact_digest(add.content), add._replace(may_overflow=True))
        elif entry and add.keys.get("stop") and not entry.stops:
            stopping.append(Operation("replace", old_text=entry.id, keys={"stop": add.keys["stop"]}))
    return list(new.values()), stopping


def _finish_page(
    profile: Profile, actor: Actor, project: str, progress: Progress, token: str, adds: Sequence[Operation]
) -> tuple[Progress, Outcome | None]:
    """Save a page's facts, and mark it as read. A call that is repeated does nothing."""
    page = progress.pages.get(token)
    if page is None or page.project != project:
        raise Refused(f"That `after` is not the token of a current page, so nothing was saved. {_START_AGAIN}")
    call = digest(*(fact_digest(add.content) for add in adds))
    if not progress.read.isdisjoint(page.marks):
        if adds and call != page.read_by:
            raise Refused(
                "That page is outdated: another call has marked it as read, so nothing was saved. " + _START_AGAIN
            )
        return progress, None

    # With approval on, a page waits. A question that nobody is there to answer would count as a no.
    writer = actor._replace(source=SOURCE, has_read_past=True, ask=leave_waiting)
    new, stopping = _sort_out(profile, actor, project, adds)
    outcome = None
    if stopping:  # Apart from the new facts, since a stop for the team waits for approval.
        entries.write(profile, writer, project, stopping)
    if new:
        saving = [fact_digest(add.content) for add in new]
        save_progress(profile, progress.with_page(token, page.with_changes(saving=saving, read_by=call)))
        outcome = entries.write(profile, writer, project, new)
    progress = progress.with_page_read(token, call)
    save_progress(profile, progress)
    return progress, outcome


def turn_page(
    profile: Profile, actor: Actor, project: str, learner: Learner, token: str, adds: Sequence[Operation]
) -> Turned:
    """Finish the page that has this token, if one is given, and offer the next."""
    if actor.is_guest or actor.source == "review":
        raise NotAllowed("Past conversations are read only when their owner asks for it, in a session of their own.")
    actor.check_reach(project)
    if any(add.action != "add" for add in adds):
        raise Refused("Nothing was saved, and the page is not marked as read: with learn, each operation is an add.")
    if adds and not token:
        raise Refused(f"Nothing was saved: operations need the page's token, under `after`. {_START_AGAIN}")

    with locked_progress(profile) as stored:
        progress = _after_a_kill(profile, project, stored)
        outcome = None
        if token:
            progress, outcome = _finish_page(profile, actor, project, progress, token, adds)

        past = Past(profile, project, progress)
        unfinished = past.unfinished(programs_read_by(profile, learner.program, project))
        earlier = (each for each in unfinished if each.transcript.id != learner.session_id)
        page, without_news = fill_page(past, earlier, learner.room)
        progress = progress.with_changes(folders=past.folders, finished=progress.finished | without_news)
        if page.marks:
            own = [each.key for each in past.stored(learner.program) if learner.may_be(each)]
            readers = sorted({*progress.readers, *own})
            progress = progress.with_page(page.token, page.record).with_changes(readers=readers)
        if progress != stored:
            save_progress(profile, progress)
    written = len(outcome.touched) if outcome else 0
    return Turned(page, outcome, len(adds) - written, past.skipped.total())
