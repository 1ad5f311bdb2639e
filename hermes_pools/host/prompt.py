"""The project block, and its place in the system prompt."""

import re
import unicodedata

from ..pools.entries import DELIMITER, Budget, Entry
from ..pools.profile import Profile
from ..pools.store import Pool
from ..pools.text import printable

RULE = "═" * 46
_GLOBAL_TITLE = f"{RULE}\nMEMORY (your personal notes) ["
_USER_TITLE = f"{RULE}\nUSER PROFILE ("
_FIGURES = re.compile(rf"\d+% (—|--) ([\d,]+)/[\d,]+ chars(?=\]\n{RULE}\n)")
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


def global_figures(text: str) -> re.Match[str] | None:
    start = text.rfind(_GLOBAL_TITLE)
    return _FIGURES.match(text, start + len(_GLOBAL_TITLE)) if start >= 0 else None


def revise(text: str, figures: re.Match[str] | None, block: str, global_limit: int | None) -> str:
    """Put the block after Hermes' global one, whose `figures` are given, and correct the limit there."""
    if figures is None:
        if not block:
            return text
        at = max(text.rfind(f"\n\n{_USER_TITLE}"), -1)
        at = at if at >= 0 else text.rfind("\n\nConversation started:")
        return f"{text[:at]}\n\n{block}{text[at:]}" if at >= 0 else f"{text}\n\n{block}".lstrip("\n")
    chars = int(figures[2].replace(",", ""))
    shown = figures[0]
    if global_limit:
        budget = Budget(chars, global_limit)
        shown = f"{budget.percent}% {figures[1]} {budget.fraction} chars"
    head, start, end = figures.start() - len(_GLOBAL_TITLE), figures.start(), figures.end()
    if not block:
        return text[:start] + shown + text[end:]
    after = end + len(f"]\n{RULE}\n") + chars
    if after == len(text) or text.startswith("\n\n", after):
        return "".join((text[:start], shown, text[end:after], "\n\n", block, text[after:]))
    # Hermes rewords the prompt for some providers, and then the count no longer says where its block ends.
    return "".join((text[:head], block, "\n\n", text[head:start], shown, text[end:]))
