"""Facts from Markdown that a person or another agent has written: one page, or a folder of topics with an index."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from ...base.errors import Unreadable
from ...base.text import excerpt
from ...bridge.claude.front_matter import types_of
from ...bridge.claude.topics import INDEX, topic_files
from ...pools.entries import Entry
from .found import Fact, Found, check_length, read_source
from .outline import Passage, passages

_LONGEST_TITLE = 120
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[ \t]*\n|#.*\n)*+[\w\"'-]+[ \t]*:(?:.*\n)+?)---[ \t]*(?:\n|$)")
_DESCRIPTION = re.compile(r"^description:[ \t]*([^\s>|].*)", re.MULTILINE)
# A heading of these words alone names the file, and says nothing about the facts in it.
_FILE_WORDS = frozenset(
    "added agent agents auto claude code codex context for gemini guide guidelines index instructions local md "
    "memories memory notes project repository the".split()
)
_PERSONAL_TITLE = re.compile(
    r"\b(?:(?:user|personal|my)(?:'s)? (?:preferences?|prefs|profile|notes|setup)|about (?:me|the user))\b"
    r"|^(?:user|personal|private|preferences)$",
    re.IGNORECASE,
)
_PERSONAL_FILE = re.compile(r"user\.md|user_.*\.md|.*\.local\.md", re.IGNORECASE)
_BLOCK_START = re.compile(r"```|~~~|\||\d+[.)] |>|    |\t")
_LINK_FIRST = re.compile(r"[*_]*(?:\[[^\[\]\n]*\]\(<?(?:\./)?[^/:()\n]+\.md[#>)]|\[\[)")
_FILE_NAME = re.compile(r"(?<![\w%.-])[\w%.-]+\.md\b")


def is_personal_file(path: Path) -> bool:
    return bool(_PERSONAL_FILE.fullmatch(path.name))


def fact_of(passage: Passage, titles: Sequence[str], *, private: bool = False) -> Fact:
    """The passage after these titles of its headings, as in "Tests > Database: Reset it first."."""
    labels = [*(heading.title for heading in passage.headings), passage.lead_in]
    private = private or any(_PERSONAL_TITLE.search(label.strip("*_: ")) for label in labels)
    context = " > ".join(excerpt(title.rstrip(":： "), _LONGEST_TITLE) for title in titles)
    opening = " ".join(filter(None, [context and f"{context}:", passage.lead_in]))
    gap = "\n" if _BLOCK_START.match(passage.text) else " "
    return Fact(Entry(text=opening + gap + passage.text, private=private), wording=passage.text)


def _telling_titles(passage: Passage, pool: str, *, has_one_title: bool) -> list[str]:
    headings = passage.headings
    if has_one_title and len(headings) > 1 and headings[0].level == 1:
        headings = headings[1:]
    plain = _FILE_WORDS.union(re.findall(r"\w+", pool.casefold()))
    return [each.title for each in headings if not plain.issuperset(re.findall(r"\w+", each.title.casefold()))]


def page_facts(text: str, path: Path, pool: str, *, private: bool = False) -> list[Fact]:
    check_length(text, path)
    front_matter = _FRONT_MATTER.match(text)  # Only keys make one. A page may also start with a rule.
    keys, body = (front_matter[1], text[front_matter.end() :]) if front_matter else ("", text)
    types = types_of(text) if front_matter else set()
    private = private or "user" in types or (not types and is_personal_file(path))
    found = passages(body)
    if not found and (description := _DESCRIPTION.search(keys)):
        found = [Passage((), description[1].strip().strip("\"'"))]
    titles = {each.headings[0] for each in found if each.headings and each.headings[0].level == 1}
    return [
        fact_of(each, _telling_titles(each, pool, has_one_title=len(titles) == 1), private=private) for each in found
    ]


def _own_facts_of_index(index: list[Fact], topics: dict[str, list[Fact]]) -> list[Fact]:
    """Leave out the lines that only point to a topic. One that names a personal topic is as private as that is."""
    personal = {name for name, facts in topics.items() if any(fact.entry.private for fact in facts)}
    own = []
    for fact in index:
        line = fact.wording or ""
        first = _FILE_NAME.match(line.lstrip("*`"))
        if not _LINK_FIRST.match(line) and not (first and first[0] in topics):
            is_personal = not personal.isdisjoint(map(unquote, _FILE_NAME.findall(line)))
            own.append(fact._replace(entry=fact.entry.but(private=True)) if is_personal else fact)
    return own


def read_memory_folders(folders: Sequence[Path], pool: str) -> Found:
    """Each has an index and topic files. A file that cannot be read does not keep the others out."""
    facts, notes = [], []
    for folder in folders:
        topics: dict[str, list[Fact]] = {}
        for name in (INDEX, *topic_files(folder)):
            try:
                topics[name] = page_facts(read_source(folder / name) or "", folder / name, pool)
            except Unreadable as error:
                notes.append(f"Passed over one file. {error}")
        facts += _own_facts_of_index(topics.pop(INDEX, []), topics)
        facts += [fact for each in topics.values() for fact in each]
    return Found(facts, list(folders), notes)
