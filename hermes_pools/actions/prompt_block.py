"""What a model sees of a project's pool: scanned, and quoted so that no entry can pose as anything else."""

import re
import unicodedata

from ..base.text import printable
from ..pools.entries import DELIMITER, Entry
from ..pools.profile import Profile
from ..pools.store import Pool

RULE = "═" * 46


_POSING = re.compile(r"§$|[\W_]*(PROJECT MEMORY|MEMORY \(|USER PROFILE)|.*\[\d+% [^\]]{1,40}chars\]", re.IGNORECASE)


def header(pool: Pool) -> str:
    return f"PROJECT MEMORY: {pool.name} [{pool.budget}]"


def visible_text(profile: Profile, entry: Entry) -> str:
    """What a model may see of an entry, in the prompt or in a tool result."""
    if threats := profile.scan(entry.text):
        # A hand-typed id is as untrusted as the text.
        handle = f' (old_text "{entry.id}" picks it)' if re.fullmatch("[0-9a-f]{8,}", entry.id) else ""
        return f"[BLOCKED: an entry that matches threat patterns: {', '.join(threats)}{handle}]"
    return entry.text


def _quoted(text: str) -> str:
    """Keep an entry from ending itself or starting another block."""
    lines = re.sub("═{3,}", "---", printable(text)).split("\n")
    posing = (_POSING.match(unicodedata.normalize("NFKC", line).strip()) for line in lines)
    return "\n".join(f"> {line}" if poses else line for line, poses in zip(lines, posing, strict=True))


def render_block(profile: Profile, pool: Pool) -> str:
    body = DELIMITER.join(_quoted(visible_text(profile, entry)) for entry in pool.entries)
    return f"{RULE}\n{header(pool)}\n{RULE}" + (body and f"\n{body}")


def unloaded_block(name: str) -> str:
    return f"{RULE}\nPROJECT MEMORY: {name} [could not be loaded; the user can see why with /pools]\n{RULE}"
