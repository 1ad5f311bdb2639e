"""What an export or a sync has to tell the user."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ..base.errors import command
from ..base.files import write_bytes
from ..base.git import file_digest
from ..base.paths import short_path
from ..base.strings import counted, digest, excerpt, printable
from ..pools.catalog import selector
from ..pools.profile import SCAN_SKIPPED, Profile
from ..pools.store import Pool
from . import quality
from .files.pool_files import title_of
from .files.snapshots import Snapshot
from .gate.rules import Withheld
from .gate.secrets.find import masked
from .labels import read_file_label
from .merging.merge import SendMode
from .plan import Leftover, Plan

HAND_EDIT = "an edit by hand was replaced"


@dataclass
class Report:
    status: int = 0
    lines: list[str] = field(default_factory=list)
    urgent: list[str] = field(default_factory=list)  # What --quiet prints.
    reasons: list[str] = field(default_factory=list)  # For status 1, in a few words each.

    def say(self, line: str) -> None:
        self.lines.append(printable(line))

    def _urge(self, line: str, status: int) -> None:
        self.say(line)
        self.urgent.append(printable(line))
        self.status = max(self.status, status)

    def warn(self, line: str, reason: str) -> None:
        self._urge(line, 1)
        if reason not in self.reasons:
            self.reasons.append(reason)

    def fail(self, line: str) -> None:
        self._urge(line, 2)

    def extend(self, other: "Report") -> None:
        self.lines += other.lines
        self.urgent += other.urgent
        self.reasons += other.reasons
        self.status = max(self.status, other.status)

    @property
    def lines_with_reasons(self) -> list[str]:
        """The lines, and then why the status is 1, which a last line such as "Published" would hide."""
        return [*self.lines, f"Needs your attention: {'; '.join(self.reasons)}."] if self.status == 1 else self.lines


def describe_withheld(withheld: Withheld) -> str:
    what = f"{withheld.where}: {withheld.shown}" if withheld.shown else withheld.where
    reason = withheld.reason.rstrip(".")
    if withheld.still_in:
        return f"Not withdrawn: {what} -- {reason}, but {withheld.still_in} has the same text. Remove it there too."
    if withheld.kind == "inferred":
        release = command("audience", "team", withheld.entry_id, *selector(read_file_label(withheld.where).pool))
        return f"Held back {what} -- {reason}. To give it to the team: {release}"
    allow = command("bridge", "allow", withheld.fingerprint[:8])
    return f"Held back {what} -- {reason}." + (f" If that is wrong: {allow}" if withheld.can_be_allowed else "")


def conflicts(plan: Plan) -> dict[str, str]:
    exposed = {each.text for each in plan.exposed}  # Those are named without their text.
    return {
        f"merge:{digest(path, entry.id, entry.text)}": (
            f'Conflict in {title_of(path, pool)}: "{excerpt(masked(entry.text))}" was {excerpt(entry.conflict)}, '
            f"and is kept. To decide: {command('conflicts')}"
        )
        for path, pool in plan.pools.items()
        for entry in pool.entries
        if entry.conflict and entry.text not in exposed
    }


def describe_leftover(leftover: Leftover) -> str:
    if leftover.next_step:  # Its text is not shown, since a scheduled sync sends its report to a chat.
        return f"Not withdrawn: {leftover.where} {leftover.reason}. {leftover.next_step}"
    what = f'{leftover.where}: "{excerpt(masked(leftover.text), 60)}"' if leftover.text else leftover.where
    return f"{what} {leftover.reason}. It stays; to take it back: {command('bridge', 'withdraw', leftover.id)}"


def waiting_for_consent(plan: Plan) -> dict[str, str]:
    """A message for each project that is not published until the owner agrees, by a key for it."""
    remedy = f"To publish it, run: {command('bridge', 'init')}"
    messages = {}
    for name in plan.waiting_projects:
        key = digest(f"project {name}")
        messages[f"consent:{key}"] = (
            f'The project "{name}" is not published: this bridge was not set up for it. {remedy}'
        )
    return messages


def tell_findings(report: Report, plan: Plan, reported: Collection[str], *, everything: bool = False) -> list[str]:
    """Name what was withheld, flagged or left, each only once unless `everything` or it is exposed.

    Returns what the user now knows.
    """
    known = set(reported)
    withheld = {each.key: each for each in plan.withheld}
    for key, each in withheld.items():
        if key not in known and each.is_alarm:
            report.warn(describe_withheld(each), "something was held back")
        elif key not in known or everything:
            report.say(describe_withheld(each))
    if not everything and (earlier := len(known.intersection(withheld))):
        report.say(f"{counted(earlier, 'text')} still held back. See which with: {command('bridge', 'drift')}")
    leftovers = {f"leftover:{each.id}": each for each in plan.leftovers}
    for key, leftover in leftovers.items():
        if leftover.is_exposed:
            report.warn(describe_leftover(leftover), "something is published that should not be")
        elif key not in known and not leftover.text:
            report.warn(describe_leftover(leftover), "a published file needs a decision")
        elif key not in known or everything:
            report.say(describe_leftover(leftover))
    flagged, waiting = conflicts(plan), waiting_for_consent(plan)
    notices = {f"page:{digest(notice)}": notice for notice in plan.notices}
    problems = {f"page:{digest(problem)}": problem for problem in plan.problems}
    for key, notice in notices.items():
        if key not in known or everything:
            report.say(notice)
    for messages, reason in (
        (flagged, "there is a conflict"),
        (waiting, "something waits for your consent"),
        (problems, "an agent's file needs mending"),
    ):
        for key, message in messages.items():
            if key in known:
                report.say(message)
            else:
                report.warn(message, reason)
    if plan.scan_skipped:
        report.say(SCAN_SKIPPED)
    return sorted({*withheld, *leftovers, *flagged, *waiting, *notices, *problems})


def keep_copy(profile: Profile, path: str, data: bytes) -> str:
    copy = profile.files.replaced / f"{file_digest(data)[:8]}-{path.rpartition('/')[2]}"
    write_bytes(copy, data)
    return short_path(copy)


def describe_hand_edit(plan: Plan, path: str, fate: str) -> str:
    lines = "".join(f"\n  {excerpt(masked(line), 100)}" for line in plan.lost_lines[path][:10])
    return (
        f"{path} was edited by hand, and these lines {fate}:{lines}\n"
        f"To keep them, put them in the template, or add them with: {command('add', 'TEXT')}"
    )


def plan_within_quality(
    pools: Sequence[Pool], make: Callable[[SendMode], Plan], base: Snapshot, report: Report, *, force: bool
) -> tuple[Plan, bool]:
    """The plan, and whether the score has blocked its additions. With nothing to add, nothing is blocked."""
    plan = make(SendMode.ALL)
    if not quality.is_damaged(pools):
        return plan, False
    score = quality.score(pools)
    details = f"See why with: {command('bridge', 'quality')}"
    if score.verdict == "block" and not force and plan.adds_to(base):
        report.fail(f"Blocked: the quality score is {score.score}, so nothing is added. {details}, or pass --force.")
        return make(SendMode.REMOVALS), True
    if score.verdict != "pass":
        plan = plan._replace(notices=[*plan.notices, f"The quality score is only {score.score}. {details}"])
    return plan, False
