"""The profile that Hermes is in or has named, and its threat scan, also for a program that runs outside Hermes."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import util
from pathlib import Path

from ..base.installation import find_home, source_file
from ..base.state_files import root_and_name
from ..pools.profile import Profile
from . import runtime
from .api import PRIVATE, lookup

_WINDOW, _OVERLAP = 32_000, 2_000  # Hermes looks at the start of a long text only.
_NAME = "scan_for_threats"
_Scanner = Callable[..., list[str]]


def _from_its_file() -> _Scanner | None:
    """The scan is one file that needs no other, so it can be run without starting Hermes."""
    path = source_file(PRIVATE[_NAME][0])
    spec = path and util.spec_from_file_location("hermes_threat_patterns", path)
    if not (spec and spec.loader):
        return None
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, _NAME, None)


@cache
def _scanner() -> _Scanner | None:
    try:
        return lookup(_NAME) if "hermes_constants" in sys.modules else _from_its_file()
    except Exception:  # Another Hermes, written for another Python, can fail in any way.
        return None


def scan(text: str) -> list[str] | None:
    scanner = _scanner()
    if scanner is None:
        return None
    windows = (text[start : start + _WINDOW + _OVERLAP] for start in range(0, len(text), _WINDOW))
    return sorted({name for window in windows for name in scanner(window, scope="strict")})


def current_profile(known: Profile | None = None) -> Profile:
    """`known` is reused while Hermes hands out the same parsed config."""
    config = runtime.config()
    return known if known and known.config is config else Profile(runtime.home(), config, scan)


def home_named(name: str) -> Path:
    """The home of the profile that Hermes has named. Without a name, the current one."""
    current = runtime.home()
    root, own_name = root_and_name(current)
    # "current" and "custom" mean no particular profile, unless a profile really has that name.
    is_unnamed = not name or (name in ("current", "custom") and not (root / "profiles" / name).is_dir())
    return current if is_unnamed or name == own_name else find_home(name)


def profile_named(name: str) -> Profile:
    """Hermes 0.19 runs the commands of a chat that is routed to another profile in the profile that has the bot."""
    if (named := home_named(name)) == runtime.home():
        return current_profile()
    from ..base.yaml_files import read_config  # Its library is slow to import.

    return Profile(named, read_config(named / "config.yaml"), scan)
