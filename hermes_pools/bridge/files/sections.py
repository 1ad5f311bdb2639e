"""The headings and entries that a page shows. They depend on the pool files alone, so every machine has the same."""

from typing import NamedTuple

from ...base.text import excerpt
from .. import layout
from . import markdown
from .pool_files import SharedPool, owner_of, title_of

_MACHINE_TITLES = {"global": "Environment Facts", "user": "User Profile"}


class Section(NamedTuple):
    title: str
    file: str  # The pool file that has its entries. Empty for the machines' global or user entries.
    texts: list[str]


def sections_of(pools: dict[str, SharedPool], *, with_folders: bool = False) -> list[Section]:
    """All that is loaded at the start of a session."""
    shared: dict[str, list[str]] = {kind: [] for kind in _MACHINE_TITLES}
    projects = []
    for path, pool in sorted(pools.items()):
        texts = [entry.text for entry in pool.entries]
        if owner := owner_of(path):
            shared[owner[0]] += texts
        elif not layout.is_archive_file(path):
            title = f"Project: {markdown.inline(title_of(path, pool))}"
            if with_folders and pool.folder not in (None, "."):
                title += f" (for work in {markdown.code_span(excerpt(f'{pool.folder}/', 200))})"
            projects.append(Section(title, path, texts))
    machines = [Section(_MACHINE_TITLES[kind], "", list(dict.fromkeys(texts))) for kind, texts in shared.items()]
    return [section for section in machines + projects if section.texts]
