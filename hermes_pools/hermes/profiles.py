"""The profile that Hermes is in or has named, and its threat scan, also for a program that runs outside Hermes."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import util
from pathlib import Path

from ..base.installation import find_home, source_file, suggest_commands_for
from ..base.state_files import root_and_name
from ..pools.profile import Profile
from . import runtime
from .api import PRIVATE, lookup

_WINDOW = 32_000  # Hermes looks at the start of a long text only.
_OVERLAP = 2_000
_NAME = "scan_for_threats"
_Scanner = Callable[..., list[str]]


def _from_its_file() -> _Scanner | None:
    """Hermes' scan, loaded without starting Hermes. It is one file that needs no other."""
    path = source_file(PRIVATE[_NAME][0])
    if path is None:
        return None
    spec = util.spec_from_file_location("hermes_threat_patterns", path)
    if not (spec and spec.loader):
        return None
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, _NAME, None)


@cache
def _scanner() -> _Scanner | None:
    try:
        if "hermes_constants" not in sys.modules:
            return _from_its_file()
        scanner: _Scanner | None = lookup(_NAME)
        return scanner
    except Exception:  # Another Hermes, written for another Python, can fail in any way.
        return None


def scan(text: str) -> list[str] | None:
    """The names of the threats that Hermes finds in the text. None if there is no scan."""
    scanner = _scanner()
    if scanner is None:
        return None
    threats = set()
    for start in range(0, len(text), _WINDOW):
        threats.update(scanner(text[start : start + _WINDOW + _OVERLAP], scope="strict"))
    return sorted(threats)


def current_profile(known: Profile | None = None) -> Profile:
    """The profile that Hermes is in. `known` is reused while Hermes hands out the same parsed config."""
    home, config = runtime.home(), runtime.config()
    suggest_commands_for(home)
    if known and known.config is config:
        return known
    return Profile(home, config, scan)


def home_named(name: str) -> Path:
    """The home of the profile that Hermes has named. Without a name, the current one."""
    current = runtime.home()
    root, own_name = root_and_name(current)
    if name in ("", own_name):
        return current
    # "current" and "custom" mean no particular profile, unless a profile really has that name.
    if name in ("current", "custom") and not (root / "profiles" / name).is_dir():
        return current
    return find_home(name)


def profile_named(name: str) -> Profile:
    """The profile that Hermes has named, which need not be the one that it is in.

    Hermes 0.19 runs the commands of a chat that is routed to another profile in the profile that has the bot.
    """
    home = home_named(name)
    if home == runtime.home():
        return current_profile()
    from ..base.yaml_files import read_config  # Its library is slow to import.

    suggest_commands_for(home)
    return Profile(home, read_config(home / "config.yaml"), scan)
