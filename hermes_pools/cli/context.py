"""The profile, folder and pool that a command is about."""

from argparse import Namespace
from pathlib import Path

from ..base.errors import PoolsError, Unreadable, command
from ..base.yaml_files import read_config
from ..hermes.profiles import scan
from ..pools.actor import owner
from ..pools.catalog import existing_pool
from ..pools.profile import SCAN_SKIPPED, Profile
from ..projects.resolve import working_folder
from ..projects.selection import NoProject, pool_in_history, pool_to_read, pool_to_write
from .home import home_of
from .output import warn

USER_AT_TERMINAL = owner("cli")


def no_bridges() -> str:
    return f"No repository is bridged. Run this in one: {command('bridge', 'init')}"


def open_profile(args: Namespace, *, quietly: bool = False) -> Profile:
    home = home_of(args)
    profile = Profile(home, read_config(home / "config.yaml"), scan).working_in(working_folder())
    if not quietly:
        warn(*profile.problems)
    return profile


def here() -> Path:
    if folder := working_folder():
        return folder
    raise PoolsError("The working folder no longer exists. Change to one that does.")


def named_pool(profile: Profile, args: Namespace) -> str | None:
    return None if args.project is None else existing_pool(profile, args.project)


def note_skipped_scan(profile: Profile) -> None:
    if profile.scan("") is None:
        warn(SCAN_SKIPPED)


def past_pool(profile: Profile, args: Namespace) -> str | None:
    """The pool that --project names, which may have been deleted."""
    return None if args.project is None else pool_in_history(profile, args.project)


def open_for_reading(args: Namespace) -> tuple[Profile, str]:
    """The profile, and the pool that --project or the working folder picks."""
    profile, pool, notices = pool_to_read(open_profile(args), args.project, working_folder())
    warn(*notices)
    return profile, pool


def open_anywhere(args: Namespace) -> tuple[Profile, str | None]:
    """Like `open_for_reading`, but outside any project the pool is None."""
    try:
        return open_for_reading(args)
    except NoProject as error:
        if error.is_blocked:  # The folder has a project, which cannot be used, and the user means that one.
            raise
        return open_profile(args, quietly=True), None


def open_for_writing(args: Namespace) -> tuple[Profile, str]:
    profile, pool, notices = pool_to_write(open_profile(args), args.project, working_folder())
    warn(*notices)
    return profile, pool


def note_skipped_files(skipped: list[Unreadable]) -> None:
    warn(*(f"Passed over one file. {error}" for error in skipped))
