"""Whether a tool call does what a stop's pattern describes, as far as that needs no pool and no project.

Another agent's hook asks this before every command and edit, so it imports next to nothing.
"""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..base.errors import PoolsError
from ..base.files import read_text
from ..pools.path_parts import fixed_parts
from ..pools.stop_patterns import StopPattern
from .tool_calls import FileChange, ToolCall


def _text_before(change: FileChange) -> str:
    """What the change takes out of its file."""
    if change.removed is not None:
        return change.removed
    with suppress(PoolsError):
        return read_text(change.path) or ""
    return ""


class Attempt:
    """A call that has not run yet."""

    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self._texts_before: dict[int, str] = {}

    @cached_property
    def _all_added(self) -> str:
        return "\n".join(change.added for change in self.call.changes)

    def _adds(self, number: int, text: str) -> bool:
        """Whether this change leaves its file with more of the text. To keep or to move it is not to add it."""
        change = self.call.changes[number]
        if text not in change.added:
            return False
        if number not in self._texts_before:
            self._texts_before[number] = _text_before(change)
        return change.added.count(text) > self._texts_before[number].count(text)

    def places(self, pattern: StopPattern) -> list[Path]:
        """Where the call does it: the folders in which it runs the command, or the files that it adds the text to.

        For `edit:`, these are all the files that it changes, since only a project's root gives that pattern a meaning.
        """
        changes = self.call.changes
        if pattern.kind == "edit":
            return [change.path for change in changes]
        if pattern.kind == "write":
            if pattern.value not in self._all_added:
                return []
            return [change.path for number, change in enumerate(changes) if self._adds(number, pattern.value)]
        folders = dict.fromkeys(run.folder for run in self.call.runs.matching(pattern.value))
        return [self.call.folder / folder for folder in folders]

    @cached_property
    def _all_paths(self) -> str:
        """Each changed file as it is typed and as it really is, between slashes."""
        paths = [change.path for change in self.call.changes]
        paths += [Path(os.path.realpath(path)) for path in paths]
        return "".join(f"/{path.as_posix()}/" for path in paths)

    def may_match(self, pattern: StopPattern) -> bool:
        """A quick test, which is never wrong when it says no."""
        if pattern.kind == "run":
            return bool(self.call.script and self.call.runs.matching(pattern.value))
        if not self.call.changes:
            return False
        if pattern.kind == "edit":
            return all(part in self._all_paths for part in fixed_parts(pattern.value))
        return bool(self.places(pattern))
