"""Changing bridges.toml, and keeping the user's comments in it."""

import re
from collections.abc import MutableMapping

from ..base.files import read_text, write_bytes
from ..base.installation import missing_library
from ..base.locks import file_lock
from ..base.models import plain_key
from ..base.strings import newline_of, unix_lines
from ..pools.profile import Profile
from .settings import Bridge, Bridges, read_bridges

_HEADER = "# Yours to edit.\n"
_REMOVED = "hermes-pools-removes-this-table"


def _written_anew(settings: Bridges, index: int | None, new: Bridge | None) -> str:
    """The text for a file without comments. This library loads much faster than the one that keeps them."""
    try:
        import tomli_w
    except ImportError:
        raise missing_library("tomli-w") from None
    bridges = list(settings.bridge)
    if index is None:
        index = len(bridges)
    else:
        del bridges[index]
    if new:
        bridges.insert(index, new)
    return _HEADER + tomli_w.dumps(settings.with_changes(bridge=bridges).model_dump())


def _edited(text: str, settings: Bridges, index: int | None, new: Bridge | None) -> str:
    """The text with the table at `index` changed or removed, or with a new one at its end."""
    try:
        import tomlkit
        from tomlkit.items import AoT
    except ImportError:
        raise missing_library("tomlkit") from None
    document = tomlkit.parse(text)
    key = next((key for key in document if plain_key(key) == "bridge"), "bridge")
    if not document.get(key):
        document.pop(key, None)
        document[key] = tomlkit.aot()
    tables = document[key]
    assert isinstance(tables, list)
    if index is None:
        assert new
        tables.append(new.model_dump())
    elif new:
        spelling = {plain_key(each): each for each in tables[index]}
        for name, value in new:
            if value != getattr(settings.bridge[index], name):
                _set(tables[index], spelling.get(name, name), value)
    elif isinstance(tables, AoT):
        # The comments above the next table count as this one's, so only its keys and its header may go.
        for each in list(tables[index]):
            del tables[index][each]
        tables[index][_REMOVED] = True
        before, _, after = document.as_string().partition(f"{_REMOVED} = true\n")
        header = list(re.finditer(r"(?m)^[ \t]*\[\[.*\n", before))[-1]
        return before[: header.start()] + before[header.end() :] + after
    else:
        del tables[index]
    return document.as_string()


def _set(table: MutableMapping[str, object], key: str, value: object) -> None:
    """Extend a list in place where that gives the value, so that the comments inside it stay."""
    old = table.get(key)
    if isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
        old.extend(value[len(old) :])
    else:
        table[key] = value


def _index_of(settings: Bridges, old: Bridge | None, new: Bridge | None) -> int | None:
    roots = [bridge.root for bridge in settings.bridge]
    for bridge in (old, new):
        if bridge and bridge.root in roots:
            return roots.index(bridge.root)
    return None


def replace_bridge(profile: Profile, old: Bridge | None, new: Bridge | None) -> None:
    """Add a table, change one, or remove one."""
    if old == new:
        return
    path = profile.files.bridge_settings
    with file_lock(profile.files.bridge_settings_lock):
        settings = read_bridges(profile)
        saved = read_text(path) or _HEADER
        text = unix_lines(saved).removesuffix("\n") + "\n"
        index = _index_of(settings, old, new)
        if index is None and new is None:
            return
        if "#" in text.removeprefix(_HEADER):
            text = _edited(text, settings, index, new)
        else:
            text = _written_anew(settings, index, new)
        write_bytes(path, text.replace("\n", newline_of(saved)).encode())
