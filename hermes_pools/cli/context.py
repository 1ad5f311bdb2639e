"""The profile, folder and pool that a command is about."""

import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ..host.installation import find_home
from ..host.threats import scan
from ..pools.catalog import existing_pool
from ..pools.config import read_config
from ..pools.errors import PoolsError, command
from ..pools.history import DELETED, changes
from ..pools.names import BUILT_IN, name_key
from ..pools.profile import SCAN_SKIPPED, Profile
from ..pools.store import observe
from ..projects.detect import choose, working_folder
from .output import warn


def home_of(args: Namespace) -> Path:
    if "hermes_cli.main" in sys.modules:  # Hermes has taken -p for itself, and acted on it.
        from ..host import hermes

        return hermes.home()
    return find_home(getattr(args, "profile", None))


def open_profile(args: Namespace, *, quietly: bool = False) -> Profile:
    home = home_of(args)
    profile = Profile(home, read_config(home / "config.yaml"), scan)
    if not quietly:
        warn(*profile.problems)
    return profile


def here() -> Path:
    if folder := working_folder():
        return folder
    raise PoolsError("The working folder no longer exists. Change to one that does.")


def named_pool(profile: Profile, args: Namespace) -> str | None:
    return None if args.project is None else existing_pool(profile, args.project)


def remembered_pool(profile: Profile, args: Namespace) -> str | None:
    """Like `named_pool`, but it may be a deleted one, under the name that the history has for it."""
    try:
        return named_pool(profile, args)
    except PoolsError:
        wanted = name_key(args.project.removesuffix(DELETED))
        deleted = (change.deleted for change in changes(profile) if name_key(change.deleted or "") == wanted)
        if name := next(deleted, None):
            return name + DELETED
        raise


def chosen_pool(profile: Profile, args: Namespace) -> str:
    """Never falls back to global."""
    if name := named_pool(profile, args):
        return name
    choice = choose(profile, working_folder())
    if choice.project:
        warn(*choice.notices)
        return choice.project
    advice = f"Run `{command('init')}` in the project's folder, or pick a pool with --project NAME or --global."
    raise PoolsError(
        "\n".join([f"No project: {choice.reason}.", *choice.notices, *([] if choice.blocked else [advice])])
    )


def catch_up(profile: Profile) -> None:
    """Put what Hermes or an editor did to the global files into the history."""
    for name in BUILT_IN if profile.memories.exists() else ():
        with suppress(PoolsError):  # Looking must work on a read-only disk too.
            observe(profile, name, seconds=1)


def note_skipped_scan(profile: Profile) -> None:
    if profile.scan("") is None:
        warn(SCAN_SKIPPED)
