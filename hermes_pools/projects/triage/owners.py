"""Find the one project that has a file, a make target or a package script."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...base.words import is_common
from ..references import references_in
from ..references.contents import Contents
from ..references.reference import Reference
from .vocabulary import own_words

_SOURCE_FILE = re.compile(r"\.(?:py|ipynb|[jt]sx|ts|sh|go|rs|rb|java|kt|swift|dart|c|cpp|cs|php|exs?|sql|tex|vue|tf)\Z")
_ENOUGH_TO_COMPARE = 3


class Owned(NamedTuple):
    project: str
    reference: Reference

    @property
    def evidence(self) -> str:
        return f'the {self.reference.kind} "{self.reference.name}", which no other project has'


class Owners:
    def __init__(self, folders: Mapping[str, Sequence[Path]]) -> None:
        """`folders` has each project's. One that is not there, as on a drive that is unplugged, is left out."""
        contents = {name: [Contents(each) for each in paths if each.is_dir()] for name, paths in folders.items()}
        self._contents = {name: each for name, each in contents.items() if each}

    def can_look_into(self, project: str) -> bool:
        return project in self._contents

    def owned_in(self, text: str) -> Iterator[Owned]:
        """What the text names that just one project has."""
        for reference in filter(self._is_telling, references_in(text)):
            having = [name for name, folders in self._contents.items() if any(each.has(reference) for each in folders)]
            if len(having) == 1:
                yield Owned(having[0], reference)

    def _is_telling(self, reference: Reference) -> bool:
        """Whether the next project is unlikely to have it too, as it would README.md or `make test`."""
        name = reference.name.removeprefix("./")
        if name.startswith(("/", "~", ".")) or name[1:2] == ":":
            return False  # A whole path names its project anyway, and a hidden file is some tool's.
        words = own_words(name)
        if len(words) != 1:
            return bool(words)
        if reference.kind == "path" and "/" not in name.rstrip("/") and not _SOURCE_FILE.search(name):
            return False  # Most likely a tool's own file, such as wrangler.toml.
        # Among one or two projects, being the only one says little.
        return len(self._contents) >= _ENOUGH_TO_COMPARE or not is_common(words[0])
