"""Our one item under `instructions` in opencode's settings, which are JSON with comments."""

from pathlib import Path

from ...text.json_document import JsonWithComments
from .. import layout

_KEY = ("instructions",)
# opencode writes the schema's address into a file that lacks it.
_NEW_FILE = f'{{\n  "$schema": "https://opencode.ai/config.json",\n  "instructions": ["{layout.AGENTS_PAGE}"]\n}}\n'


def _read(text: str, where: str) -> JsonWithComments:
    return JsonWithComments(Path(where), text.encode())


def has_item(text: str, where: str) -> bool:
    return layout.AGENTS_PAGE in text and layout.AGENTS_PAGE in _read(text, where).items(_KEY)


def with_item(text: str, where: str) -> str:
    if not text.strip():
        return _NEW_FILE
    settings = _read(text, where)
    items = settings.items(_KEY)
    if layout.AGENTS_PAGE not in items:
        settings.put((*_KEY, len(items)), layout.AGENTS_PAGE)
    return settings.content().decode()


def without_item(text: str, where: str) -> str:
    """The text without our item, and without the key if it holds nothing else."""
    if text.replace("\r\n", "\n") == _NEW_FILE:
        return ""
    if not has_item(text, where):
        return text
    settings = _read(text, where)
    settings.delete((*_KEY, settings.items(_KEY).index(layout.AGENTS_PAGE)))
    if settings.is_bare(_KEY):
        settings.delete(_KEY)
    if settings.is_bare(()):
        settings.load(settings.text[: settings.text.index("{") + 1] + settings.text[settings.text.rindex("}") :])
    return settings.content().decode()
