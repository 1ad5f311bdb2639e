"""Facts from a file or a folder: our Markdown export, a pool file, Hermes' `§` format, or anyone's Markdown."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..base.agents import AGENTS
from ..base.documents import parse_json, to_model
from ..base.errors import PoolsError, Unreadable, command
from ..base.files import MAX_ARCHIVE_BYTES, decode, read_bytes, unreadable
from ..base.paths import short_path
from ..base.strings import excerpt, unix_lines
from ..bridge.claude.topics import INDEX, topic_files, types_of
from ..bridge.files.markdown import fenced
from ..pools.entries import Entry, PoolFile
from ..pools.names import USER, name_key
from ..text.outline import Passage, passages
from . import drafts, export
from .export import ExportedPool

MAX_LINES = 200_000


class Fact(NamedTuple):
    entry: Entry  # It has no id yet, and dates only if the source has them.
    archived: bool = False
    wording: str | None = None  # The text without its headings. None for what was an entry already, and is exact.


class Found(NamedTuple):
    facts: list[Fact]
    places: list[Path]  # The files or folders that were read.
    notes: Sequence[str] = ()  # What was passed over, and why.


def read_source(path: Path) -> str | None:
    """A text file with plain line ends, or None if there is no such file."""
    data = read_bytes(path, MAX_ARCHIVE_BYTES)
    if data is None:
        return None
    is_binary = b"\0" in data and json.detect_encoding(data) == "utf-8"  # Text in UTF-16 has zero bytes too.
    if is_binary or "\0" in (text := decode(data, path)):
        raise unreadable(path, "it is a binary file, not text", "Give a Markdown, text or pool file")
    # Files that were joined with `cat` have a byte order mark at the start of each part.
    return unix_lines(text).replace("\n\ufeff", "\n")


def check_length(text: str, path: Path) -> None:
    """Markdown is slow to parse, so it has a limit of its own."""
    if text.count("\n") > MAX_LINES:
        raise unreadable(path, f"it has more lines than the limit of {MAX_LINES:,}", "Split it")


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


_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{]|\[\s*\]\s*$)')


def _section(data: object, path: Path) -> ExportedPool:
    pool = to_model(data, PoolFile, path)
    # Only its place tells an archive's file from a pool's, in Hermes' home as in a repository.
    if path.absolute().parent.parts[-2:] in (("projects", "archive"), ("memory", "archive")):
        return ExportedPool(pool.name, [], pool.entries)
    if (archive := (pool.model_extra or {}).get("archive")) is not None:
        return ExportedPool(pool.name, pool.entries, to_model(archive or [], PoolFile, path).entries)
    # Nothing says what is archived, and paths have an effect only there.
    scoped = [entry for entry in pool.entries if entry.patterns]
    return ExportedPool(pool.name, [entry for entry in pool.entries if not entry.patterns], scoped)


def _json_sections(text: str, path: Path) -> list[ExportedPool]:
    data = parse_json(text, path)
    if isinstance(data, dict) and isinstance(data.get("pools"), list):
        return [_section(each, path) for each in data["pools"]]
    return [_section(data, path)]


def _from_sections(sections: Sequence[ExportedPool], path: Path, pool: str) -> Found:
    """A file with one pool may go into any. Of a file with several, each goes only into the pool of its own name."""
    notes = []
    if len(sections) > 1:
        others = ", ".join(excerpt(each.pool) for each in sections if name_key(each.pool) != name_key(pool))
        sections = [each for each in sections if name_key(each.pool) == name_key(pool)]
        how = f"Import each into the pool of its name: {command('import', str(path), '--project', 'NAME')}"
        if not sections:
            raise PoolsError(f'{short_path(path)} holds several pools ({others}), and none is "{pool}". {how}')
        notes = [f"The file also holds other pools ({others}). {how}"] if others else []
    facts = []
    for name, loaded, archived in sections:
        is_personal = name == USER != pool
        for entries, is_archived in ((loaded, False), (archived, True)):
            facts += [Fact(entry.declared_for("private") if is_personal else entry, is_archived) for entry in entries]
    return Found(facts, [path], notes)


def _is_personal(path: Path) -> bool:
    """Whether it holds the user's own instructions for all projects, as ~/.claude/CLAUDE.md does."""
    return path.parent.resolve() in (agent.home().resolve() for agent in AGENTS.values())


def _is_in_hermes_format(text: str, path: Path) -> bool:
    # With a single entry, one of Hermes' own files has no "§".
    is_hermes_file = path.name in ("MEMORY.md", "USER.md") and path.with_name(f"{path.name}.lock").exists()
    if is_hermes_file or drafts.is_draft(text):
        return True
    lines = text.split("\n") if "§" in text else []
    return any(line.strip() == "§" and not is_code for line, is_code in zip(lines, fenced(lines), strict=True))


def read(path: Path, pool: str) -> Found:
    text = read_source(path)
    if text is None:
        raise PoolsError(f"There is no file {short_path(path)}. Give a file, or one of claude, codex and gemini.")
    if not text.strip():
        raise PoolsError(
            f"{short_path(path)} is empty, so there is nothing to import. Check that it is the right file."
        )
    if path.suffix.lower() == ".json" or _JSON_START.match(text):
        return _from_sections(_json_sections(text, path), path, pool)
    check_length(text, path)
    if signature := export.SIGNATURE.search(text):
        head = text[: signature.start()]
        found = _from_sections(export.parse(text[len(head) :], path, head.count("\n") + 1), path, pool)
        return found._replace(facts=[*page_facts(head, path, pool), *found.facts])
    if _is_in_hermes_format(text, path):
        is_personal = (is_personal_file(path) or _is_personal(path)) and pool != USER
        parts = drafts.parse(drafts.trimmed(text))
        entries = (
            part.with_keys(Entry(text=part.text).declared_for("private" if is_personal else part.audience))
            for part in parts
        )
        return Found([Fact(entry, wording=entry.text) for entry in entries], [path])
    if _is_codex_memory(text):
        raise PoolsError(
            f"{short_path(path)} is Codex's memory of all projects. To take this project's part, "
            f"run {command('import', 'codex')}, with CODEX_HOME set if the file is in another home."
        )
    return Found(page_facts(text, path, pool, private=_is_personal(path)), [path])


def _is_codex_memory(text: str) -> bool:
    return "\napplies_to: cwd=" in text and text.lstrip().startswith("# Task Group")
