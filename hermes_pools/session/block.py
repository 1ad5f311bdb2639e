"""What a model sees of a project's pool: scanned, and quoted so that no entry can pose as anything else."""

import re
import unicodedata
from collections.abc import Sequence

from ..base.strings import counted, printable
from ..pools.entries import NO_TOPIC, Entry
from ..pools.names import GLOBAL, USER
from ..pools.profile import Profile
from ..pools.search.archives import Topic
from ..pools.store import Pool
from ..projects.sessions import most_recent_first
from ..stale.engine import why_stale, with_note

RULE = "═" * 46
NAMES_CHARS = TOPICS_CHARS = 400
_HANDLE_CHARS = 300
_SHARED_TITLES = {GLOBAL: "MEMORY (true in every project)", USER: "USER PROFILE (who the user is)"}


_POSING = re.compile(r"§$|[\W_]*(PROJECT MEMORY|MEMORY \(|USER PROFILE)|.*\[\d+% [^\]]{1,40}chars\]", re.IGNORECASE)


def _title(name: str) -> str:
    return _SHARED_TITLES.get(name) or f"PROJECT MEMORY: {name}"


def header(pool: Pool) -> str:
    return f"{_title(pool.name)} [{pool.budget}]"


def handle(entry: Entry) -> str:
    """An `old_text` that picks the entry. A hand-typed id is as untrusted as the text, and may not be unique."""
    return entry.id if re.fullmatch("[0-9a-f]{8,}", entry.id) else entry.text[:_HANDLE_CHARS]


def _visible_text(profile: Profile, entry: Entry, stale: Sequence[str]) -> str:
    """What a model may see of an entry, in the prompt or in a tool result."""
    if threats := profile.scan(entry.text):
        picked_by = f' (old_text "{entry.id}" picks it)' if handle(entry) == entry.id else ""
        return f"[BLOCKED: an entry that matches threat patterns: {', '.join(threats)}{picked_by}]"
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


def framed(*lines: str) -> str:
    """The head of a block. Its entries follow, each quoted, with the delimiter between them."""
    return "\n".join(filter(None, (RULE, *lines, RULE)))


def may_be_named(profile: Profile, project: str) -> bool:
    """A name goes into the prompt, and may come from a stranger's marker."""
    return not profile.scan(project)


def names_line(profile: Profile, names: list[str]) -> str:
    line, shown = "Projects with their own memory, which the memory tool takes as `project`: ", list[str]()
    for name in most_recent_first(profile, names):
        if len(line + ", ".join([*shown, name])) > NAMES_CHARS - len(f" and {len(names):,} more."):
            break
        if may_be_named(profile, name):
            shown.append(name)
    more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
    return f"{line}{', '.join(shown)}{more}." if shown else ""


def named_topics(profile: Profile, topics: Sequence[Topic], room: int = TOPICS_CHARS) -> str:
    """The topics with their counts. If they do not all fit, the largest are named and the others are counted."""
    others = [topic for topic in topics if topic.name != NO_TOPIC]
    without = [f"{NO_TOPIC} ({topic.entries:,} without a topic)" for topic in topics if topic.name == NO_TOPIC]

    def listed(named: Sequence[Topic]) -> str:
        left = sum(topic.entries for topic in others) - sum(topic.entries for topic in named)
        rest = [f"{counted(len(others) - len(named), 'more topic')} ({left:,})"] if left else []
        return ", ".join([*(f"{printable(topic.name)} ({topic.entries:,})" for topic in named), *rest, *without])

    named: list[Topic] = []
    for topic in others:
        if len(listed([*named, topic])) > room:
            break
        if not profile.scan(topic.name):
            named.append(topic)
    return listed(named)


def topics_line(profile: Profile, topics: Sequence[Topic], how_to_read: str) -> str:
    frame = f"Archived topics: {{}}. Before you work on one, read it: {how_to_read}."
    return quoted(frame.format(named_topics(profile, topics, TOPICS_CHARS - len(frame))))


def unloaded_block(name: str, diagnosis: str) -> str:
    return framed(f"{_title(name)} [could not be loaded; the user can see why with {diagnosis}]")
