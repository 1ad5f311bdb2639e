"""Which stored conversations are a project's. When in doubt, a conversation belongs to none."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..base.agents import AGENTS
from ..base.errors import Unreadable
from ..base.strings import digest
from ..base.transcripts import hermes
from ..base.transcripts.transcript import Message, Transcript
from ..pools.profile import Profile
from ..projects.resolve import resolve
from ..projects.sessions import Session, sessions
from .progress import Progress

HERMES = "hermes"
TITLES = {HERMES: "Hermes"} | {name: agent.title for name, agent in AGENTS.items()}  # Of the programs that we read.
PROMPT_OF_A_RUN = (
    'Learn from this project\'s past conversations. Call the memory tool with action="learn", and do as its answer '
    "says, page after page, until none is left. Nobody is here to answer a question."
)


def programs_read_by(profile: Profile, reader: str, project: str) -> list[str]:
    """Whose conversations an agent may read: its own, and for Hermes the others' too if the user has allowed that."""
    settings = profile.settings.project(project)
    if reader == HERMES and settings and settings.learn_from_agents:
        return list(TITLES)
    return [reader]


class Conversation(NamedTuple):
    program: str
    transcript: Transcript

    @property
    def key(self) -> str:
        return digest(self.program, self.transcript.id)[:16]

    @property
    def state(self) -> str:
        """A value that changes when the conversation goes on."""
        return f"{self.transcript.size} {self.transcript.changed}"

    def mark_of(self, message: Message) -> str:
        """What stands for a message in the record. Its copy in a forked conversation has the same mark."""
        return digest(self.program, message.id)[:12]


def stored_conversations(profile: Profile, program: str) -> list[Conversation]:
    """All that a program has stored, of any project."""
    agent = next((agent for agent in AGENTS.values() if agent.name == program), None)
    transcripts = agent.transcripts() if agent else hermes.transcripts(profile.files.hermes_sessions)
    return [Conversation(program, transcript) for transcript in transcripts]


class Past:
    """One project's past conversations. Nothing is opened before it is needed, and nothing is written."""

    def __init__(self, profile: Profile, project: str, progress: Progress) -> None:
        self.profile = profile
        self.project = project
        self.progress = progress
        self.folders = dict(progress.folders)  # It gains those that are looked up.
        self.skipped: Counter[str] = Counter()  # The rows that were not understood, by program.
        self._stored: dict[str, list[Conversation]] = {}
        self._projects: dict[str, str | None] = {}

    def _is_projects_folder(self, folder: str) -> bool:
        """Whether a session in this folder would have the project. One that is gone may have had another."""
        if folder not in self._projects:
            is_there = os.path.isabs(folder) and os.path.isdir(folder)
            self._projects[folder] = resolve(self.profile, Path(folder)).project if is_there else None
        return self._projects[folder] == self.project

    def _folder_of(self, conversation: Conversation) -> str:
        if conversation.program == HERMES:  # The user can move one of its sessions.
            return conversation.transcript.folder()
        if conversation.key not in self.folders and (folder := conversation.transcript.folder()):
            self.folders[conversation.key] = folder
        return self.folders.get(conversation.key, "")

    def _record_of(self, conversation: Conversation) -> Session | None:
        if conversation.program != HERMES:
            return None
        try:
            return sessions(self.profile).get(conversation.transcript.id)
        except Unreadable:
            return Session(project=None, reason="", blocked=True)

    def _began_in_project(self, conversation: Conversation) -> bool:
        """Our own record of a Hermes session decides if it covers every turn. Otherwise it must agree with the folder.

        A chat has no folder, and so needs such a record.
        """
        record = self._record_of(conversation)
        if record:
            if record.is_learnable is False or record.blocked or record.is_declined:
                return False
            if record.is_learnable and record.project:
                return record.project == self.project
            if record.chosen or record.project not in (None, self.project):
                return False
        return self._is_projects_folder(self._folder_of(conversation))

    def stored(self, program: str) -> list[Conversation]:
        if program not in self._stored:
            self._stored[program] = stored_conversations(self.profile, program)
        return self._stored[program]

    def unfinished(self, programs: Sequence[str]) -> Iterator[Conversation]:
        """The conversations that may have unread messages, the newest first. This reads only how each begins."""
        stored = [each for program in programs for each in self.stored(program)]
        for conversation in sorted(
            stored, key=lambda each: (each.transcript.changed, each.transcript.id), reverse=True
        ):
            if not conversation.transcript.id:  # It stands for a database that cannot be read.
                self.skipped[conversation.program] += 1
            elif self.progress.finished.get(conversation.key) == conversation.state:
                continue
            elif self._began_in_project(conversation):
                yield conversation

    def messages(self, conversation: Conversation) -> list[Message]:
        """All that the user has said in one of `unfinished`. Nothing, if it has changed its project or only learns."""
        contents = conversation.transcript.read()
        self.skipped[conversation.program] += contents.skipped
        if not all(map(self._is_projects_folder, contents.folders)):
            return []
        if contents.messages and contents.messages[0].text == PROMPT_OF_A_RUN:  # Hermes 0.17 does not store its source.
            return []
        record = self._record_of(conversation)
        if record and record.has_read_past and len(contents.messages) == 1:  # It has only asked to learn.
            return []
        return contents.messages
