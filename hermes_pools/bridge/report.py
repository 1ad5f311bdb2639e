"""What an export or a sync has to tell the user."""

from dataclasses import dataclass, field

from ..base.errors import command
from ..base.files import write_bytes
from ..base.paths import short_path
from ..base.text import digest, excerpt, printable
from ..pools.profile import SCAN_SKIPPED, Profile
from . import layout
from .files.pool_files import title_of
from .gate.rules import Withheld
from .gate.secrets import masked
from .git.line_endings import file_digest
from .merging.state import State
from .plan import Plan
from .quality import Quality


@dataclass
class Report:
    status: int = 0
    lines: list[str] = field(default_factory=list)
    urgent: list[str] = field(default_factory=list)  # What --quiet prints.

    def say(self, line: str, status: int = 0) -> None:
        self.lines.append(printable(line))
        if status:
            self.urgent.append(printable(line))
            self.status = max(self.status, status)


def describe_withheld(withheld: Withheld) -> str:
    what = f"{withheld.where}: {withheld.shown}" if withheld.shown else withheld.where
    reason = withheld.reason.rstrip(".")
    if withheld.still_in:
        return f"Not withdrawn: {what} -- {reason}, but {withheld.still_in} has the same text. Remove it there too."
    allow = command("bridge", "allow", withheld.fingerprint[:8])
    return f"Held back {what} -- {reason}." + (f" If that is wrong: {allow}" if withheld.can_be_allowed else "")


def conflicts(plan: Plan) -> dict[str, str]:
    return {
        f"merge:{digest(path, entry.id, entry.text)}": (
            f'Conflict in {title_of(path, pool)}: "{excerpt(masked(entry.text))}" was {excerpt(entry.conflict)}, '
            "and is kept. Remove it, edit it or confirm it."
        )
        for path, pool in plan.pools.items()
        for entry in pool.entries
        if entry.conflict
    }


def tell_findings(report: Report, plan: Plan, state: State) -> State:
    """Name all that was held or flagged. Only what the user has not heard of raises the status."""
    known = set(state.reported)
    for withheld in plan.withheld:
        report.say(describe_withheld(withheld), 1 if withheld.is_alarm and withheld.key not in known else 0)
    flagged = conflicts(plan)
    for key, message in flagged.items():
        report.say(message, 0 if key in known else 1)
    if plan.scan_skipped:
        report.say(SCAN_SKIPPED)
    return state.but(reported=sorted({*(withheld.key for withheld in plan.withheld if withheld.is_alarm), *flagged}))


def tell_quality(report: Report, quality: Quality, *, force: bool) -> bool:
    """Report a low score, and return whether it lets additions through."""
    details = f"See why with: {command('bridge', 'quality')}"
    if quality.verdict == "block" and not force:
        report.say(
            f"Blocked: the quality score is {quality.score}, so nothing is added. {details}, or pass --force.", 2
        )
        return False
    if quality.verdict != "pass":
        report.say(f"The quality score is only {quality.score}. {details}")
    return True


def keep_copy(profile: Profile, path: str, data: bytes) -> str:
    copy = profile.machine / "replaced" / f"{file_digest(data)[:8]}-{path.rpartition('/')[2]}"
    write_bytes(copy, data)
    return short_path(copy)


def describe_hand_edit(plan: Plan, fate: str) -> str:
    lines = "".join(f"\n  {excerpt(masked(line), 100)}" for line in plan.lost_lines[:10])
    return (
        f"{layout.AGENTS} was edited by hand, and these lines {fate}:{lines}\n"
        f"To keep them, put them in the template, or add them with: {command('add', 'TEXT')}"
    )
