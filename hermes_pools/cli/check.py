"""`check`."""

from argparse import Namespace

from ..base.errors import command
from ..base.strings import counted, hanging
from ..manage.reports import difference, with_audience
from ..manage.tidy import pairs_to_tidy
from ..pools.catalog import project_names, selector
from ..pools.entries import Entry
from ..pools.names import BUILT_IN
from ..pools.search.similar import Pair
from ..stale.check import CheckedProject, Fixes, StaleEntry, check, fix
from ..stale.engine import reasons
from .context import USER_AT_TERMINAL, note_skipped_scan, open_anywhere
from .output import say, say_json, warn

_MOST_PAIRS = 10


def _finding_json(finding: StaleEntry, fixes: Fixes) -> dict[str, object]:
    return {
        "project": finding.pool,
        "archived": finding.entry.is_archived,
        "id": finding.entry.id,
        "text": finding.entry.text,
        "missing": [
            {"kind": each.kind, "name": each.name, "renamed_to": renamed_to} for each, renamed_to in finding.stale
        ],
        "expired": finding.entry.is_expired,
        "lost_by": finding.lost_by or None,
        "corrected": finding.corrected,
        "corrected_paths": finding.corrected_paths,
        "not_fixed": fixes.refused.get((finding.pool, finding.entry.text)),
    }


def _pair_json(project: str, pair: Pair) -> dict[str, object]:
    older, newer = ({"id": entry.id, "text": entry.text, "archived": entry.is_archived} for entry in pair)
    return {"project": project, "older": older, "newer": newer}


def _say_json(reports: list[CheckedProject], fixes: Fixes, pairs: dict[str, list[Pair]]) -> None:
    projects = [
        {"name": each.project, "checked": each.checked, "skipped": each.skipped or None, "error": each.error or None}
        for each in reports
    ]
    findings = [_finding_json(finding, fixes) for report in reports for finding in report.findings]
    fixed = [_finding_json(finding, fixes) for finding in fixes.made]
    similar = [_pair_json(project, pair) for project in pairs for pair in pairs[project]]
    change = fixes.change and fixes.change.id
    changed = [
        {"project": report.project, "source": source.agent or source.path, "gained": gained, "lost": lost}
        for report in reports
        for source, gained, lost in report.changed_sources
    ]
    say_json(
        {
            "projects": projects,
            "findings": findings,
            "sources": changed,
            "pairs": similar,
            "fixed": fixed,
            "change": change,
        }
    )


def _say_entry(entry: Entry) -> None:
    say(hanging(f"  {entry.id}{' (archived)' if entry.is_archived else ''}  ", with_audience(entry, entry.text)))


def _say_report(report: CheckedProject, fixes: Fixes) -> None:
    if report.error:
        warn(f"{report.project}: could not be checked. {report.error}")
    elif report.skipped and report.findings:
        say(f"{report.project}: only its dates and sources were checked, as {report.skipped}.")
    elif report.skipped:
        say(f"{report.project}: not checked, as {report.skipped}.")
    elif not report.findings:
        say(f"{report.project}: checked {counted(report.checked, 'entry')}, and nothing that they name is gone.")
    else:
        say(f"{report.project}: {len(report.findings):,} of {counted(report.checked, 'entry')} may be out of date.")
    for finding in report.findings:
        _say_entry(finding.entry)
        say(*(hanging("      ", reason) for reason in reasons(finding.entry, finding.stale, finding.lost_by)))
        if finding.corrected:
            say(hanging("      Corrected: ", finding.corrected))
        if finding.corrected_paths:
            say(hanging("      Corrected paths: ", ", ".join(finding.corrected_paths)))
        if refusal := fixes.refused.get((finding.pool, finding.entry.text)):
            say(f"      Not fixed: {refusal}")
    for changed in report.changed_sources:
        say(f"{changed.message} To bring the pool in step: {changed.source.import_command(report.project)}")


def _say_pairs(project: str, pairs: list[Pair]) -> None:
    if not pairs:
        return
    shown = f" The {_MOST_PAIRS} most similar:" if len(pairs) > _MOST_PAIRS else ""
    say(f"{project}: in {counted(len(pairs), 'pair')}, the second entry may repeat or reverse the first.{shown}")
    for older, newer in pairs[:_MOST_PAIRS]:
        _say_entry(older)
        _say_entry(newer)
        say("")
    confirm = command("confirm", pairs[0].newer.id, *selector(project))
    say(f"Remove one that is outdated. If both hold, confirm the second, as in: {confirm}")


def _say_fixes(fixes: Fixes) -> None:
    if not fixes.change:
        return
    expired = sum(finding.entry.is_expired for finding in fixes.made)
    done = {"Corrected": len(fixes.made) - expired, "Archived": expired}
    summary = " ".join(f"{verb} {counted(count, 'entry')}." for verb, count in done.items() if count)
    say(f"{summary} To take that back: {command('undo', fixes.change.id)}")
    for finding in fixes.made:
        say(*difference(finding.entry.text, finding.corrected))
        if finding.corrected_paths:
            say(hanging("  + paths: ", ", ".join(finding.corrected_paths)))


def _say_next_steps(findings: list[StaleEntry], args: Namespace) -> None:
    if not args.fix and any(finding.can_be_fixed for finding in findings):
        chosen = selector(args.project) if args.project else []
        say(f"To apply any corrections, and archive what has expired, run: {command('check', '--fix', *chosen)}")
    example = next((finding for finding in findings if not finding.corrected), findings[0])
    confirm = command("confirm", example.entry.id, *selector(example.pool))
    say(f"Replace or remove an entry that is wrong. If one still holds, say so, as in: {confirm}")


def run(args: Namespace) -> int:
    profile, chosen = open_anywhere(args)
    projects = [chosen] if chosen else project_names(profile)
    reports, fixes = check(profile, USER_AT_TERMINAL, projects), Fixes([], {})
    if args.fix:
        fixes = fix(profile, USER_AT_TERMINAL, [finding for report in reports for finding in report.findings])
    if fixes.made:
        note_skipped_scan(profile)
        reports = check(profile, USER_AT_TERMINAL, projects)
    findings = [finding for report in reports for finding in report.findings]
    readable = [report.project for report in reports if not report.error and report.project not in BUILT_IN]
    pairs = {project: pairs_to_tidy(profile, USER_AT_TERMINAL, project) for project in readable}
    if args.json:
        _say_json(reports, fixes, pairs)
    else:
        _say_fixes(fixes)
        for report in reports:
            _say_report(report, fixes)
        if findings:
            _say_next_steps(findings, args)
        elif not reports:
            say(f"There is no project to check yet. Run `{command('init')}` in a project's folder.")
        for project in pairs:
            _say_pairs(project, pairs[project])
    return 2 if any(report.error for report in reports) else 1 if findings else 0
