"""The bridge's commands that carry or compare entries: `export`, `sync`, `drift`, `quality` and the like."""

from argparse import Namespace
from collections.abc import Sequence

from ..base.errors import command
from ..base.paths import short_path
from ..base.strings import counted, excerpt
from ..bridge import publishers
from ..bridge.drift import Drift, drift_at
from ..bridge.export import export_files
from ..bridge.gate.secrets.find import masked
from ..bridge.labels import read_file_label
from ..bridge.overview import score_at
from ..bridge.quality import describe_compaction, fullness, is_damaged
from ..bridge.report import Report, conflicts, describe_leftover, describe_withheld, waiting_for_consent
from ..bridge.settings import Bridge
from ..bridge.sync import Options, sync_at
from ..manage.reports import archived_json, describe_waiting, difference
from ..pools.catalog import selector
from ..pools.profile import Profile
from .context import USER_AT_TERMINAL, here, no_bridges, note_skipped_scan, open_profile
from .output import say, say_json, warn


def _show_report(report: Report, *, quiet: bool = False, title: Sequence[str] = ()) -> int:
    lines = report.urgent if quiet else report.lines_with_reasons
    if lines and report.status == 2:
        warn(*title, *lines)
    elif lines:
        say(*title, *lines)
    return report.status


def export(args: Namespace) -> int:
    report = export_files(open_profile(args), USER_AT_TERMINAL, here(), dry_run=args.dry_run, force=args.force)
    return _show_report(report)


def sync(args: Namespace) -> int:
    options = Options(fix=args.fix, force=args.force, push=not args.no_push)
    profile = open_profile(args)
    folder = None if args.all else here()
    statuses = []
    for bridge, report in sync_at(profile, USER_AT_TERMINAL, folder, options):
        title = [f"{short_path(bridge.root)}:"] if args.all else []
        statuses.append(_show_report(report, quiet=args.quiet, title=title))
    if not statuses and not args.quiet:
        say(no_bridges())
    return max(statuses, default=0)


def withdraw(args: Namespace) -> int:
    return _show_report(publishers.withdraw(open_profile(args), USER_AT_TERMINAL, here(), args.ids))


def _list_machines(profile: Profile, next_step: str) -> int:
    machines = publishers.publishers(profile, USER_AT_TERMINAL, here())
    for machine, is_this_one, texts in machines:
        say(f"{machine}{' (this machine)' if is_this_one else ''}: {counted(len(texts), 'entry')}")
        say(*(f"  {excerpt(text)}" for text in texts[:3]))
    say(next_step if machines else "No machine has published anything.")
    return 0


def adopt(args: Namespace) -> int:
    profile = open_profile(args)
    if args.machine is None:
        return _list_machines(profile, f"To take one's entries: {command('bridge', 'adopt', 'MACHINE')}")
    waiting, known, refused = publishers.adopt(profile, USER_AT_TERMINAL, here(), args.machine)
    warn(*(f'"{excerpt(text)}" is not offered. {error}' for text, error in refused.items()))
    if waiting:
        say(describe_waiting(waiting))
        note_skipped_scan(profile)
    say(f"{counted(len(waiting), 'entry')} waiting for approval; {known:,} already here.")
    for pool in dict.fromkeys(write.pool for write in waiting):
        say(f"To take those for {pool}: {command('approve', 'all', *selector(pool))}")
    return 1 if refused else 0


def retire(args: Namespace) -> int:
    profile = open_profile(args)
    if args.machine is None:
        return _list_machines(profile, f"To withdraw one: {command('bridge', 'retire', 'MACHINE')}")
    return _show_report(publishers.retire(profile, USER_AT_TERMINAL, here(), args.machine))


def _print_drift(bridge: Bridge, found: Drift) -> None:
    for each, stage in found.entries:
        say(f"{each.pool}: {each.verb}, {stage}")
        say(*difference(each.before and masked(each.before), each.after and masked(each.after)))
    say(*(f"{path}: {stage}" for path, stage in found.files.items()))
    say(*map(describe_withheld, found.plan.withheld), *conflicts(found.plan).values())
    say(*map(describe_leftover, found.plan.leftovers), *waiting_for_consent(found.plan).values())
    if found.found:
        say(f"{bridge.upstream} lacks the above. To publish it: {command('bridge', 'sync')}")
    elif not found.plan.exposed:
        say(f"No drift: {bridge.upstream}, as last seen, has {found.plan.what_upstream_has}.")


def _drift_json(found: Drift) -> dict[str, object]:
    entries = []
    for change, stage in found.entries:
        label = read_file_label(change.pool)
        place: dict[str, object] = {"pool": label.pool, **archived_json(label.archived)}
        if label.for_me:
            place["audience"] = "me"
        before = change.before and masked(change.before)
        entries.append({**place, "change": change.verb, "before": before, "after": change.after, "stage": stage})

    left = []
    for leftover in found.plan.leftovers:
        shown = "" if leftover.next_step else masked(leftover.text)
        row: dict[str, object] = {"id": leftover.id, "where": leftover.where, "shown": shown, "reason": leftover.reason}
        if leftover.is_exposed:
            row["exposed"] = True
        left.append(row)

    held = []
    for text in found.plan.withheld:
        kind = "private" if text.kind == "inferred" else text.kind
        held.append(
            {"id": text.fingerprint[:8], "where": text.where, "kind": kind, "reason": text.reason, "shown": text.shown}
        )

    files = [{"path": path, "stage": stage} for path, stage in found.files.items()]
    return {"drift": found.found, "entries": entries, "files": files, "left": left, "held": held}


def run_drift(args: Namespace) -> int:
    profile = open_profile(args)
    status = 0
    if args.fix:
        [(_, report)] = sync_at(profile, USER_AT_TERMINAL, here(), Options())
        if not args.json:
            return _show_report(report)
        warn(*report.lines_with_reasons)
        status = report.status
    bridge, found = drift_at(profile, USER_AT_TERMINAL, here())
    if args.json:
        say_json(_drift_json(found))
    else:
        _print_drift(bridge, found)
    if found.found or found.plan.exposed:
        return max(status, 1)
    return status


def run_quality(args: Namespace) -> int:
    pools, result, compaction = score_at(open_profile(args), USER_AT_TERMINAL, here(), fix=args.fix)
    tell = warn if args.json else say
    if compaction and compaction.edits:
        tell(describe_compaction(compaction))
    elif compaction:
        tell("There was nothing to compact.")
    if args.json:
        findings = [each._asdict() for each in result.findings]
        say_json({"score": result.score, "verdict": result.verdict, "findings": findings})
    else:
        say(f"Quality: {result.score}/100, {result.verdict}", *(f"  {pool.name}: {fullness(pool)}" for pool in pools))
        for each in result.findings:
            say(f"{each.points or '':>4}  {each.message}", f"      {each.remedy}")
        if result.verdict != "pass" and not is_damaged(pools):
            say("No pool is over its limit, so this score does not hold up a sync.")
    return {"pass": 0, "warn": 1, "block": 2}[result.verdict]
