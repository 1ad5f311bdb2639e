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
# A line that looks like the delimiter, or like the head of a block.
_POSING = re.compile(r"§$|[\W_]*(PROJECT MEMORY|MEMORY \(|USER PROFILE)|.*\[\d+% [^\]]{1,40}chars\]", re.IGNORECASE)


def _title(name: str) -> str:
    return _SHARED_TITLES.get(name) or f"PROJECT MEMORY: {name}"


def header(pool: Pool) -> str:
    return f"{_title(pool.name)} [{pool.budget}]"


def handle(entry: Entry) -> str:
    """An `old_text` that picks the entry. A hand-typed id is as untrusted as the text, and may not be unique."""
    if re.fullmatch("[0-9a-f]{8,}", entry.id):
        return entry.id
    return entry.text[:_HANDLE_CHARS]


def _visible_text(profile: Profile, entry: Entry, stale: Sequence[str]) -> str:
    """What a model may see of an entry, in the prompt or in a tool result."""
    threats = profile.scan(entry.text)
    if not threats:
        return with_note(entry.text, stale)
    placeholder = f"BLOCKED: an entry that matches threat patterns: {', '.join(threats)}"
    if handle(entry) == entry.id:
        placeholder += f' (old_text "{entry.id}" picks it)'
    return f"[{placeholder}]"


def shown_texts(profile: Profile, project: str, entries: Sequence[Entry]) -> list[str]:
    """The entries' texts, scanned and with their notes. Every entry that a model sees goes through here."""
    stale = why_stale(profile, project, entries)
    return [_visible_text(profile, entry, stale.get(entry.id, ())) for entry in entries]


def quoted(text: str) -> str:
    """Keep an entry from ending itself or starting another block."""
    lines = []
    for line in re.sub("═{3,}", "---", printable(text)).split("\n"):
        if _POSING.match(unicodedata.normalize("NFKC", line).strip()):
            line = f"> {line}"
        lines.append(line)
    return "\n".join(lines)


def framed(*lines: str) -> str:
    """The head of a block. Its entries follow, each quoted, with the delimiter between them."""
    return "\n".join(filter(None, (RULE, *lines, RULE)))


def may_be_named(profile: Profile, project: str) -> bool:
    """Whether a project's name is safe in the prompt. It may come from a stranger's marker."""
    return not profile.scan(project)


def names_line(profile: Profile, names: list[str]) -> str:
    """The line that names other projects, as many as fit and the most recently used first."""
    opening = "Projects with their own memory, which the memory tool takes as `project`: "
    room = NAMES_CHARS - len(opening) - len(f" and {len(names):,} more.")
    shown: list[str] = []
    for name in most_recent_first(profile, names):
        if len(", ".join([*shown, name])) > room:
            break
        if may_be_named(profile, name):
            shown.append(name)
    if not shown:
        return ""
    line = opening + ", ".join(shown)
    if len(shown) < len(names):
        line += f" and {len(names) - len(shown):,} more"
    return f"{line}."


def _topic_list(topics: Sequence[Topic], named: Sequence[Topic]) -> str:
    """The named topics, then a count of the other topics, and then one of the entries that have no topic."""
    items = [f"{printable(topic.name)} ({topic.entries:,})" for topic in named]
    listed_apart = {NO_TOPIC, *(topic.name for topic in named)}
    unnamed = [topic for topic in topics if topic.name not in listed_apart]
    if unnamed:
        entries = sum(topic.entries for topic in unnamed)
        items.append(f"{counted(len(unnamed), 'more topic')} ({entries:,})")
    for topic in topics:
        if topic.name == NO_TOPIC:
            items.append(f"{NO_TOPIC} ({topic.entries:,} without a topic)")
    return ", ".join(items)


def named_topics(profile: Profile, topics: Sequence[Topic], room: int = TOPICS_CHARS) -> str:
    """The topics with their counts. If they do not all fit, the largest are named and the others are counted."""
    named: list[Topic] = []
    for topic in topics:
        if topic.name == NO_TOPIC:
            continue
        if len(_topic_list(topics, [*named, topic])) > room:
            break
        if not profile.scan(topic.name):
            named.append(topic)
    return _topic_list(topics, named)


def topics_line(profile: Profile, topics: Sequence[Topic], how_to_read: str) -> str:
    """The line of a block that tells the model what the archive has."""
    frame = f"Archived topics: {{}}. Before you work on one, read it: {how_to_read}."
    room = TOPICS_CHARS - len(frame)
    return quoted(frame.format(named_topics(profile, topics, room)))


def unloaded_block(name: str, diagnosis: str) -> str:
    return framed(f"{_title(name)} [could not be loaded; the user can see why with {diagnosis}]")
