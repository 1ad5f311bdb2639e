"""The results that several front ends show, as plain text and as JSON. The JSON keys are public interface."""

from collections import Counter
from collections.abc import Sequence

from ..base.errors import command
from ..base.strings import counted, excerpt, hanging, printable
from ..pools.approval import Decided
from ..pools.audiences import Audience
from ..pools.catalog import selector
from ..pools.entries import Content, Entry
from ..pools.history import Change, Edit
from ..pools.names import kind_of
from ..pools.pending import PendingEdit, PendingWrite
from ..pools.privacy import newly_narrowed
from .listing import PoolSummary

NOTHING_WAITS = "Nothing waits for approval."
KEYS_DROPPED = "Only a project's entry has a topic, cues, stops or a date, so the text was saved without them."
NEW_TOPIC = "That topic is new. The project already has:"
AUDIENCE_WORDS: dict[Audience, str] = {"team": "for the team", "me": "for me", "private": "private"}


def with_audience(entry: Content, text: str) -> str:
    """The text after a label such as "[for me]", unless it is for the team."""
    return f"[{AUDIENCE_WORDS[entry.audience]}] {text}" if isinstance(entry, Entry) and entry.private else text


def describe_found(entry: Entry) -> str:
    """An entry's text as a search shows it to a person."""
    text = with_audience(entry, entry.text)
    if entry.is_expired:
        return f"{text} [expired after {entry.last_day}]"
    return text


def audience_json(entry: Entry | None) -> dict[str, Audience]:
    """The JSON key `audience`, which an entry for the team does not get."""
    return {"audience": entry.audience} if entry and entry.private else {}


def entry_json(entry: Entry) -> dict[str, object]:
    """An entry as the pool format has it, and `private`, which says whether it is kept from the team."""
    return {**entry.model_dump(mode="json"), "private": entry.private}


def expiry_json(entry: Entry) -> dict[str, bool]:
    """The JSON key `expired`, which an entry gets only once its date has passed."""
    return {"expired": True} if entry.is_expired else {}


def archived_json(archived: bool) -> dict[str, bool]:
    """The JSON key `archived`, which only an edit to an archive gets."""
    return {"archived": True} if archived else {}


def release_command(pool: str, entry_id: str) -> str:
    return command("audience", "team", entry_id, *selector(pool))


def why_narrowed(entry: Entry) -> str:
    audience = AUDIENCE_WORDS[entry.audience]
    return f'"{excerpt(entry.text, 40)}" is {audience}, since it has words of an entry that is {audience}.'


def narrowed_by(change: Change) -> list[tuple[str, Entry]]:
    """The pool and the entry of each text that the change has kept from the team because of its words."""
    before, found = [edit.before for edit in change.edits], []
    for pool in change.edited:
        after = [edit.after for edit in change.edits if edit.pool == pool]
        found += [(pool, entry) for entry in newly_narrowed(before, after)]
    return found


def describe_narrowed(pool: str, entry: Entry) -> str:
    """What the writer of a narrowed text is told on the command line."""
    return f"{why_narrowed(entry)} To give it to the team: {release_command(pool, entry.id)}"


def describe_narrowed_by(change: Change) -> list[str]:
    return [describe_narrowed(pool, entry) for pool, entry in narrowed_by(change)]


def describe_expiry(entry: Entry) -> str:
    return f"Its date, {entry.last_day}, has passed, so it counts as expired."


def difference(before: str | None, after: str | None, label: str = "") -> list[str]:
    """A line with "-" for the old text and one with "+" for the new. A missing text gets no line."""
    return [hanging(f"  {sign} {label}", text) for sign, text in (("-", before), ("+", after)) if text]


def _in_full(entry: Content | None) -> str | None:
    return with_audience(entry, entry.in_full) if entry else None


def _pending_lines(edit: PendingEdit) -> list[str]:
    place = "[archive] " if edit.archived else ""
    if edit.after and edit.is_confirmation:
        return [hanging(f"  = {place}", f"[confirmed] {edit.after.text}")]
    return difference(_in_full(edit.before), _in_full(edit.after), place)


def describe_edits(write: PendingWrite) -> str:
    return "\n".join(line for edit in write.edits for line in _pending_lines(edit))


def describe_waiting(writes: Sequence[PendingWrite]) -> str:
    lines = []
    for write in writes:
        note = f" ({write.note})" if write.note else ""
        note += f", committed by {excerpt(write.author)}" if write.author else ""
        lines += [
            printable(f"{write.id}  {write.pool}  from {write.source}, {write.time}{note}"),
            describe_edits(write),
        ]
    return "\n".join(lines) or NOTHING_WAITS


def quoted_starts(entries: Sequence[Entry]) -> str:
    return ", ".join(f'"{excerpt(entry.text)}"' for entry in entries)


def describe_overflow(pool: str, entries: Sequence[Entry]) -> str:
    """The line that tells the user which entries were archived for lack of room."""
    what = "this" if len(entries) == 1 else "these"
    return printable(f'Pool "{pool}" is full, so {what} went to its archive: {quoted_starts(entries)}')


