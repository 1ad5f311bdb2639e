"""The kinds of thing that `connect` adds to a settings file. Each can be added again, found, and taken out."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ...base.errors import PoolsError
from ...base.paths import short_path
from ...text.json_document import JsonDocument
from ...text.settings_document import Document, Keys, dotted
from .editing import Editor, read_settings
from .program import SERVER, is_our_command

_HOOK_LINE = re.compile(r"^const HOOK = (.*);", re.MULTILINE)
_EMPTY_GROUP: dict[str, list[object]] = {"hooks": []}


class Server(NamedTuple):
    """Our MCP server, in the section that has an agent's servers."""

    section: str
    settings: dict[str, Any]

    @property
    def keys(self) -> Keys:
        return (self.section, SERVER)

    def command_in(self, document: Document) -> list[str]:
        """The program and its arguments, as the file has them."""
        found = document.get(self.keys)
        if not isinstance(found, dict):
            return []
        words: list[object] = []
        for part in (found.get("command"), found.get("args", [])):
            words += part if isinstance(part, list) else [part]
        return list(map(str, words))

    def variables_in(self, document: Document) -> dict[str, str]:
        found = document.get((*self.keys, "environment" if "environment" in self.settings else "env"))
        return {name: str(value) for name, value in found.items()} if isinstance(found, dict) else {}

    def is_in(self, document: Document) -> bool:
        return is_our_command(" ".join(self.command_in(document)))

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
    """Set a server's settings key by key, so that those which the user has added stay."""
    for key, value in settings.items():
        if isinstance(value, dict) and editor.document.get((*keys, key)) is not None:
            _update(editor, (*keys, key), value)
        elif key == "env_vars":  # Codex's list of the variables to pass on, which the user may have added to.
            names = editor.document.items((*keys, key))
            editor.put((*keys, key), [*names, *(name for name in value if name not in names)])
        else:
            editor.put((*keys, key), value)


class Hook(NamedTuple):
    """Our hook for one event."""

    event: str
    command: str
    tools: str = ""  # A pattern for their names.
    shell: str | None = None  # For an agent whose hooks can name theirs.
    keeps_positions: bool = False  # For an agent that knows the hooks that the user trusts by their position.

    @property
    def keys(self) -> Keys:
        return ("hooks", self.event)

    def places(self, document: Document) -> list[Keys]:
        """Where the file has our hook: ("hooks", EVENT, GROUP, "hooks", NUMBER). So `place[:-2]` is its group."""
        places: list[Keys] = []
        for group_number, group in enumerate(document.items(self.keys)):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            if not isinstance(hooks, list):
                continue
            for number, hook in enumerate(hooks):
                if isinstance(hook, dict) and is_our_command(str(hook.get("command"))):
                    places.append((*self.keys, group_number, "hooks", number))
        return places

    def is_in(self, document: Document) -> bool:
        return bool(self.places(document))

    def add(self, editor: Editor) -> None:
        self._take_out(editor, self.places(editor.document)[1:])
        if places := self.places(editor.document):
            self._update(editor, places[0])
        else:
            self._insert(editor)

    def _update(self, editor: Editor, place: Keys) -> None:
        editor.put((*place, "command"), self.command)
        is_alone_in_its_group = len(editor.document.items(place[:-1])) == 1
        if self.tools and is_alone_in_its_group:  # The tools of a hook of the user's are not ours to change.
            editor.put((*place[:-2], "matcher"), self.tools)
        if self.shell:
            editor.put((*place, "shell"), self.shell)
        elif editor.document.get((*place, "shell")) == "powershell":
            editor.remove((*place, "shell"))

    def _insert(self, editor: Editor) -> None:
        hook = {"type": "command", "command": self.command}
        if self.shell:
            hook["shell"] = self.shell
        groups = editor.document.items(self.keys)
        if self.keeps_positions and _EMPTY_GROUP in groups[:-1]:
            editor.put((*self.keys, groups.index(_EMPTY_GROUP), "hooks"), [hook])
        elif self.tools:
            editor.append(self.keys, {"matcher": self.tools, "hooks": [hook]})
        else:
            editor.append(self.keys, {"hooks": [hook]})

    def remove(self, editor: Editor) -> None:
        self._take_out(editor, self.places(editor.document))

    def _take_out(self, editor: Editor, places: list[Keys]) -> None:
        def would_shift_others(item: Keys) -> bool:
            return self.keeps_positions and item[-1] != len(editor.document.items(item[:-1])) - 1

        for place in reversed(places):
            group, event = place[:-2], dotted(self.keys)
            if len(editor.document.items(place[:-1])) > 1:
                if would_shift_others(place):
                    editor.notes.append(
                        f"Your hook that shared a group with ours in {event} has moved up. Trust it again."
                    )
                editor.remove(place, "our hook")
            elif would_shift_others(group):
                editor.put((*group, "hooks"), [])
                editor.notes.append(f"An empty group stays in {event}, so that your later hooks there stay trusted.")
            else:
                editor.remove(group, "our hook")


