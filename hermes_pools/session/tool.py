"""Carrying out a call of the `memory` tool, for Hermes and for other agents."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base.errors import PoolsError, Refused, Unreadable
from ..base.strings import excerpt
from ..learning.learner import Learner
from ..manage import entries, tidy
from ..manage.entries import Denied, Outcome
from ..manage.reports import KEYS_DROPPED, describe_overflow
from ..pools.actor import Actor, NotAllowed
from ..pools.audiences import narrowest
from ..pools.catalog import find_project
from ..pools.entries import Entry, clean
from ..pools.expiry import without_passed_date
from ..pools.names import BUILT_IN, name_fault
from ..pools.operations import Ambiguous, EntryChange, NoMatch, Operation, best_matches, find
from ..pools.profile import Profile
from ..pools.revision import Full
from ..pools.search.archives import Archive
from ..pools.search.find import search
from ..pools.store import as_hermes_reads, read_pool
from ..projects.mentions import current_mentions
from . import tidy_answers, tool_answers, tool_arguments
from .block import may_be_named, named_topics
from .failures import Failures, narrowed
from .phrases import IN_HERMES, Phrases
from .tool_answers import Answer
from .tool_arguments import Arguments

MENDABLE = (Full, NoMatch, Ambiguous)  # The refusals that a model can mend once it sees the pool's entries.
MOST_FAILURES = 3
MOST_MATCHES = 10


class MemoryTool(NamedTuple):
    """The tool as one session's model has it."""

    profile: Profile
    actor: Actor
    failures: Failures
    in_project: bool
    phrases: Phrases = IN_HERMES
    tell_user: Callable[[str], None] = lambda _: None  # Shows a line, where the host lets us.
    has_anyway: Callable[[Entry], bool] = lambda _: False  # Whether the host gives an entry without us.

    def call(self, pool: str, arguments: Arguments) -> Answer:
        """Do to the pool what the call's action says. Every expected error becomes an answer."""
        try:
            match tool_arguments.reading_action(arguments):
                case "list":
                    return self.list_entries(pool, tool_arguments.topic_of(arguments))
                case "search":
                    return self.search([pool], arguments)
                case "tidy":
                    return self.tidy(pool)
            operations = tool_arguments.operations(arguments)
            was_named = any(target.project for target in tool_arguments.targets(arguments))
            return self.write(pool, operations, was_named=was_named)
        except PoolsError as error:
            return tool_answers.failure(str(error))

    def pool_named(self, typed: str) -> str:
        """The project that `project` names. One that is out of reach is answered like one that does not exist."""
        if not name_fault(typed):
            found = find_project(self.profile, typed)
            if found and self.actor.reaches(found):
                return found
        if self.actor.reach is not None:
            raise NotAllowed(self.phrases.out_of_reach)
        raise NotAllowed(
            f'No project that this session can reach is named "{excerpt(typed)}", so nothing was written. Ask the user '
            "which one is meant; they can start one with /pools init NAME. For the stores that all sessions share, "
            "leave project out and give target."
        )

    def list_entries(self, name: str, topic: str = "") -> Answer:
        self.actor.check_reach(name)
        if topic and name not in BUILT_IN:
            return tool_answers.topic_listing(
                Archive(self.profile, self.actor, name), topic, self.phrases, self.has_anyway
            )
        try:
            pool = read_pool(self.profile, name)
        except Unreadable:
            if name not in BUILT_IN or not self.actor.sees_private:
                raise
            pool = as_hermes_reads(self.profile, name)  # A fault in our record of the audiences must not stop Hermes.
        return tool_answers.listing(self.profile, self.actor, pool, self.phrases, self.has_anyway)

    def search(self, pools: Sequence[str], arguments: Arguments) -> Answer:
        self.actor.check_reach(*pools)
        words = tool_arguments.question(arguments)
        topic = tool_arguments.topic_of(arguments)
        matches, errors = search(self.profile, self.actor, words, pools, limit=MOST_MATCHES, topic=topic)
        return tool_answers.found(self.profile, matches, errors, self.phrases)

    def tidy(self, pool: str) -> Answer:
        work = tidy.worklist(self.profile, self.actor, pool)
        topics = entries.topics_of(self.profile, self.actor, pool)
        return tidy_answers.worklist(self.profile, pool, work, named_topics(self.profile, topics))

    def learn(self, project: str, own_project: str | None, arguments: Arguments, learner: Learner) -> Answer:
        """Save the facts of a page of past conversations, and answer with the next page."""
        from ..learning.turning import turn_page  # Few sessions learn, and the others should not wait for all this.
        from .learning_answers import turned_page

        token, facts = tool_arguments.token_and_facts(arguments)
        if own_project not in (None, project):
            raise NotAllowed("A session reads only its own project's past conversations. Leave project out.")
        turned = turn_page(self.profile, self.actor, project, learner, token, facts)
        return turned_page(project, turned, self.phrases)

    def write(self, pool: str, operations: Sequence[Operation], *, was_named: bool = False) -> Answer:
        """Save the operations, and say what has become of them. `was_named` says that the call gave `project`."""
        operations = self.failures.with_audiences(operations)
        similar = tidy.similar_to_adds(self.profile, self.actor, pool, operations)
        try:
            outcome = entries.write(self.profile, self.actor, pool, operations)
        except MENDABLE as error:
            return self.refuse(pool, operations, error)
        written = []
        for operation, (_, entry) in zip(operations, outcome.touched, strict=True):
            if entry and operation.content:
                written.append(entry)
        self.failures.note_success(written)
        if outcome.overflow:
            self.tell_user(describe_overflow(pool, outcome.overflow))

        if outcome.waiting:
            answer = tool_answers.staged(outcome.pool, outcome.waiting.id, self.phrases)
        else:
            actions = [operation.action for operation in operations]
            answer = tool_answers.saved(self.actor, outcome, actions, self.phrases)
        answer = tool_answers.with_audience_notes(answer, self.actor, outcome)
        answer |= tidy_answers.similar(self.profile, pool, tidy.still_similar(outcome, similar))
        if pool in BUILT_IN and any(any(operation.keys.values()) for operation in operations):
            answer["dropped"] = KEYS_DROPPED
        if any(entry.awaits_sharing for entry in written) and pool not in BUILT_IN:
            answer["sharing"] = tool_answers.kept_from_team(pool)
        if not was_named:
            answer |= self.hint(pool, operations)
        return answer

    def hint(self, pool: str, operations: Sequence[Operation]) -> Answer:
        """The key that an answer gains if a saved text surely names another project."""
        if self.actor.reach is not None:
            return {}
        others: list[str] = []
        for operation in operations:
            if not operation.content:
                continue
            for name in current_mentions(self.profile).surely_named(operation.content):
                if name not in (pool, *others) and self.actor.reaches(name) and may_be_named(self.profile, name):
                    others.append(name)
        if not others:
            return {}
        return {"hint": tool_answers.misfiled(pool, others)}

    def after_write_by_hermes(self, answer: Answer, pool: str, texts_before: Collection[str]) -> Answer:
        """Hermes' answer to a write of its own, with a note for each text that its words keep from the team."""
        now = read_pool(self.profile, pool)
        written = [entry for entry in now.loaded if entry.text not in texts_before]
        self.failures.note_success(written)
        narrowed = [EntryChange(None, entry) for entry in written if entry.is_inferred]
        return tool_answers.with_audience_notes(answer, self.actor, Outcome(now, narrowed))

    def refuse(self, pool: str, operations: Sequence[Operation], error: PoolsError) -> Answer:
        """Answer a refused write with the pool's entries or, if the model has failed too often, tell it to stop."""
        texts = self.note_refused_texts(pool, operations)
        self.failures.note_refusal(pool, texts)
        if self.failures.count <= MOST_FAILURES:
            adds = [operation for operation in texts if operation.action == "add"]
            current = read_pool(self.profile, pool)
            return tool_answers.refusal(self.profile, self.actor, current, error, adds, in_project=self.in_project)

        rescued = []
        for project, facts in self.failures.take_unsaved().items():
            with suppress(PoolsError):  # It may be broken or out of reach by now, which must not cost the others.
                rescued += self._archive(project, self._as_archived_adds(project, facts))
        answer = tool_answers.give_up(rescued, self.phrases)
        for outcome in rescued:
            self.failures.retry_audience = "team"
            answer = tool_answers.with_audience_notes(answer, self.actor, outcome)
            if not outcome.waiting:
                self.tell_user(describe_overflow(outcome.pool.name, outcome.written))
        return answer

    def note_refused_texts(self, pool: str, operations: Sequence[Operation]) -> list[Operation]:
        """Remember who the new texts of a refused call are for, and return their operations with that audience.

        A text may reword a private entry that the call would have dropped, so it takes that entry's audience.
        """
        texts = [operation for operation in operations if clean(operation.content)]
        if not texts:
            return []
        dropped: list[Entry] = []
        readable = None
        for operation in operations:
            if operation.action == "remove" or (operation.action != "add" and operation in texts):
                readable = readable or self._readable_entries(pool)
                dropped += best_matches(readable, operation.old_text)
        audience = narrowest(entry.audience for entry in dropped)
        texts = [narrowed(operation, audience) for operation in texts]
        self.failures.note_audiences(texts)
        return texts

    def _readable_entries(self, name: str) -> Sequence[Entry]:
        pool = read_pool(self.profile, name).seen_by(self.actor.may_read)
        try:
            return pool.entries
        except Unreadable:  # A broken archive must not hide the refusal.
            return pool.loaded

    def _as_archived_adds(self, pool: str, facts: Sequence[Operation]) -> list[Operation]:
        """The operations that put the texts of these refused ones into the archive."""
        readable = self._readable_entries(pool)
        loaded = {entry.text for entry in readable if not entry.is_archived}
        adds = []
        for fact in facts:
            if clean(fact.content) in loaded:  # Archiving it would take it out of the prompt.
                continue
            keys = dict(fact.keys)
            with suppress(Refused):  # A text that was to replace an entry gets that entry's topic and cues.
                keys = without_passed_date(find(readable, fact.old_text)).recall_keys | keys
            adds.append(fact._replace(action="add", old_text="", archive=True, keys=keys))
        return adds

    def _archive(self, pool: str, adds: Sequence[Operation]) -> list[Outcome]:
        """Make the adds as one change or, if one of them is refused, each that can be made."""
        if not adds:
            return []
        try:
            return [entries.write(self.profile, self.actor, pool, adds)]
        except Denied:
            return []
        except Refused:
            outcomes = []
            for add in adds:
                with suppress(Refused):
                    outcomes.append(entries.write(self.profile, self.actor, pool, [add]))
            return outcomes
