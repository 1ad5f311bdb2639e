"""Reading Hermes' config.yaml where Hermes is not there to do it, and editing it with the comments kept."""

import io
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import RoundTripRepresenter

from .files import read_text, too_deep, unreadable, write_bytes
from .strings import excerpt, newline_of, unix_lines


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    loader = YAML(typ="safe", pure=True)  # The C version would crash on a deep enough file.
    try:
        config = loader.load(text)
    except RecursionError:
        raise too_deep(path) from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:  # Bad tagged values too.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        # The message for a duplicate key goes on to quote its values, which may be secrets.
        problem = str(getattr(error, "problem", None) or error).partition(" with value")[0]
        raise unreadable(path, f"broken YAML{place} ({excerpt(problem)})") from None
    if not isinstance(config, dict | None):
        raise unreadable(path, "it should hold keys and values")
    return config or {}


def read_config(path: Path) -> dict[str, Any]:
    """Like Hermes, this fills in ${VARIABLES}."""
    config = parse_yaml(read_text(path) or "", path)
    if isinstance(section := config.get("memory"), dict):
        for key, value in section.items():
            if isinstance(value, str):
                section[key] = os.path.expandvars(value)
    return config


class _Representer(RoundTripRepresenter):
    """Writes `null` as Hermes does, where ruamel.yaml would leave the value out."""


_Representer.add_representer(type(None), lambda self, _: self.represent_scalar("tag:yaml.org,2002:null", "null"))


def _editor(text: str) -> YAML:
    yaml = YAML()
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    yaml.width = 100_000
    nested = re.search(r"^[^\s#].*:.*\n(?:\s*#.*\n| *\n)*( +)[^\s#-]", text, re.MULTILINE)
    listed = re.search(r"^( *)[^\s#-].*:.*\n(?: *#.*\n| *\n)*\1( *)- ", text, re.MULTILINE)
    offset = len(listed[2]) if listed else 2
    yaml.indent(mapping=len(nested[1]) if nested else 2, sequence=offset + 2, offset=offset)
    return yaml


def edit_config(path: Path, edit: Callable[[dict[str, Any]], None]) -> bool:
    """Apply `edit` to the file's content, and say whether that changed anything."""
    saved = read_text(path) or ""
    text = unix_lines(saved)
    before, after = parse_yaml(text, path), parse_yaml(text, path)
    edit(after)
    try:
        if after == before:
            return False
    except RecursionError:  # Through an alias, a value may hold itself.
        raise too_deep(path) from None
    yaml = _editor(text)
    document = yaml.load(text) if before else {}
    edit(document)
    output = io.StringIO()
    if not before:  # A file of comments alone loads as nothing.
        output.writelines(line + "\n" for line in text.splitlines() if line.lstrip().startswith("#"))
    yaml.dump(document, output)
    edited = output.getvalue().replace("\n", newline_of(saved))
    write_bytes(path, edited.encode(), private=not path.exists())
    return True


def section_of(config: dict[str, Any], key: str) -> dict[str, Any]:
    """A section to edit, added if it is missing."""
    if config.get(key) is None:
        config[key] = {}
    section = config[key]
    if not isinstance(section, dict):
        raise unreadable("config.yaml", f"{key} should hold keys and values")
    return section
