"""Checks that Hermes loads this plugin, with valid settings and a disk that can hold the memory."""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..base import process
from ..base.errors import command, command_of
from ..base.installation import environment_for, hermes_program, profile_flags
from ..base.paths import short_path
from ..base.version import __version__
from ..bridge.settings import read_bridges
from ..manage import setup
from ..pools.profile import Profile, turns_in_codex
from .findings import Finding, Status, or_else


def _run_setup() -> str:
    """Never with `hermes pools`, which exists only while Hermes loads the plugin."""
    return f"Run: {command_of('hermes-pools', 'setup')}"


def plugin(profile: Profile) -> Iterator[Finding]:
    program = hermes_program()
    if program is None:
        yield Finding("skipped", "There is no `hermes` program on the PATH")
    elif setup.is_listed(profile, "disabled"):  # The user has chosen that, so --fix leaves it.
        yield Finding("critical", "The plugin is disabled in config.yaml", _run_setup())
    elif not setup.is_listed(profile, "enabled"):
        yield Finding(
            "critical", "The plugin is not enabled in config.yaml", _run_setup(), partial(setup.set_up, profile)
        )
    else:
        result = process.run(
            [program, *profile_flags(profile.home), "pools", "--version"],
            seconds=60,
            environment=environment_for(profile.home),
        )
        is_loaded = not result.status and "hermes-pools " in result.text
        if not is_loaded and str(profile.section("plugins").get("isolation")).strip().lower() == "host":
            yield Finding(
                "critical",
                "Project memory is off: with plugins.isolation set to host, a plugin cannot take part in a request",
                f"Run: {command_of('hermes', 'config', 'set', 'plugins.isolation', 'in_process')}",
            )
        elif not is_loaded:
            remedy = f"{_run_setup()}. It needs Hermes 0.17 or later; `hermes logs` may say more."
            yield Finding(
                "critical", "The plugin is enabled, but Hermes does not load it", remedy, partial(setup.set_up, profile)
            )
        elif not result.text.endswith(__version__):
            yield Finding(
                "warning", f"Hermes loads {result.text.splitlines()[-1]}, and this is {__version__}", _run_setup()
            )
        else:
            yield Finding("ok", "The plugin is enabled, and Hermes loads it")


def copy(profile: Profile) -> Iterator[Finding]:
    folder = setup.plugin_folder(profile)
    if not folder.is_dir():
        yield Finding("skipped", f"There is no copy in {short_path(folder.parent)}")
    elif setup.is_current(profile):
        yield Finding("ok", "The installed copy matches this program")
    else:
        yield Finding(
            "warning", f"{short_path(folder)} differs from this program", _run_setup(), partial(setup.install, profile)
        )


def settings(profile: Profile) -> list[Finding]:
    read_bridges(profile)  # It raises an error if bridges.toml is broken.
    remedy = f"Edit {short_path(profile.files.config)}."
    problems = (Finding("warning", problem, remedy) for problem in profile.problems)
    return or_else(problems, Finding("ok", "The settings are valid"))


def limits(profile: Profile) -> Iterator[Finding]:
    if mismatch := setup.limit_mismatch(profile):
        remedy = f"Set memory.memory_char_limit to the same, or run: {command('doctor', '--fix')}"
        yield Finding("warning", mismatch, remedy, partial(setup.align_limits, profile))
    elif profile.settings.global_max_chars:
        yield Finding("ok", "The two global limits agree")
    else:
        yield Finding("skipped", "global_max_chars is not set")


def threat_scan(profile: Profile) -> Iterator[Finding]:
    program = hermes_program()
    if profile.scan("") is not None:
        yield Finding("ok", "Hermes' threat scan is found")
    elif program is None:
        yield Finding("skipped", "There is no Hermes here, so entries are not scanned for threats")
    else:
        yield Finding(
            "warning",
            f"The threat scan of {short_path(program)} was not found, so the commands and other agents go without it",
            "Put the `hermes` of Hermes' own Python environment first on the PATH, or use: "
            + command_of("hermes", "pools", "connect"),
        )


def provider(profile: Profile) -> Iterator[Finding]:
    if profile.runs_turns_in_codex:
        yield Finding(
            "warning", turns_in_codex(), f"Or take codex_app_server out of {short_path(profile.files.config)}."
        )
    else:
        yield Finding("ok", "Hermes makes its own requests, so they can carry project memory")


def folder_size(folder: Path) -> Iterator[Finding]:
    if not folder.is_dir():
        yield Finding("skipped", f"There is no {short_path(folder)}")
        return
    total = 0
    for parent, _, files in os.walk(folder):
        total += sum(os.lstat(path).st_size for name in files if os.path.lexists(path := os.path.join(parent, name)))
    yield Finding("info", f"{short_path(folder)} holds {total / 1e6:,.1f} MB")


def disk(profile: Profile) -> Iterator[Finding]:
    usage = shutil.disk_usage(next(folder for folder in (profile.home, *profile.home.parents) if folder.exists()))
    percent = 100 * usage.used / max(1, usage.used + usage.free)
    status: Status = "critical" if percent > 90 else "warning" if percent > 80 else "ok"
    yield Finding(status, f"The disk is {percent:.0f}% full", "" if status == "ok" else "Free some space on it.")
