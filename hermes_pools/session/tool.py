"""Carrying out a call of the `memory` tool."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from time import monotonic
from typing import NamedTuple, TypeVar

from ..base.errors import PoolsError, Refused, Unreadable
from ..base.strings import excerpt
from ..manage import tidy
from ..manage.entries import Outcome, topics_beside_new_one, topics_of, write
from ..manage.reports import KEYS_DROPPED, NEW_TOPIC
from ..pools.actor import Actor, NotAllowed
from ..pools.catalog import find_project
from ..pools.entries import Entry, clean, narrowest
from ..pools.names import BUILT_IN, name_fault
from ..pools.operations import Ambiguous, NoMatch, Operation, Touched, best_matches, find
from ..pools.profile import Profile
from ..pools.revision import Full
from ..pools.search.archives import Archive
from ..pools.search.find import search
from ..pools.store import as_hermes_reads, read_pool
from ..projects.mentions import current_mentions
from . import tidy_answers, tool_answers, tool_arguments
from .block import may_be_named, named_topics
from .phrases import IN_HERMES, Phrases
from .tool_answers import Answer
from .tool_arguments import Arguments

MOST_FAILURES = 3
_PAUSE_SECONDS = 90


class Failures:
    """The writes that the pools have refused in a row. An adapter makes a new one for each turn."""

    def __init__(self) -> None:
        self.count = 0
        self.facts: dict[str, list[Operation]] = {}  # For each pool, what the model last tried to save there.

    def clear(self) -> None:
        self.count, self.facts = 0, {}


class FailuresWithoutTurns(Failures):
    """For a server, which is not told of turns. A model retries at once, so a pause stands for a new turn."""

    def __init__(self) -> None:
        super().__init__()
        self._last_write = monotonic()

    def begin_write(self) -> None:
        if monotonic() - self._last_write > _PAUSE_SECONDS:
            self.clear()
        self._last_write = monotonic()


T = TypeVar("T")
MOST_MATCHES = 10


def _to_archive(entries: Sequence[Entry], refused: Operation) -> Operation:
    """A text that was to replace an entry has that entry's keys and audience, unless it was given its own."""
    audiences, keys = [refused.audience] if refused.audience else [], dict(refused.keys)
    with suppress(Refused):
        replaced = find(entries, refused.old_text)
        audiences += [replaced.audience] if replaced.private else []
        keys = replaced.recall_keys | keys
    audience = narrowest(audiences) if audiences else None
    return Operation("add", refused.content, audience=audience, archive=True, paths=refused.paths, keys=keys)


