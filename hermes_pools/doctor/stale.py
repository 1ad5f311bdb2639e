"""The check for facts that a project's repository has overtaken."""

from collections.abc import Iterator

from ..actions.actor import owner
from ..actions.check.findings import check
from ..base.errors import command
from ..base.text import counted
from ..pools.catalog import project_names, selector
from ..pools.profile import Profile
from .findings import Finding


def stale_facts(profile: Profile) -> Iterator[Finding]:
    reports = [each for each in check(profile, owner("doctor"), project_names(profile)) if not each.skipped]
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
