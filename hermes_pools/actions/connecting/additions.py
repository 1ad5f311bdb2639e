"""The kinds of thing that `connect` adds to a settings file. Each can be added again, found, and taken out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import PoolsError
from ...base.paths import short_path
from .document import Document, Keys, dotted
from .editing import Editor
from .json_document import JsonDocument
from .program import SERVER, is_our_command


class Server(NamedTuple):
    section: str
    settings: dict[str, Any]

    @property
    def keys(self) -> Keys:
        return (self.section, SERVER)

    def is_in(self, document: Document) -> bool:
        found = document.get(self.keys)
        if not isinstance(found, dict):
            return False
        parts = [found.get("command"), found.get("args", [])]
        words = [word for part in parts for word in (part if isinstance(part, list) else [part])]
        return is_our_command(" ".join(map(str, words)))

    def add(self, editor: Editor) -> None:
        if self.is_in(editor.document):
            _update(editor, self.keys, self.settings)
        elif editor.document.get(self.keys) is None:
            editor.put(self.keys, self.settings)
        else:
            raise PoolsError(
                f'{short_path(editor.document.path)} has a server named "{SERVER}" that `connect` did not add. '
                "Rename or remove it, then try again; the file is left untouched."
            )

    def remove(self, editor: Editor) -> None:
        if self.is_in(editor.document):
            editor.remove(self.keys)


def _update(editor: Editor, keys: Keys, settings: dict[str, Any]) -> None:
    """Key by key, so that those which the user has added stay."""
    for key, value in settings.items():
        if isinstance(value, dict) and editor.document.get((*keys, key)) is not None:
            _update(editor, (*keys, key), value)
        elif key == "env_vars":  # Codex's list of the variables to pass on, which the user may have added to.
            names = editor.document.items((*keys, key))
            editor.put((*keys, key), [*names, *(name for name in value if name not in names)])
        else:
            editor.put((*keys, key), value)


class Hook(NamedTuple):
    event: str
    command: str
    tools: str = ""  # A pattern for their names.

    @property
    def keys(self) -> Keys:
        return ("hooks", self.event)

    def _places(self, document: Document) -> list[Keys]:
        return [
            (*self.keys, group_number, "hooks", number)
            for group_number, group in enumerate(document.items(self.keys))
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for number, hook in enumerate(group["hooks"])
            if isinstance(hook, dict) and is_our_command(str(hook.get("command")))
        ]

    def is_in(self, document: Document) -> bool:
        return bool(self._places(document))

    def add(self, editor: Editor) -> None:
        if places := self._places(editor.document):
            self._take_out(editor, places[1:])
            editor.put((*places[0], "command"), self.command)
        else:
            matcher = {"matcher": self.tools} if self.tools else {}
            editor.append(self.keys, {**matcher, "hooks": [{"type": "command", "command": self.command}]})

    def remove(self, editor: Editor) -> None:
        self._take_out(editor, self._places(editor.document))

    def _take_out(self, editor: Editor, places: list[Keys]) -> None:
        for place in reversed(places):
            is_alone_in_its_group = len(editor.document.items(place[:-1])) == 1
            editor.remove(place[:-2] if is_alone_in_its_group else place, "our hook")


class Permission(NamedTuple):
    keys: Keys
    tool: str

    def is_in(self, document: Document) -> bool:
        return self.tool in document.items(self.keys)

    def add(self, editor: Editor) -> None:
        if not self.is_in(editor.document):
            editor.append(self.keys, self.tool)
        elif not editor.was_connected:
            editor.originals[self.tool] = self.tool

    def remove(self, editor: Editor) -> None:
        if self.is_in(editor.document) and self.tool not in editor.originals:
            editor.remove((*self.keys, editor.document.items(self.keys).index(self.tool)), self.tool)


class Wait(NamedTuple):
    """A time that must be at least this long."""

    keys: Keys
    milliseconds: int

    def is_in(self, document: Document) -> bool:
        found = document.get(self.keys)
        if found is not None and type(found) is not int:
            raise document.unexpected(self.keys, "a whole number")
        return found is not None and found >= self.milliseconds

    def add(self, editor: Editor) -> None:
        is_enough, found = self.is_in(editor.document), editor.document.get(self.keys)
        if found is None:
            editor.originals.pop(dotted(self.keys), None)
        elif found != self.milliseconds or not editor.was_connected:
            editor.remember(self.keys)
        if not is_enough:
            editor.put(self.keys, self.milliseconds)

    def remove(self, editor: Editor) -> None:
        if editor.document.get(self.keys) == self.milliseconds:
            editor.put_back(self.keys)


Addition = Server | Hook | Permission | Wait


class SettingsFile(NamedTuple):
    role: str  # Tells an agent's files apart in our record, wherever they are.
    path: Path
    additions: list[Addition]
    read: Callable[[Path, bytes], Document] = JsonDocument

    def is_connected(self, document: Document) -> bool:
        """Only a server or a hook shows that: the user may have set the rest."""
        return any(each.is_in(document) for each in self.additions if isinstance(each, Server | Hook))
