"""Changing one repository's table in bridges.toml, and leaving the rest of the file as its owner wrote it."""

import re
from collections.abc import MutableMapping

from ..base.files import read_text, write_bytes
from ..base.installation import missing_library
from ..base.locks import file_lock
from ..base.models import plain_key
from ..base.text import newline_of, unix_lines
from ..pools.profile import Profile
from .settings import Bridge, Bridges, bridges_path, read_bridges

_HEADER = "# Yours to edit.\n"
_OLD_HEADER = "# Yours to edit. `bridge init` and `bridge allow` keep its values, but not its comments.\n"
_REMOVED = "hermes-pools-removes-this-table"


def _written_anew(settings: Bridges) -> str:
    try:
        import tomli_w
    except ImportError:
        raise missing_library("tomli-w") from None
    return tomli_w.dumps(settings.model_dump())


def _edited(text: str, index: int | None, old: Bridge | None, new: Bridge | None) -> str:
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
    if index is None or old is None:
        tables.append(new.model_dump() if new else {})
    elif new:
        spelling = {plain_key(each): each for each in tables[index]}
        for name, value in new:
            if value != getattr(old, name):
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


def replace_bridge(profile: Profile, old: Bridge | None, new: Bridge | None) -> None:
    """Add a table, change one, or remove one."""
    if old == new:
        return
    path = bridges_path(profile)
    with file_lock(profile.machine / "bridges.lock"):
        settings, saved = read_bridges(profile), read_text(path) or _HEADER
        text = unix_lines(saved).replace(_OLD_HEADER, _HEADER).removesuffix("\n") + "\n"
        roots = [bridge.root for bridge in settings.bridge]
        index = next((roots.index(each.root) for each in (old, new) if each and each.root in roots), None)
        if index is None and new is None:
            return
        if "#" in text.removeprefix(_HEADER):
            text = _edited(text, index, None if index is None else settings.bridge[index], new)
        else:
            at = len(roots) if index is None else index
            bridges = [*settings.bridge[:at], *([new] if new else []), *settings.bridge[at + 1 :]]
            text = _HEADER + _written_anew(settings.but(bridge=bridges))
        write_bytes(path, text.replace("\n", newline_of(saved)).encode())
