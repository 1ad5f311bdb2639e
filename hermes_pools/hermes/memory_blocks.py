"""Hermes' own MEMORY and USER PROFILE blocks in a system prompt, and replacing their entries for a guest.

Hermes' blocks may be of an older state of its files, or reworded for a provider. So no entry is picked out of them:
all of them go, and those that the guest may have take their place.
"""

import re
from collections.abc import Mapping

from .request_shapes import Request, with_revised_system_texts

_POOLS = {"MEMORY (your personal notes)": "global", "USER PROFILE (who the user is)": "user"}
# For a provider that takes only ASCII, Hermes drops the rules and the dash.
_HEADER = re.compile(
    rf"^(?P<rule>═+\n)?(?P<title>{'|'.join(map(re.escape, _POOLS))}) "
    r"\[\d+% (?P<dash>\S*) (?P<chars>\d[\d,]*)/(?P<limit>\d[\d,]*) chars\]\n═*\n",
    re.MULTILINE,
)
_GAP = "\n\n"
_AFTER_MEMORY = f"{_GAP}Conversation started:"


def _end_by_count(text: str, headers: list[re.Match[str]]) -> int | None:
    """Where the last block ends, going by the headers' counts. None if they do not fit the text."""
    end = headers[0].start() - len(_GAP)
    for header in headers:
        if header.start() != end + len(_GAP) or not header["rule"]:
            return None
        end = header.end() + int(header["chars"].replace(",", ""))
    if end == len(text) or text.startswith(_GAP, end):
        return end
    return None


def _end_of_blocks(text: str, headers: list[re.Match[str]]) -> int:
    """Where Hermes' last block ends. In doubt, this errs towards the end of the text."""
    if end := _end_by_count(text, headers):
        return end
    after = text.rfind(_AFTER_MEMORY)
    if after > headers[-1].start():
        return after
    return len(text)


def _block(header: re.Match[str], entries: str) -> str:
    """A block with these entries, under a header like this one."""
    rule = header["rule"] or ""
    limit = int(header["limit"].replace(",", ""))
    percent = min(100, len(entries) * 100 // max(limit, 1))
    figures = f"{percent}% {header['dash']} {len(entries):,}/{limit:,} chars"
    return f"{rule}{header['title']} [{figures}]\n{rule}{entries}"


def _with_entries(text: str, entries: Mapping[str, str]) -> str:
    headers = list(_HEADER.finditer(text))
    if not headers:
        return text
    blocks: dict[str, str] = {}
    for header in headers:
        pool = _POOLS[header["title"]]
        if entries.get(pool):
            blocks.setdefault(pool, _block(header, entries[pool]))
    before = text[: headers[0].start()]
    after = text[_end_of_blocks(text, headers) :]
    if not blocks:
        return before + after.removeprefix(_GAP)
    return before + _GAP.join(blocks.values()) + after


def with_shared_memory(request: Request, mode: str, entries: Mapping[str, str]) -> Request:
    """The request with these entries in Hermes' blocks, by pool. The block of a pool without any goes."""
    return with_revised_system_texts(request, mode, lambda text: _with_entries(text, entries))
