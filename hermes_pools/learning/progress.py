"""The record of how far the past conversations have been read. It has positions, and no text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import Field

from ..base.documents import load, save
from ..base.files import MAX_ARCHIVE_BYTES
from ..base.locks import file_lock
from ..base.models import Model, Versioned
from ..pools.profile import Profile

_MOST_PAGES = 40


class OfferedPage(Model):
    """A page that a model was given."""

    project: str
    marks: list[str] = Field(description="One for each of its messages.")
    finishes: dict[str, str] = Field(description="The conversations whose end it has, as in `Progress.finished`.")
    saving: list[str] = Field(default=[], description="The digests of its facts, while they are being saved.")
    read_by: str = Field(default="", description="A digest of the call that has marked it as read.")


class Progress(Versioned):
    """One record for all projects, since a message that was read is offered to nobody again."""

    max_bytes = MAX_ARCHIVE_BYTES

    marks: str = Field(default="", description="One for each message that was read, with spaces between them.")
    finished: dict[str, str] = Field(
        default={}, description="The state in which a conversation had nothing more to offer, by its key."
    )
    folders: dict[str, str] = Field(default={}, description="Where a conversation began, to spare opening its file.")
    pages: dict[str, OfferedPage] = Field(default={}, description="The latest ones, by their tokens.")
    readers: list[str] = Field(default=[], description="The other agents' conversations that may have read a page.")

    @property
    def read(self) -> set[str]:
        return set(self.marks.split())

    def with_page(self, token: str, page: OfferedPage) -> "Progress":
        others = [(key, each) for key, each in self.pages.items() if key != token]
        return self.with_changes(pages=dict([*others[-_MOST_PAGES:], (token, page)]))

    def with_page_read(self, token: str, read_by: str) -> "Progress":
        page = self.pages[token]
        marked = self.with_changes(marks=" ".join([self.marks, *page.marks]), finished=self.finished | page.finishes)
        return marked.with_page(token, page.with_changes(saving=[], read_by=read_by))

    def without(self, project: str, conversations: Iterable[str], marks: Iterable[str]) -> "Progress":
        """The record as if these conversations of a project, with these messages, had never been read."""
        forgotten = set(conversations)
        return self.with_changes(
            marks=" ".join(sorted(self.read.difference(marks))),
            finished={key: state for key, state in self.finished.items() if key not in forgotten},
            pages={token: page for token, page in self.pages.items() if page.project != project},
        )


def read_progress(profile: Profile) -> Progress:
    return load(profile.files.learning, Progress) or Progress()


def save_progress(profile: Profile, progress: Progress) -> None:
    """The caller holds the lock."""
    save(profile.files.learning, progress)


@contextmanager
def locked_progress(profile: Profile) -> Iterator[Progress]:
    """The record, while nobody else may change it."""
    with file_lock(profile.files.learning_lock):
        yield read_progress(profile)
