"""The health of the plugin in this Hermes, and of the projects that it knows."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from .. import __version__
from ..bridge import process
from ..bridge.checks import Finding
from ..bridge.config import read_bridges
from ..pools import pending
from ..pools.catalog import project_names, selector
from ..pools.errors import PoolsError, command
from ..pools.paths import short_path
from ..pools.profile import Profile
from ..pools.text import counted
from ..projects.bindings import folders_of
from ..projects.detect import choose, working_folder
from ..projects.marker import MARKER, read_marker
from . import deployment
from .installation import hermes_program, profile_name

_SETUP = "Run: hermes-pools setup"


def _set_up(profile: Profile) -> None:
    deployment.install(profile)
    deployment.set_enabled(profile, True)


def plugin(profile: Profile) -> Iterator[Finding]:
    program = hermes_program()
    if program is None:
        yield Finding("skipped", "There is no `hermes` program on the PATH")
    elif deployment.is_listed(profile, "disabled"):  # The user's own doing, so not ours to repair.
        yield Finding("critical", "The plugin is disabled in config.yaml", _SETUP)
    elif not deployment.is_listed(profile, "enabled"):
        yield Finding("critical", "The plugin is not enabled in config.yaml", _SETUP, partial(_set_up, profile))
    else:
        environment = {**os.environ, "HERMES_HOME": str(profile.home)}
        result = process.run(
            [program, "-p", profile_name(profile.home), "pools", "--version"], seconds=60, environment=environment
        )
        if result.status or "hermes-pools " not in result.text:
            remedy = f"{_SETUP}. It needs Hermes 0.17 or later; `hermes logs` may say more."
            yield Finding(
                "critical", "The plugin is enabled, but Hermes does not load it", remedy, partial(_set_up, profile)
            )
        elif not result.text.endswith(__version__):
            yield Finding("warning", f"Hermes loads {result.text.splitlines()[-1]}, and this is {__version__}", _SETUP)
        else:
            yield Finding("ok", "The plugin is enabled, and Hermes loads it")


def copy(profile: Profile) -> Iterator[Finding]:
    folder = deployment.plugin_folder(profile)
    if not folder.is_dir():
        yield Finding("skipped", f"There is no copy in {short_path(folder.parent)}")
    elif deployment.is_current(profile):
        yield Finding("ok", "The installed copy matches this program")
    else:
        yield Finding(
            "warning", f"{short_path(folder)} differs from this program", _SETUP, partial(deployment.install, profile)
        )


def settings(profile: Profile) -> Iterator[Finding]:
    read_bridges(profile)
    remedy = f"Edit {short_path(profile.config_path)}."
    yield from [Finding("warning", problem, remedy) for problem in profile.problems] or [
        Finding("ok", "The settings are valid")
    ]


def limits(profile: Profile) -> Iterator[Finding]:
    if mismatch := deployment.limit_mismatch(profile):
        remedy = f"Set memory.memory_char_limit to the same, or run: {command('doctor', '--fix')}"
        yield Finding("warning", mismatch, remedy, partial(deployment.align_limits, profile))
    elif profile.settings.global_max_chars:
        yield Finding("ok", "The two global limits agree")
    else:
        yield Finding("skipped", "global_max_chars is not set")


def markers(profile: Profile) -> Iterator[Finding]:
    folders = [folder for name in project_names(profile) for folder in folders_of(profile, name)]
    marked = [folder for folder in folders if os.path.lexists(folder / MARKER)]
    here = choose(profile, working_folder())
    problems = dict.fromkeys(here.notices if here.blocked else ())
    for folder in marked:
        try:
            read_marker(folder)
        except PoolsError as error:
            problems[str(error)] = None
    yield from (Finding("critical", problem, "Until then, sessions there have no project.") for problem in problems)
    if not problems:
        yield Finding("ok" if marked else "skipped", f"{counted(len(marked), 'marker')} can be read")


def folders(profile: Profile) -> Iterator[Finding]:
    rooted = {name: found for name in project_names(profile) if (found := folders_of(profile, name))}
    lost = {name: found for name, found in rooted.items() if not any(folder.is_dir() for folder in found)}
    for name, found in lost.items():
        remedy = f"Run this where it is now: {command('link', name)} -- or, if it is gone: {command('delete', name)}"
        yield Finding("warning", f'Pool "{name}" has lost its folder {short_path(found[0])}', remedy)
    if not lost:
        yield (Finding("ok", "Every pool has its folder") if rooted else Finding("skipped", "No pool has a folder yet"))


def approvals(profile: Profile) -> Iterator[Finding]:
    pools = dict.fromkeys(held.pool for held in pending.waiting(profile))
    for name in pools:
        message = f'{counted(pending.count(profile, name), "write")} for "{name}" waiting for approval'
        yield Finding("warning", message, f"Run: {command('pending', *selector(name))}")
    if not pools:
        yield Finding("ok", "Nothing waits for approval")


def checks(profile: Profile) -> list[tuple[str, Callable[[], Iterable[Finding]]]]:
    each = (plugin, copy, settings, limits, markers, folders, approvals)
    return [(check.__name__, partial(check, profile)) for check in each]
