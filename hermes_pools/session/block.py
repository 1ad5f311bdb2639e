"""What a model sees of a project's pool: scanned, and quoted so that no entry can pose as anything else."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ..base.errors import PoolsError
from ..base.strings import counted, printable
from ..pools.actor import Actor
from ..pools.entries import DELIMITER, Entry
from ..pools.names import GLOBAL, USER
from ..pools.profile import Profile
from ..pools.search.archives import archived_count, archived_entries
from ..pools.store import Pool, read_pool
from ..projects.sessions import most_recent_first
from ..stale.engine import why_stale, with_note
from .reach import Reach, Standing

RULE = "═" * 46
NAMES_CHARS = 400
_SHARED_TITLES = {GLOBAL: "MEMORY (true in every project)", USER: "USER PROFILE (who the user is)"}


_POSING = re.compile(r"§$|[\W_]*(PROJECT MEMORY|MEMORY \(|USER PROFILE)|.*\[\d+% [^\]]{1,40}chars\]", re.IGNORECASE)


def _title(name: str) -> str:
    return _SHARED_TITLES.get(name) or f"PROJECT MEMORY: {name}"


def header(pool: Pool) -> str:
    return f"{_title(pool.name)} [{pool.budget}]"


def _visible_text(profile: Profile, entry: Entry, stale: Sequence[str]) -> str:
    """What a model may see of an entry, in the prompt or in a tool result."""
    if threats := profile.scan(entry.text):
        # A hand-typed id is as untrusted as the text.
        handle = f' (old_text "{entry.id}" picks it)' if re.fullmatch("[0-9a-f]{8,}", entry.id) else ""
        return f"[BLOCKED: an entry that matches threat patterns: {', '.join(threats)}{handle}]"
    return with_note(entry.text, stale)


def shown_texts(profile: Profile, project: str, entries: Sequence[Entry]) -> list[str]:
    """Every entry of a pool or its archive that a model sees goes through here."""
    stale = why_stale(profile, project, entries)
    return [_visible_text(profile, entry, stale.get(entry.id, ())) for entry in entries]


def quoted(text: str) -> str:
    """Keep an entry from ending itself or starting another block."""
    lines = re.sub("═{3,}", "---", printable(text)).split("\n")
    posing = (_POSING.match(unicodedata.normalize("NFKC", line).strip()) for line in lines)
    return "\n".join(f"> {line}" if poses else line for line, poses in zip(lines, posing, strict=True))


def count_if_readable(profile: Profile, name: str) -> int:
    """The number of archived entries. A broken archive, which the banner reports, must not keep its pool out."""
    with suppress(PoolsError):
        return archived_count(profile, name)
    return 0


def has_archived(profile: Profile, actor: Actor, name: str) -> bool:
    """Whether the archive has an entry that the actor may read."""
    if actor.sees_private:
        return bool(count_if_readable(profile, name))
    with suppress(PoolsError):
        return any(map(actor.may_read, archived_entries(profile, name)))
    return False


def framed(heading: Sequence[str], quoted_texts: Sequence[str]) -> str:
    return "\n".join(filter(None, (RULE, *heading, RULE, DELIMITER.join(quoted_texts))))


def _archive_line(profile: Profile, reader: Actor, name: str) -> str:
    if not has_archived(profile, reader, name):
        return ""
    # The number counts private entries too.
    more = counted(count_if_readable(profile, name), "more entry") if reader.sees_private else "More entries are"
    return f'{more} archived; the memory tool\'s action="search" finds them.'


def render_block(profile: Profile, reader: Actor, pool: Pool, note: str = "") -> str:
    texts = shown_texts(profile, pool.name, list(filter(reader.may_read, pool.entries)))
    return framed([header(pool), note, _archive_line(profile, reader, pool.name)], list(map(quoted, texts)))


def may_be_named(profile: Profile, project: str) -> bool:
    """A name goes into the prompt, and may come from a stranger's marker."""
    return not profile.scan(project)


def _names_line(profile: Profile, names: list[str]) -> str:
    line, shown = "Projects with their own memory, which the memory tool takes as `project`: ", list[str]()
    for name in most_recent_first(profile, names):
        if len(line + ", ".join([*shown, name])) > NAMES_CHARS - len(f" and {len(names):,} more."):
            break
        if may_be_named(profile, name):
            shown.append(name)
    more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
    return f"{line}{', '.join(shown)}{more}." if shown else ""


class SystemText(NamedTuple):
    block: str
    offers_others: bool  # Whether the tool should take `project`.
    is_complete: bool = True  # False if a pool could not be read, and should be tried again.


def system_text(profile: Profile, standing: Standing) -> SystemText:
    """What a session's system prompt gains: its pools or, without a project, the names of those that it can reach."""
    if standing.project is None:
        others = standing.others(profile)
        return SystemText(_names_line(profile, others) if profile.settings.follow else "", bool(others))
    notes = {standing.project: ""}
    for name, _ in standing.companions(profile)[0]:
        if may_be_named(profile, name):
            notes[name] = f'It applies here too. To change it, give the memory tool project="{name}".'
    blocks, is_complete = [], True
    for name, note in notes.items():
        try:
            blocks.append(render_block(profile, standing.reader, read_pool(profile, name), note))
        except PoolsError:
            blocks.append(unloaded_block(name))
            is_complete = False
    return SystemText("\n\n".join(blocks), standing.reach is Reach.ALL or len(notes) > 1, is_complete)


def unloaded_block(name: str, diagnosis: str = "/pools") -> str:
    return framed([f"{_title(name)} [could not be loaded; the user can see why with {diagnosis}]"], [])
