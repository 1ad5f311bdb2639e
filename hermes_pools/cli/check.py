"""`check`."""

from argparse import Namespace

from ..base.errors import command
from ..base.strings import counted, hanging
from ..pools.catalog import project_names, selector
from ..pools.profile import Profile
from ..projects.resolve import working_folder
from ..projects.selection import NoProject, pool_to_read
from ..stale.check import CheckedProject, Fixes, StaleEntry, check, fix
from ..stale.engine import reasons
from .context import USER_AT_TERMINAL, note_skipped_scan, open_profile
from .output import say, say_json, warn


def _projects(args: Namespace) -> tuple[Profile, list[str]]:
    profile = open_profile(args)
    try:
        profile, project, notices = pool_to_read(profile, args.project, working_folder())
    except NoProject as error:
        if error.is_blocked:  # The user means that project, and not all of them.
            raise
        return profile, project_names(profile)
    warn(*notices)
    return profile, [project]


def _as_data(finding: StaleEntry, fixes: Fixes) -> dict[str, object]:
    return {
        "project": finding.pool,
        "archived": finding.entry.is_archived,
        "id": finding.entry.id,
        "text": finding.entry.text,
        "missing": [
            {"kind": each.kind, "name": each.name, "renamed_to": renamed_to} for each, renamed_to in finding.stale
        ],
        "corrected": finding.corrected,
        "not_fixed": fixes.refused.get((finding.pool, finding.entry.text)),
    }


def _say_json(reports: list[CheckedProject], fixes: Fixes) -> None:
    projects = [
        {"name": each.project, "checked": each.checked, "skipped": each.skipped or None, "error": each.error or None}
        for each in reports
    ]
    findings = [_as_data(finding, fixes) for report in reports for finding in report.findings]
    fixed = [_as_data(finding, fixes) for finding in fixes.made]
    say_json({"projects": projects, "findings": findings, "fixed": fixed, "change": fixes.change and fixes.change.id})


def _say_report(report: CheckedProject, fixes: Fixes) -> None:
    if report.error:
        warn(f"{report.project}: could not be checked. {report.error}")
    elif report.skipped:
        say(f"{report.project}: not checked, as {report.skipped}.")
    elif not report.findings:
        say(f"{report.project}: checked {counted(report.checked, 'entry')}, and nothing that they name is gone.")
    else:
        say(f"{report.project}: {len(report.findings):,} of {counted(report.checked, 'entry')} may be out of date.")
    for finding in report.findings:
        say(hanging(f"  {finding.entry.id}{' (archived)' if finding.entry.is_archived else ''}  ", finding.entry.text))
        say(*(hanging("      ", reason) for reason in reasons(finding.stale)))
        if finding.corrected:
            say(hanging("      Corrected: ", finding.corrected))
        if refusal := fixes.refused.get((finding.pool, finding.entry.text)):
            say(f"      Not fixed: {refusal}")


def _say_next_steps(findings: list[StaleEntry], args: Namespace) -> None:
    if not args.fix and any(finding.corrected for finding in findings):
        chosen = selector(args.project) if args.project else []
        say(f"To apply the corrections, run: {command('check', '--fix', *chosen)}")
    example = next((finding for finding in findings if not finding.corrected), findings[0])
    confirm = command("confirm", example.entry.id, *selector(example.pool))
    say(f"Replace or remove an entry that is wrong. If one still holds, say so, as in: {confirm}")


def run(args: Namespace) -> int:
    profile, projects = _projects(args)
    reports, fixes = check(profile, USER_AT_TERMINAL, projects), Fixes([], {})
    if args.fix:
        fixes = fix(profile, USER_AT_TERMINAL, [finding for report in reports for finding in report.findings])
    if fixes.made:
        note_skipped_scan(profile)
        reports = check(profile, USER_AT_TERMINAL, projects)
    findings = [finding for report in reports for finding in report.findings]
    if args.json:
        _say_json(reports, fixes)
    else:
        if fixes.change:
            say(f"Corrected {counted(len(fixes.made), 'entry')}. To take that back: {command('undo', fixes.change.id)}")
        for finding in fixes.made:
            say(hanging("  - ", finding.entry.text), hanging("  + ", finding.corrected or ""))
        for report in reports:
            _say_report(report, fixes)
        if findings:
            _say_next_steps(findings, args)
        elif not reports:
            say(f"There is no project to check yet. Run `{command('init')}` in a project's folder.")
    return 2 if any(report.error for report in reports) else 1 if findings else 0
