"""`validate`."""

import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..bridge.config import config_path, parse_toml
from ..pools.catalog import locate, project_names
from ..pools.config import read_config
from ..pools.documents import parse_json, to_model
from ..pools.errors import PoolsError, missing_library
from ..pools.files import read_text
from ..pools.names import BUILT_IN
from ..pools.paths import real_path, short_path
from ..pools.profile import Profile
from ..pools.settings import parse_settings
from ..pools.store import record_path
from ..pools.text import excerpt
from ..projects.bindings import folders_of
from ..projects.detect import working_folder
from ..projects.marker import MARKER
from .context import home_of
from .output import say, say_json
from .schemas import MODELS, schema


def _files_in_use(home: Path) -> Iterator[Path]:
    try:
        config = read_config(home / "config.yaml")
    except PoolsError:
        config = {}  # It is reported below, with the others.
    profile = Profile(home, config, lambda _: None)
    yield from (profile.config_path, config_path(profile), *(record_path(profile, name) for name in BUILT_IN))
    for name in project_names(profile):
        yield locate(profile, name).path
        yield from (folder / MARKER for folder in folders_of(profile, name))
    if start := working_folder():
        yield from (folder / MARKER for folder in (start, *start.parents))


def _read(path: Path) -> tuple[str, Any]:
    """The kind of file, and its content."""
    text = read_text(path)
    if text is None:
        raise PoolsError(f"There is no file {short_path(path)}. Check the path.")
    if path.suffix.lower() in (".yaml", ".yml"):
        return "settings", read_config(path)
    if path.suffix.lower() == ".toml":
        return "bridges", parse_toml(text, path)
    data = parse_json(text, path)
    if MARKER[1:] in path.name.lower() or (isinstance(data, dict) and "memory_file" in data):
        return "marker", data
    return "shared-pool" if path.parent.parts[-3:] == (".claude", "memory", "pools") else "pool", data


def _check(path: Path) -> dict[str, Any]:
    """Errors keep a file from loading. Notes are where it loads, but is not as its schema has it."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    try:
        kind, data = _read(path)
        errors = parse_settings(data)[1] if kind == "settings" else []
        if kind != "settings":
            to_model(data, MODELS[kind], path)
    except PoolsError as error:
        return {"path": str(path), "valid": False, "errors": [str(error)], "notes": []}
    stray = None if errors or not data else best_match(Draft202012Validator(schema(kind)).iter_errors(data))
    notes = [f"It loads, but the {kind} schema says of {stray.json_path}: {excerpt(stray.message)}"] if stray else []
    return {"path": str(path), "valid": not errors, "errors": errors, "notes": notes}


def run(args: Namespace) -> int:
    try:
        import jsonschema  # noqa: F401
    except ImportError:
        raise missing_library("jsonschema") from None
    in_use = () if args.files else filter(os.path.lexists, _files_in_use(home_of(args)))
    results = [_check(path) for path in dict.fromkeys([*map(real_path, args.files), *in_use])]
    if args.json:
        say_json({"files": results})
    else:
        for result in results:
            say(f"{'ok     ' if result['valid'] else 'INVALID'} {short_path(result['path'])}")
            say(*(f"        {line}" for line in (*result["errors"], *result["notes"])))
        if not results:
            say("There are no files to check yet.")
    return int(not all(result["valid"] for result in results))
