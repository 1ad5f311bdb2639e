"""Reading a call of a shell or file tool, whichever host's it is: what it runs, changes and touches.

Another agent's hook does this before and after every such call, so this imports next to nothing.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ..base.programs import Runs
from ..base.shell_scripts import Command, commands_in, joined, may_hide_a_failure

MOST_PATHS = 1_000  # Of one call.
_MOST_PATH_CHARS = 1_024
_MOST_GLOBS = 20
_MOST_FOLDERS_WITH_WILDCARDS = 1  # In one glob. With more, to expand it might mean to walk a whole disk.
_PLAIN_PATH = re.compile(r"(?:~|\.\.?|\$HOME|[A-Za-z]:)?/")
_FILE_IN_PATCH = re.compile(r"^\*\*\* *(Update File|Add File|Delete File|Move File|Move to):(.+)", re.MULTILINE)
_ADDED_LINE = re.compile(r"\n\+(.*)")
_REMOVED_LINE = re.compile(r"\n-(.*)")

# The hosts' names for the same things.
_PATH_KEYS = ("path", "file_path", "filePath", "notebook_path", "dir_path")
_FOLDER_KEYS = ("workdir", "dir_path")
_PATCH_KEYS = ("patch", "patchText", "command")  # Codex gives a patch as a command.
_OLD_KEYS = ("old_string", "oldString")
_NEW_KEYS = ("new_string", "newString", "new_source")
_WRITING_TOOLS = ("write", "write_file")
_EDITING_TOOLS = ("edit", "multiedit", "notebookedit", "replace", "patch", "apply_patch")


def text_under(data: object, *keys: str) -> str:
    """The first text under one of these keys of a call's arguments or result. Empty if there is none."""
    if isinstance(data, dict):
        for key in keys:
            value = data.get(key)
            if value and isinstance(value, str):
                return value
    return ""


def _items_under(data: object, key: str) -> list[object]:
    value = data.get(key) if isinstance(data, dict) else None
    return value[:MOST_PATHS] if isinstance(value, list) else []


class FileChange(NamedTuple):
    """What a call puts into one file, and what it takes out."""

    path: Path
    added: str = ""
    removed: str | None = ""  # None if `added` replaces all that the file has.


class ToolCall(NamedTuple):
    folder: Path  # Where its command or its relative paths start.
    script: str = ""
    commands: Sequence[Command] = ()
    runs: Runs = Runs(())
    changes: Sequence[FileChange] = ()
    named: Sequence[Path] = ()  # The files and folders that a file tool is given, the changed ones too.

    def error_in(self, output: str, *, has_failed: bool) -> str:
        """The output, if it counts as an error: that of a command which has failed, or may hide a failure."""
        if self.script and (has_failed or may_hide_a_failure(self.commands)):
            return output
        return ""


def _is_usable(path: str) -> bool:
    return 0 < len(path) <= _MOST_PATH_CHARS and "\0" not in path


def _changes_in_patch(patch: str) -> Iterator[tuple[str, str, str]]:
    """Each file of a patch in the format that the hosts share, with its added and its removed lines."""
    pieces = _FILE_IN_PATCH.split(patch, MOST_PATHS)
    for action, names, lines in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        added = "\n".join(_ADDED_LINE.findall(lines))
        removed = "\n".join(_REMOVED_LINE.findall(lines))
        for name in names.split(" -> ") if action == "Move File" else [names]:
            yield name.strip(), added, removed


def _changes(tool: str, arguments: object) -> Iterator[tuple[str, str, str | None]]:
    """The path, the added text and the removed text of each change."""
    path = text_under(arguments, *_PATH_KEYS)
    if tool in _WRITING_TOOLS:
        yield path, text_under(arguments, "content"), None
    elif tool in _EDITING_TOOLS:
        edits = [arguments, *_items_under(arguments, "edits")]
        added = "\n".join(text_under(edit, *_NEW_KEYS) for edit in edits)
        removed = "\n".join(text_under(edit, *_OLD_KEYS) for edit in edits)
        yield path, added, removed
        yield from _changes_in_patch(text_under(arguments, *_PATCH_KEYS))


def read_call(tool: str, arguments: object, cwd: Path) -> ToolCall:
    """What a host's call of a tool does. `cwd` is where the tool works unless the call says otherwise."""
    tool = tool.lower()
    script = text_under(arguments, "command")
    if script and tool not in _EDITING_TOOLS:
        folder = text_under(arguments, *_FOLDER_KEYS)
        if _is_usable(folder):
            cwd /= os.path.expanduser(folder)
        commands = commands_in(script, is_powershell=tool == "powershell")
        return ToolCall(cwd, script, commands, Runs(commands))

    changes = []
    for path, added, removed in _changes(tool, arguments):
        if _is_usable(path):
            changes.append(FileChange(cwd / os.path.expanduser(path), added, removed))
    named = [change.path for change in changes]
    for typed in (text_under(arguments, *_PATH_KEYS), *_items_under(arguments, "include")):
        if isinstance(typed, str) and _is_usable(typed):
            named.append(cwd / os.path.expanduser(typed))
    return ToolCall(cwd, changes=changes, named=list(dict.fromkeys(named)))


def places_of(call: ToolCall) -> list[Path]:
    """Where the call works: its files, or its command's folders and the words of it that are plainly paths."""
    if not call.script:
        return list(call.named)
    typed = [""]
    for command in call.commands:
        if command.new_folder:
            typed.append(joined(command.folder, command.new_folder))
        for previous, word in pairwise(["", *command.words, *command.redirected]):
            if previous == "-C" or _PLAIN_PATH.match(word):
                typed.append(joined(command.folder, word))
    return [call.folder / path for path in islice(dict.fromkeys(typed), MOST_PATHS)]


def _expanded(call: ToolCall) -> Iterator[str]:
    """The files that a command's wildcards stand for, as in `sed -i s/a/b/ src/*.py`."""
    globs = [joined(command.folder, word) for command in call.commands for word in command.globs]
    if not globs:
        return
    from glob import iglob

    for pattern in globs[:_MOST_GLOBS]:
        folders = os.path.dirname(pattern).split("/")
        if sum("*" in name or "?" in name for name in folders) <= _MOST_FOLDERS_WITH_WILDCARDS:
            yield from islice(iglob(pattern.replace("[", "[[]"), root_dir=call.folder), MOST_PATHS)


def files_of(call: ToolCall) -> list[Path]:
    """The existing files that other words of a command stand for, as in `cat src/tax.py`.

    The command has run by now, so the host's folder may or may not be where its `cd` has led.
    """
    typed = []
    for command in call.commands:
        for word in (*command.words, *command.redirected):
            if _is_usable(word):
                typed += [os.path.join(command.folder, word), word]
    paths = (call.folder / path for path in dict.fromkeys([*typed, *_expanded(call)]))
    return list(islice(filter(os.path.isfile, paths), MOST_PATHS))