class MemoryTool(NamedTuple):
    profile: Profile
    actor: Actor
    failures: Failures
    in_project: bool
    phrases: Phrases = IN_HERMES

    def call(self, pool: str, given: Arguments) -> Answer:
        """Read the pool or change it. Every expected error becomes an answer."""
        try:
            match tool_arguments.reading_action(given):
                case "list":
                    return self.list_entries(pool, tool_arguments.topic_of(given))
                case "search":
                    return self.search([pool], given)
                case "tidy":
                    return self.tidy(pool)
            return self.write(pool, tool_arguments.operations(given))
        except PoolsError as error:
            return tool_answers.failure(str(error))

    def write(self, pool: str, operations: list[Operation]) -> Answer:
        return self.counting_failures(pool, operations, lambda: self.write_uncounted(pool, operations))

    def pool_named(self, typed: str) -> str:
        """The project that `project` names. One that is out of reach is answered like one that does not exist."""
        found = None if name_fault(typed) else find_project(self.profile, typed)
        if found and self.actor.reaches(found):
            return found
        if self.actor.reach is not None:
            raise NotAllowed(self.phrases.out_of_reach)
        raise NotAllowed(
            f'No project that this session can reach is named "{excerpt(typed)}", so nothing was written. Ask the user '
            "which one is meant; they can start one with /pools init NAME. For the stores that all sessions share, "
            "leave project out and give target."
        )

    def _misfiled(self, pool: str, texts: Iterable[str]) -> list[str]:
        """The other projects that the saved texts surely name."""
        if self.actor.reach is not None:
            return []
        named = (name for text in texts for name in current_mentions(self.profile).surely_named(text))
        return [
            name
            for name in dict.fromkeys(named)
            if name != pool and self.actor.reaches(name) and may_be_named(self.profile, name)
        ]

    def with_advice(self, answer: Answer, pool: str, operations: Sequence[Operation]) -> Answer:
        """Tell the model if what it has saved seems to be about another project."""
        others = self._misfiled(pool, (each.content for each in operations if each.content))
        return {**answer, "hint": tool_answers.misfiled(pool, others)} if others and answer.get("success") else answer

    def with_audiences_of(self, answer: Answer, pool: str, texts_before: Collection[str]) -> Answer:
        """Tell the model if a text that Hermes itself has just written is kept from the team because of its words."""
        now = read_pool(self.profile, pool)
        narrowed = [
            Touched(None, entry) for entry in now.loaded if entry.is_inferred and entry.text not in texts_before
        ]
        return tool_answers.with_audience_notes(answer, self.actor, Outcome(now, narrowed))

    def list_entries(self, name: str, topic: str = "") -> Answer:
        self.actor.check_reach(name)
        if topic and name not in BUILT_IN:
            return tool_answers.topic_listing(Archive(self.profile, self.actor, name), topic, self.phrases)
        try:
            pool = read_pool(self.profile, name)
        except Unreadable:
            if name not in BUILT_IN or not self.actor.sees_private:
                raise
            pool = as_hermes_reads(self.profile, name)  # A fault in our record of the audiences must not stop Hermes.
        return tool_answers.listing(self.profile, self.actor, pool, self.phrases)

    def search(self, pools: Sequence[str], given: Arguments) -> Answer:
        self.actor.check_reach(*pools)
        words, topic = tool_arguments.question(given), tool_arguments.topic_of(given)
        matches, errors = search(self.profile, self.actor, words, pools, limit=MOST_MATCHES, topic=topic)
        return tool_answers.found(self.profile, matches, errors, self.phrases)

    def tidy(self, pool: str) -> Answer:
        work = tidy.worklist(self.profile, self.actor, pool)
        topics = named_topics(self.profile, topics_of(self.profile, self.actor, pool))
        return tidy_answers.worklist(self.profile, pool, work, topics)

    def write_uncounted(self, pool: str, operations: list[Operation]) -> Answer:
        topics = topics_beside_new_one(self.profile, self.actor, pool, operations)
        similar = tidy.similar_to_adds(self.profile, self.actor, pool, operations)
        outcome = write(self.profile, self.actor, pool, operations)
        if outcome.waiting:
            answer = tool_answers.staged(outcome.pool, outcome.waiting.id, self.phrases)
        else:
            answer = tool_answers.saved(self.actor, outcome, [each.action for each in operations], self.phrases)
        answer = tool_answers.with_audience_notes(answer, self.actor, outcome)
        answer |= tidy_answers.similar(self.profile, pool, tidy.still_similar(outcome, similar))
        if topics:
            answer["new_topic"] = (
                f"{NEW_TOPIC} {named_topics(self.profile, topics)}. If one fits, move the entry there."
            )
        if pool in BUILT_IN and any(any(each.keys.values()) for each in operations):
            answer["dropped"] = KEYS_DROPPED
        return self.with_advice(answer, pool, operations)

    def _readable_entries(self, pool: str) -> Sequence[Entry]:
        seen = read_pool(self.profile, pool).seen_by(self.actor.may_read)
        with suppress(Unreadable):  # A broken archive must not hide the refusal.
            return seen.entries
        return seen.loaded

    def _refused_texts(self, pool: str, operations: Sequence[Operation]) -> list[Operation]:
        """The operations of a refused call that have a new text, ready to be saved without the rest of the call.

        A text may reword a private entry that the call would have dropped, so it takes that entry's audience.
        """
        texts = [each for each in operations if clean(each.content)]
        dropping = [each for each in operations if each.action == "remove" or (each.action != "add" and each in texts)]
        entries = self._readable_entries(pool) if texts and dropping else []
        dropped = (entry for each in dropping for entry in best_matches(entries, each.old_text))
        audience = narrowest(entry.audience for entry in dropped)
        if audience == "team":
            return texts
        return [each._replace(audience=narrowest([audience, each.audience or "team"])) for each in texts]

    def _keep_refused_facts(self, pool: str) -> Outcome | None:
        """Put what the model could not save into the archive. None if there is nothing, or that fails too."""
        facts, entries = self.failures.facts.pop(pool, []), self._readable_entries(pool)
        # Adding a loaded text to the archive would take it out of the prompt, which nobody has asked for.
        loaded = {entry.text for entry in entries if not entry.is_archived}
        new = [fact for fact in facts if clean(fact.content) not in loaded]
        if not new or pool in BUILT_IN:
            return None
        try:
            return write(self.profile, self.actor, pool, [_to_archive(entries, fact) for fact in new])
        except Refused:
            return None

    def counting_failures(self, pool: str, operations: Sequence[Operation], attempt: Callable[[], T]) -> T | Answer:
        """Answer a refusal that the model can mend with the pool's entries, until it has failed too often."""
        try:
            result = attempt()
        except (Full, NoMatch, Ambiguous) as error:
            texts = self._refused_texts(pool, operations)
            added, replacing = ([each for each in texts if each.action == verb] for verb in ("add", "replace"))
            self.failures.count += 1
            # Once there has been an add, a replacement only shortens an old entry to make room for it.
            if facts := added or self.failures.facts.get(pool) or replacing:
                self.failures.facts[pool] = facts
            if self.failures.count > MOST_FAILURES:
                kept = self._keep_refused_facts(pool)
                answer = tool_answers.give_up(kept, self.phrases)
                return tool_answers.with_audience_notes(answer, self.actor, kept) if kept else answer
            current = read_pool(self.profile, pool)
            return tool_answers.refusal(self.profile, self.actor, current, error, added, in_project=self.in_project)
        self.failures.clear()
        return result
