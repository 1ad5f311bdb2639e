"""Finding Hermes: its modules, its program, its profiles and its source."""

import os
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from ..pools.errors import PoolsError
from ..pools.files import read_text
from ..pools.paths import expand
from ..pools.text import excerpt


def lookup(module: str, name: str) -> Any:
    """A name in Hermes. Most are no public API, so every caller copes with None."""
    try:
        return getattr(sys.modules.get(module) or import_module(module), name, None)
    except ImportError:
        return None


def hermes_program() -> str | None:
    from shutil import which

    if "hermes_cli.main" in sys.modules and Path(sys.argv[0]).stem == "hermes":
        return os.path.abspath(sys.argv[0])
    found = which("hermes") or which("hermes", path=os.path.dirname(sys.executable))
    return found and os.path.abspath(found)


def required_program() -> str:
    if program := hermes_program():
        return program
    raise PoolsError("There is no `hermes` program on the PATH. Install Hermes Agent, or add its folder to PATH.")


def _root() -> Path:
    if chosen := os.environ.get("HERMES_HOME", "").strip():
        home = Path(os.path.abspath(expand(chosen)))
        return home.parent.parent if home.parent.name == "profiles" else home
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / "hermes"
    return Path.home() / ".hermes"


def find_home(profile: str | None) -> Path:
    """The home that `hermes` would use with the same flags and environment."""
    root = _root()
    chosen = Path(os.path.abspath(expand(os.environ.get("HERMES_HOME", "").strip() or str(root))))
    if profile is None and chosen != root:
        return chosen
    name = (profile or read_text(root / "active_profile") or "").strip().lower() or "default"
    if name == "default":
        return root
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name) or not (root / "profiles" / name).is_dir():
        raise PoolsError(f'There is no Hermes profile "{excerpt(name)}". See them with: hermes profile list')
    return root / "profiles" / name


def profile_name(home: Path) -> str:
    """Passing this to -p, with HERMES_HOME set, picks that home whatever the sticky profile is."""
    return home.name if home.parent.name == "profiles" else "default"


def source_folders() -> Iterator[Path]:
    """Where a Hermes that has its own environment may keep its modules."""
    if program := hermes_program():
        environment = Path(os.path.realpath(program)).parent.parent
        yield from environment.glob("lib/python3*/site-packages")
        yield environment / "Lib" / "site-packages"
        if (environment / "pyvenv.cfg").exists():
            yield environment.parent
    yield _root() / "hermes-agent"