def describe_decided(decided: Decided) -> str:
    if not decided.writes:
        return NOTHING_WAITS
    done = Counter(write.pool for write in decided.writes if write.id not in decided.refused)
    verb = "Rejected" if decided.decision == "reject" else "Approved"
    pools = dict.fromkeys(write.pool for write in decided.writes)
    lines = [f'{verb} {counted(done[pool], "change")} for "{pool}".' for pool in pools]
    lines += [describe_overflow(pool, entries) for pool, entries in decided.overflow.items()]
    lines += [printable(f"{write_id} still waits. {error}") for write_id, error in decided.refused.items()]
    lines += [printable(line) for change in decided.changes for line in describe_narrowed_by(change)]
    return "\n".join(lines)


def mark_made(edit: Edit) -> str | None:
    """For an edit that left the entry's content as it was: "confirmed", or the new audience. None for any other."""
    before, after = edit.before, edit.after
    if not (before and after and before.in_full == after.in_full):
        return None
    if before.audience != after.audience:
        return AUDIENCE_WORDS[after.audience]
    if before.imported != after.imported and before.updated == after.updated:
        return "follows its source"
    if before.distinct_from != after.distinct_from and before.updated == after.updated:
        return "no repeat"
    return "confirmed"


def _edit_lines(edit: Edit, *, named: bool) -> list[str]:
    prefix = f"{edit.label}: " if named else ""
    if edit.after and (mark := mark_made(edit)):
        return [hanging(f"  = {prefix}", f"[{mark}] {edit.after.text}")]
    return difference(_in_full(edit.before), _in_full(edit.after), prefix)


def describe_change(change: Change) -> list[str]:
    action = f"undo of {change.undoes}" if change.undoes else change.action
    pools = " -> ".join(change.renamed) if change.renamed else ", ".join(change.pools)
    if change.interrupted:
        pools += " (interrupted)"
    named = len(change.edited) > 1 or any(edit.archived for edit in change.edits)
    edits = [line for edit in change.edits for line in _edit_lines(edit, named=named)]
    return [f"{change.id}  {change.time}  {change.source}  {action}  {pools}", *edits]


def with_keys(entry: Entry) -> str:
    """The text, and a line for each of its keys."""
    keys = {
        "paths": ", ".join(entry.patterns),
        "topic": entry.topic_name,
        "when": " | ".join(entry.cues),
        "stop": " | ".join(entry.stops),
        "until": entry.last_day,
    }
    return "\n".join([entry.text, *(f"[{key}: {value}]" for key, value in keys.items() if value)])


def describe_entry(entry: Entry, stale: Sequence[str] = ()) -> str:
    lines = [with_audience(entry, with_keys(entry))]
    if stale:
        lines.append(f"[may be out of date: {'; '.join(stale)}]")
    return hanging(f"{excerpt(entry.id, 24):12}  {entry.updated[:10]}  ", "\n".join(lines))


def describe_undone(original: Change, undo: Change) -> str:
    return printable("\n".join([f"Undid {original.id} ({original.action}, {original.time}):", *describe_change(undo)]))


def pool_json(row: PoolSummary) -> dict[str, object]:
    return {
        "name": row.name,
        "kind": kind_of(row.name),
        "chars": row.budget.chars,
        "limit": row.budget.limit,
        "entries": row.entries,
        "archived": row.archived,
        "active": row.active,
        "path": str(row.path),
        **({"error": row.error} if row.error else {}),
        **({"archive_error": row.archive_error} if row.archive_error else {}),
    }


def _edit_json(edit: Edit | PendingEdit) -> dict[str, object]:
    return {
        "before": edit.before and edit.before.text,
        "after": edit.after and edit.after.text,
        **audience_json(edit.after),
    }


def change_json(change: Change) -> dict[str, object]:
    edits = [{"pool": edit.pool, **archived_json(edit.archived), **_edit_json(edit)} for edit in change.edits]
    facts = change.model_dump(mode="json", include={"id", "time", "source", "action", "undoes", "renamed"})
    return {**facts, "interrupted": change.interrupted, "pools": change.pools, "edits": edits}


def pending_json(write: PendingWrite) -> dict[str, object]:
    edits = [{**_edit_json(edit), **archived_json(edit.archived)} for edit in write.edits]
    return {**write.model_dump(mode="json", include={"id", "pool", "source", "time", "note", "author"}), "edits": edits}


def describe_repeat(before: Entry, after: Entry) -> str:
    """What an add has done to the entry that had its text already, as in "is now archived". Empty if nothing."""
    effects = {
        "is now archived": after.is_archived and not before.is_archived,
        "is now loaded": before.is_archived and not after.is_archived,
        "has more paths now": set(after.patterns) > set(before.patterns),
        "has other paths now": not set(after.patterns) >= set(before.patterns),
        "has the topic, cues, stops or date that were given": after.recall_keys != before.recall_keys,
        f"is now {AUDIENCE_WORDS[after.audience]}": after.is_declared_private
        and (after.audience != before.audience or not before.is_declared_private),
    }
    return " and ".join(effect for effect, has_happened in effects.items() if has_happened)
