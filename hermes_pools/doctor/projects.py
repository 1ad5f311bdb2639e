"""Checks of the pools, their facts, their folders and their markers."""

import os
from collections.abc import Iterable, Iterator

from ..base.errors import PoolsError, command
from ..base.paths import short_path
from ..base.state_files import MARKER
from ..base.strings import counted
from ..pools import pending
from ..pools.actor import owner
from ..pools.catalog import project_names, selector
from ..pools.hermes_files import broken_delimiters
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..projects.bindings import folders_of
from ..projects.marker import read_marker
from ..projects.resolve import resolve_current, working_folder
from ..stale.check import check
from .findings import Finding


def markers(profile: Profile) -> Iterator[Finding]:
    folders = [folder for name in project_names(profile) for folder in folders_of(profile, name)]
    marked = [folder for folder in folders if os.path.lexists(folder / MARKER)]
    here = resolve_current(profile, working_folder())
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
    if not rooted:
        yield Finding("skipped", "No pool has a folder yet")
    elif not lost:
        yield Finding("ok", "Every pool has its folder")


def approvals(profile: Profile) -> Iterator[Finding]:
    pools = dict.fromkeys(write.pool for write in pending.waiting(profile))
    for name in pools:
        message = f'{counted(pending.count(profile, name), "change")} for "{name}" waiting for approval'
        yield Finding("warning", message, f"Run: {command('pending', *selector(name))}")
    if not pools:
        yield Finding("ok", "Nothing waits for approval")


def budgets(profile: Profile, names: Iterable[str]) -> Iterator[Finding]:
    for name in names:
        try:
            pool = read_pool(profile, name)
        except PoolsError as error:
            yield Finding("critical", str(error), "Mend the file; until then the pool takes no writes.")
            continue
        label = pool.path.name if name in BUILT_IN else f'Pool "{name}"'
        fullness = f"{label} is {pool.budget.share}% full ({pool.budget.fraction} chars)"
        if pool.budget.chars > pool.limit:
            yield Finding("critical", fullness, pool.room_remedy)
        elif pool.is_nearly_full:
            yield Finding("warning", fullness, pool.room_remedy)
        else:
            yield Finding("ok", fullness)
        if name in BUILT_IN:
            for line in broken_delimiters(pool.path):
                message = f'{label}, line {line}: spaces beside the "§" join two entries into one'
                yield Finding("warning", message, f"Delete them in {short_path(pool.path)}.")


def stale_facts(profile: Profile) -> Iterator[Finding]:
    checked = check(profile, owner("doctor"), project_names(profile))
    reports = [each for each in checked if each.findings or not each.skipped]
    troubled = [report for report in reports if report.error or report.findings]
    for report in troubled:
        remedy = f"Run: {command('check', *selector(report.project))}"
        if report.error:
            yield Finding("warning", f'"{report.project}" could not be checked: {report.error}', remedy)
        else:
            entries = counted(len(report.findings), "entry")
            yield Finding("warning", f'{entries} of "{report.project}" may be out of date', remedy)
    if not reports:
        yield Finding("skipped", "No project is in a git repository")
    elif not troubled:
        yield Finding("ok", "No entry names a file, target or script that is gone")
