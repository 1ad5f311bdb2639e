"""Checking the files that people edit, against our models and their schemas."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..base.documents import parse_json, to_model
from ..base.errors import PoolsError
from ..base.files import MAX_ARCHIVE_BYTES, MAX_BYTES, read_text
from ..base.installation import missing_library
from ..base.models import Model
from ..base.paths import short_path
from ..base.state_files import MARKER
from ..base.strings import excerpt
from ..base.toml_files import read_toml
from ..base.yaml_files import read_config
from ..bridge import layout
from ..bridge.files.pool_files import SharedPool
from ..bridge.settings import Bridges
from ..pools.catalog import archive_path, locate, project_names
from ..pools.entries import PoolFile
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.settings import Settings, parse_settings
from ..pools.store import record_path
from ..projects.bindings import folders_of
from ..projects.marker import Marker
from ..projects.resolve import working_folder

Schema = dict[str, Any]
_STRING = {"type": "string"}
_SHORT_FORMS: dict[str, list[Schema]] = {
    "Entry": [_STRING],
    "SharedEntry": [_STRING],
    "ProjectSettings": [_STRING, {"type": "array", "items": _STRING}, {"type": "null"}],
}
MODELS: dict[str, type[Model]] = {
    "marker": Marker,
    "pool": PoolFile,
    "settings": Settings,
    "bridges": Bridges,
    "shared-pool": SharedPool,
}


def schema(kind: str) -> Schema:
    body = MODELS[kind].model_json_schema()
    definitions = {
        name: {"anyOf": [each, *_SHORT_FORMS[name]]} if name in _SHORT_FORMS else each
        for name, each in body.pop("$defs", {}).items()
    }
    if kind == "pool":
        body = {"anyOf": [body, body["properties"]["entries"]]}
    elif kind == "settings":
        body = {"title": "Hermes' config.yaml", "type": "object", "properties": {"memory": body}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **body,
        **({"$defs": definitions} if definitions else {}),
    }


def _possible_files(home: Path) -> Iterator[Path]:
    try:
        config = read_config(home / "config.yaml")
    except PoolsError:
        config = {}  # `validate` reports the file.
    profile = Profile(home, config, lambda _: None)
    yield from (profile.files.config, profile.files.bridge_settings, *(record_path(profile, name) for name in BUILT_IN))
    for name in project_names(profile):
        yield from (locate(profile, name).path, archive_path(profile, name))
        yield from (folder / MARKER for folder in folders_of(profile, name))
    if start := working_folder():
        yield from (folder / MARKER for folder in (start, *start.parents))


def _read(path: Path) -> tuple[str, object]:
    """The kind of file, and its content."""
    is_archive = path.parent.name == "archive"
    text = read_text(path, MAX_ARCHIVE_BYTES if is_archive else MAX_BYTES)
    if text is None:
        raise PoolsError(f"There is no file {short_path(path)}. Check the path.")
    if path.suffix.lower() in (".yaml", ".yml"):
        return "settings", read_config(path)
    if path.suffix.lower() == ".toml":
        return "bridges", read_toml(path)
    data = parse_json(text, path)
    if MARKER[1:] in path.name.lower() or (isinstance(data, dict) and "memory_file" in data):
        return "marker", data
    return "shared-pool" if layout.is_pool("/".join(path.parts[-4:])) else "pool", data


class Validation(NamedTuple):
    path: Path
    errors: list[str]  # These keep the file from loading.
    notes: list[str]  # It loads, but is not as its schema has it.


def _check(path: Path) -> Validation:
    try:
        from jsonschema import Draft202012Validator
        from jsonschema.exceptions import best_match
    except ImportError:
        raise missing_library("jsonschema") from None
    try:
        kind, data = _read(path)
        document = None
        if kind != "settings":
            document = to_model(data, MODELS[kind], path)
        elif isinstance(data, dict) and (errors := parse_settings(data)[1]):
            return Validation(path, errors, [])
    except PoolsError as error:
        return Validation(path, [str(error)], [])
    stray = best_match(Draft202012Validator(schema(kind)).iter_errors(data)) if data else None
    notes = [f"It loads, but the {kind} schema says of {stray.json_path}: {excerpt(stray.message)}"] if stray else []
    if isinstance(document, PoolFile):
        for entry in document.entries:
            notes += entry.stop_faults
    return Validation(path, [], notes)


def validate(paths: Iterable[Path]) -> list[Validation]:
    return [_check(path) for path in dict.fromkeys(paths)]


def files_in_use(home: Path) -> list[Path]:
    return [path for path in _possible_files(home) if os.path.lexists(path)]
