"""One thing that a text names."""

from typing import Literal, NamedTuple

Kind = Literal["path", "make target", "package script"]


class Reference(NamedTuple):
    kind: Kind
    name: str  # A path has forward slashes, and none at its end.
    start: int  # `text[start:end]` is the name as it was written.
    end: int
    folder: str = ""  # Where a command runs, if it says so, as in `make -C docs html`.
