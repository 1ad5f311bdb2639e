"""What the owner sees and decides: how much is unread, reading it again, and sharing what was learnt."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.transcripts.transcript import Message
from ..manage import entries
from ..manage.entries import Outcome
from ..pools.actor import Actor
from ..pools.entries import Entry
from ..pools.operations import Operation
from ..pools.profile import Profile
from ..pools.store import read_pool
from .conversations import HERMES, TITLES, Past
from .pages import chars_of
from .progress import Progress, locked_progress, read_progress, save_progress

WORTH_LEARNING = 10  # With so many unread conversations, the next step is to learn from them.


class Unread(NamedTuple):
    """What one program has of a project that no model has read yet."""

    program: str
    conversations: list[str]  # Their keys.
    marks: set[str]  # Of their unread messages.
    chars: int
    skipped_rows: int


def programs_to_offer(profile: Profile, project: str) -> list[str]:
    """All five, unless the user has said that Hermes must not read the others' conversations."""
    settings = profile.settings.project(project)
    if settings and settings.learn_from_agents is False:
        return [HERMES]
    return list(TITLES)


def unread(profile: Profile, actor: Actor, project: str, *, again: bool = False) -> list[Unread]:
    """What each program has unread. With `again`, as if nothing had been read. This opens each conversation."""
    actor.check_is_owner()
    past = Past(profile, project, Progress() if again else read_progress(profile))
    read = past.progress.read
    found = []
    without_news = {}
    for program in programs_to_offer(profile, project):
        conversations = []
        messages: dict[str, Message] = {}  # By their marks, since a fork has copies.
        for conversation in past.unfinished([program]):
            marked = {conversation.mark_of(message): message for message in past.messages(conversation)}
            new = {mark: message for mark, message in marked.items() if mark not in read}
            if not new:
                without_news[conversation.key] = conversation.state
            elif new.keys() - messages.keys():
                conversations.append(conversation.key)
            messages |= new
        found.append(Unread(program, conversations, set(messages), chars_of(messages.values()), past.skipped[program]))
    if without_news and not again:  # Or else a glance would go on counting them.
        with suppress(PoolsError), locked_progress(profile) as progress:
            save_progress(profile, progress.with_changes(finished=progress.finished | without_news))
    return found


def unread_at_a_glance(profile: Profile, project: str, *, most: int | None = None) -> int:
    """About how many conversations are unread, counting no further than `most`. It reads only how each begins."""
    with suppress(PoolsError):  # `learn` itself says what is wrong.
        past = Past(profile, project, read_progress(profile))
        return len(list(islice(past.unfinished(programs_to_offer(profile, project)), most)))
    return 0


def read_again(profile: Profile, actor: Actor, project: str) -> None:
    """Let all of the project's messages be offered once more."""
    actor.check_is_owner()
    past = Past(profile, project, Progress())
    conversations = list(past.unfinished(list(TITLES)))
    marks = [each.mark_of(message) for each in conversations for message in past.messages(each)]
    with locked_progress(profile) as progress:
        save_progress(profile, progress.without(project, (each.key for each in conversations), marks))


def facts_to_share(profile: Profile, project: str) -> list[Entry]:
    """The facts that are kept from the team only because they were learnt."""
    return [entry for entry in read_pool(profile, project).entries if entry.awaits_sharing]


def share(profile: Profile, actor: Actor, project: str, shown: Sequence[Entry]) -> Outcome:
    """Give these facts to the team. If one has changed since it was shown, none is given."""
    actor.check_may_manage(project)
    operations = [Operation("audience", old_text=each.id, audience="team", seen=each.fingerprint) for each in shown]
    return entries.write(profile, actor, project, operations)