class Permission(NamedTuple):
    """One of our tools, in the list of those that the agent may call unasked."""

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


class Plugin(NamedTuple):
    """A whole file of ours, for an agent that has plugins in place of hooks."""

    command: list[str]
    environment: dict[str, str]

    @property
    def content(self) -> bytes:
        template = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
        return _HOOK_LINE.sub(lambda _: f"const HOOK = {json.dumps(self._asdict())};", template).encode()

    @classmethod
    def of(cls, content: bytes | None) -> "Plugin | None":
        """The plugin that a file holds. None unless `connect` has written it."""
        if not content or b"`hermes-pools connect`" not in content:
            return None
        with suppress(ValueError, TypeError):
            if line := _HOOK_LINE.search(content.decode()):
                return cls(**json.loads(line[1]))
        return None


class SettingsFile(NamedTuple):
    """One of an agent's files, and what `connect` puts into it."""

    role: str  # Tells an agent's files apart in our record, wherever they are.
    path: Path
    additions: list[Addition]
    read: Callable[[Path, bytes], Document] = JsonDocument
    misplaced: Sequence[Addition] = ()  # What may be in this file from an earlier time, and belongs in another now.
    plugin: Plugin | None = None  # What the file is, in place of settings.

    def is_connected(self, document: Document) -> bool:
        """Whether the file has our server or one of our hooks. The user may have set the rest."""
        ours = (each for each in (*self.additions, *self.misplaced) if isinstance(each, Server | Hook))
        return any(each.is_in(document) for each in ours)


# What a switch turns off, as the user reads it.
HOOKS, SERVER_TOOLS, WHOLE_SERVER = "our hooks", "our tools", "our server"


class Switch(NamedTuple):
    """A setting of an agent that can turn our hooks or tools off."""

    keys: Keys
    is_off: Callable[[Any], bool]  # Asked about the value, if the file has one.
    turns_off: str
    why: str = ""  # Ends the sentence, for a setting that does so only as a side effect.


def is_true(value: object) -> bool:
    return value is True


def is_false(value: object) -> bool:
    return value is False


def lists(*names: str) -> Callable[[Any], bool]:
    """A test of whether a list has one of the names, or a pattern for one."""

    def has_one(value: object) -> bool:
        patterns = value if isinstance(value, list) else []
        return any(fnmatchcase(name, str(pattern)) for pattern in patterns for name in names)

    return has_one


def switched_off(
    paths: Iterable[Path], read: Callable[[Path, bytes], Document], switches: Iterable[Switch]
) -> Iterator[str]:
    """A sentence for each switch that is off in one of the files. What cannot be read is passed over."""
    documents = []
    for path in dict.fromkeys(paths):
        with suppress(PoolsError):
            if content := read_settings(path):
                documents.append(read(path, content))
    for switch in switches:
        for document in documents:
            with suppress(PoolsError):
                if (value := document.get(switch.keys)) is not None and switch.is_off(value):
                    setting = f"{dotted(switch.keys)} in {short_path(document.path)}"
                    yield f"{setting} turns {switch.turns_off} off{switch.why}"
