"""Facts from anyone's Markdown: an instruction file with what it includes, a folder of rules, or an agent's notes."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..base.agents import AGENTS
from ..base.errors import PoolsError, Unreadable
from ..base.files import MAX_ARCHIVE_BYTES, decode, read_bytes, unreadable
from ..base.git import Git, RepositoryRefused
from ..base.paths import short_path, true_path
from ..base.strings import excerpt, unix_lines
from ..bridge.claude.topics import INDEX, topic_files, types_of
from ..bridge.files.markdown import fenced
from ..pools.entries import MOST_TOPIC_CHARS, Entry
from ..pools.names import BUILT_IN
from ..pools.scopes import as_pattern
from ..projects.repository import repository_of
from ..text.instructions import (
    MOST_INCLUDE_LEVELS,
    RULE_WORD,
    InstructionPage,
    heading_as_topic,
    includes_of,
    name_as_words,
    page_of,
)
from ..text.outline import BARE_HEADING, Passage, introduces, is_sentence, passages

MAX_LINES = 200_000
MAX_FILES = 500


class Fact(NamedTuple):
    entry: Entry  # It has no id yet, and dates only if the source has them.
    archived: bool = False
    bare_text: str | None = None  # Without its headings. None for a stored entry, which must match to the letter.
    was_loaded: bool = False  # It was loaded in the pool that it comes from, and so may fill the budget again.
    file: Path | None = None  # The Markdown page that it stands in. None for a copy of a stored entry.
    passage: Passage | None = None  # What it was made of, if it was cut from a page.


class Skipped(NamedTuple):
    text: str
    why: str


class Found(NamedTuple):
    facts: list[Fact]
    places: list[Path]  # The files or folders that were read.
    notes: Sequence[str] = ()  # What the user may have to see to.
    skipped: Sequence[Skipped] = ()  # The passages that are not facts.
    files: Sequence[Path] = ()  # Every file that was read or looked for, includes too.
    unread: Sequence[Path] = ()  # Those of them that are missing or empty, or were passed over.
    passed_over: Sequence[Fact] = ()  # What Codex's memory has, but for other projects too.


def combined(parts: Iterable[Found]) -> Found:
    parts = list(parts)
    return Found(
        [fact for part in parts for fact in part.facts],
        [place for part in parts for place in part.places],
        [note for part in parts for note in part.notes],
        [each for part in parts for each in part.skipped],
        [file for part in parts for file in part.files],
        [file for part in parts for file in part.unread],
    )


def read_source(path: Path) -> str | None:
    """None if there is no such file."""
    data = read_bytes(path, MAX_ARCHIVE_BYTES)
    return None if data is None else source_text(data, path)


def source_text(data: bytes, path: Path, *, errors: str = "strict") -> str:
    """A file's content as text, with plain line ends."""
    is_binary = b"\0" in data and json.detect_encoding(data) == "utf-8"  # Text in UTF-16 has zero bytes too.
    if is_binary or "\0" in (text := decode(data, path, errors=errors)):
        raise unreadable(path, "it is a binary file, not text", "Give a Markdown, text or pool file")
    # Files that were joined with `cat` have a byte order mark at the start of each part.
    return unix_lines(text).replace("\n\ufeff", "\n")


def check_length(text: str, path: Path) -> None:
    """Markdown is slow to parse, so it has a limit of its own."""
    if text.count("\n") > MAX_LINES:
        raise unreadable(path, f"it has more lines than the limit of {MAX_LINES:,}", "Split it")


_LONGEST_SUBJECT = 60
# A heading of these words alone names the file, and says nothing about the facts in it.
_FILE_WORDS = frozenset(
    "added agent agents auto claude code codex context copilot for gemini guide guidelines index instructions local md "
    "memories memory notes project repository the".split()
)
_PERSONAL_FILE = re.compile(r"user\.md|user_.*\.md|.*\.(?:local|override)\.mdc?", re.IGNORECASE)
_BLOCK_START = re.compile(r"```|~~~|\||\d+[.)] |- |>|    |\t")
_LINK_FIRST = re.compile(r"[*_]*(?:\[[^\[\]\n]*\]\(<?(?:\./)?[^/:()\n]+\.md[#>)]|\[\[)")
_FILE_NAME = re.compile(r"(?<![\w%.-])[\w%.-]+\.md\b")


_FOR_THEIR_FOLDER = re.compile(r"(?:agents|claude|gemini|\.?hermes)(?:\.local|\.override)?\.md|\.cursorrules", re.I)
_FOR_A_PROJECT = re.compile(r"(?:readme|contributing|memory|copilot-instructions)\.md", re.IGNORECASE)
_AGENTS_FOLDERS = (".claude", ".cursor", ".github", ".gemini", ".codex", ".kiro", ".windsurf")


def is_ignored_by_git(path: Path) -> bool:
    """Whether git ignores the file or, if that is a symbolic link, the one that it leads to."""
    for spelling in dict.fromkeys([true_path(path.parent) / path.name, true_path(path)]):
        try:
            if repository_of(spelling.parent) and Git(spelling.parent).ignored([spelling.name]):
                return True
        except RepositoryRefused:  # To go on would give an ignored file's facts to the team.
            raise
        except PoolsError:
            continue
    return False


def is_personal_file(path: Path) -> bool:
    """By its name, or since it holds the user's own instructions for all projects, as ~/.claude/CLAUDE.md does."""
    homes = [*(true_path(agent.home()) for agent in AGENTS.values()), true_path(Path.home()) / ".cursor"]
    spellings = (true_path(path.parent) / path.name, true_path(path))
    is_in_a_home = any(home == each.parent or home / "rules" in each.parents for home in homes for each in spellings)
    return is_in_a_home or any(_PERSONAL_FILE.fullmatch(each.name) for each in spellings)


def fact_of(passage: Passage, titles: Sequence[str], *, private: bool = False, with_titles: bool = True) -> Fact:
    """The passage after these titles, as in "Tests > Database: Reset it first.". The first title is its topic."""
    private = private or passage.is_personal
    context = " > ".join(title.rstrip(":： ") for title in titles if with_titles)
    opening = " ".join(filter(None, [context and f"{context}:", passage.lead_in]))
    gap = "\n" if _BLOCK_START.match(passage.text) else " "
    topic = heading_as_topic(titles[0], MOST_TOPIC_CHARS) if titles else ""
    entry = Entry(text=opening + gap + passage.text, topic=topic or None)
    return Fact(entry.declared_for("private" if private else "team"), bare_text=passage.text, passage=passage)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _subject(page: InstructionPage, path: Path) -> str:
    """What a rule or a topic file without a title is about. Empty for any other file."""
    is_one_of_many = page.front_matter or path.parent.name in ("memory", "rules", "instructions", "steering")
    if not is_one_of_many or _FOR_THEIR_FOLDER.fullmatch(path.name) or _FOR_A_PROJECT.fullmatch(path.name):
        return ""
    given = (page.value(key) for key in ("title", "name", "description"))
    subject = next((each for each in given if 0 < len(each) <= _LONGEST_SUBJECT), path.name.partition(".")[0])
    return subject.rstrip(".") if " " in subject else name_as_words(subject)


def _is_fact(passage: Passage) -> bool:
    """Whether it says something. A heading with nothing under it does if it is a rule."""
    if passage.why_no_fact == BARE_HEADING:
        return bool(RULE_WORD.search(passage.text))
    return not passage.why_no_fact


def _is_preface(passage: Passage, page: Sequence[Passage]) -> bool:
    """Whether it is a word about the file before its first section: a subtitle, or a paragraph under "CLAUDE.md"."""
    if len(passage.headings) != 1 or passage.is_list or not passage.is_first or len(page[-1].headings) < 2:
        return False
    is_subtitle = passage.headings[0].level == 1 and not any(map(is_sentence, passage.text.split("\n")))
    is_short_subtitle = is_subtitle and len(passage.text) <= _LONGEST_SUBJECT
    return is_short_subtitle or passage.headings[0].title.lower().endswith(".md")


def page_facts(
    text: str,
    path: Path,
    pool: str,
    *,
    private: bool = False,
    scope: Sequence[str] = (),
    archived: bool = False,
    is_in_memory: bool = False,
) -> Found:
    """The page's own facts, without those that it includes. `is_in_memory` says that it is among an agent's notes."""
    if not text.strip():
        return Found([], [path], files=[path], unread=[path])
    check_length(text, path)
    page = page_of(text)
    types = types_of(text) if page.front_matter else set()
    private = private or "user" in types or (not types and is_personal_file(path))
    is_about_a_project = bool(_FOR_THEIR_FOLDER.fullmatch(path.name) or _FOR_A_PROJECT.fullmatch(path.name))
    is_note = (is_in_memory or bool(types) or path.parent.name == "memory") and not is_about_a_project
    kept, skipped = [], []
    for passage in passages(page.body, is_note=is_note):
        if _is_fact(passage):
            kept.append(passage)
        else:
            skipped.append(Skipped(excerpt(passage.text), passage.why_no_fact))
    if not kept and (description := page.value("description")):
        kept = [Passage((), description)]
    titles = {each.headings[0] for each in kept if each.headings and each.headings[0].level == 1}
    names_only_the_project = len(titles) == 1 and bool(
        (_FOR_THEIR_FOLDER.fullmatch(path.name) and not scope)
        or _FOR_A_PROJECT.fullmatch(path.name)
        or _words(pool) <= _words(min(titles).title)
    )
    # A page that is one text will say what it is about.
    is_one_paragraph = len(kept) == 1 and not (kept[0].is_list or kept[0].headings or _BLOCK_START.match(kept[0].text))
    subject = "" if titles else _subject(page, path)
    plain = _FILE_WORDS | _words(pool)
    facts = []
    for passage in kept:
        headings = passage.headings
        if names_only_the_project and len(headings) > 1 and headings[0].level == 1:
            headings = headings[1:]
        named = dict.fromkeys([subject, *(heading.title for heading in headings)])
        telling = [title for title in named if not plain.issuperset(_words(title))]
        if _is_preface(passage, kept):
            passage = passage._replace(is_aside=True)
        fact = fact_of(passage, telling, private=private, with_titles=not is_one_paragraph)
        topic = None if pool in BUILT_IN else fact.entry.topic
        entry = fact.entry.with_changes(topic=topic, paths=[*scope] or None)
        facts.append(fact._replace(entry=entry, archived=archived or bool(scope), file=path))
    notes = [unusable_value(path, setting, "The rule") for setting in page.unusable_values]
    return Found(facts, [path], notes, skipped, files=[path])


def unusable_value(path: Path, setting: str, owner: str) -> str:
    """The note about a setting, such as "until: soon", whose value means nothing here."""
    effect = "So it is kept from the team." if setting.lower().startswith("audience:") else "It has no effect."
    return f"{owner} in {short_path(path)} has a value that cannot be used ({excerpt(setting)}). {effect}"


def _scope(page: InstructionPage, path: Path, root: Path) -> list[str]:
    """The page's own patterns, limited to the folder that it is for, as kiosk/AGENTS.md is for kiosk."""
    parts = path.parent.relative_to(root).parts if path.is_relative_to(root) else ()
    agents_own = next((at for at, part in enumerate(parts) if part in _AGENTS_FOLDERS), None)
    folder = "/".join(parts[:agents_own]) if agents_own is not None or _FOR_THEIR_FOLDER.fullmatch(path.name) else ""
    if not folder:
        return page.scope
    start = as_pattern(f"/{folder}/")
    within = []
    for pattern in page.scope:
        sign, rest = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
        depth = "" if "/" in rest.rstrip("/") else "**/"
        within.append(f"{sign}{start}{depth}{rest.removeprefix('./').lstrip('/')}")
    return within or [start]


class InstructionReader:
    """Reads pages with what they include, each page once, and none outside `root`.

    The facts of a page that `is_ignored` are private. A caller that needs only the texts can spare asking git.
    """

    def __init__(self, pool: str, root: Path, is_ignored: Callable[[Path], bool] = is_ignored_by_git) -> None:
        self._pool = pool
        self._root = root
        self._is_ignored = is_ignored
        self._seen: set[tuple[Path, bool, tuple[str, ...], bool]] = set()

    def page(self, path: Path, text: str, *, private: bool = False) -> Found:
        path = true_path(path.parent) / path.name
        scope = _scope(page_of(text), path, self._root)
        return self._with_includes(path, text, private or is_personal_file(path), scope, False, 0)

    def _with_includes(
        self, path: Path, text: str, private: bool, scope: list[str], archived: bool, level: int
    ) -> Found:
        archived = archived or page_of(text).is_conditional(path.name)
        if (key := (true_path(path), private, tuple(scope), archived)) in self._seen:
            return Found([], [])
        self._seen.add(key)
        parts = [page_facts(text, path, self._pool, private=private, scope=scope, archived=archived)]
        for included in dict.fromkeys(includes_of(page_of(text).body, path)):
            try:
                if level == MOST_INCLUDE_LEVELS or len(self._seen) > MAX_FILES:
                    raise Unreadable(f"{short_path(included)} is one include too many. Import it by itself.")
                its_text = self._text(included)
                is_personal = private or is_personal_file(included) or self._is_ignored(included)
                its_scope = page_of(its_text).scope or scope
                parts.append(self._with_includes(included, its_text, is_personal, its_scope, archived, level + 1))
            except Unreadable as error:
                parts.append(_passed_over(included, error))
        return combined(parts)

    def _text(self, path: Path) -> str:
        if not true_path(path).is_relative_to(self._root):
            raise Unreadable(
                f"{short_path(true_path(path))} lies outside the project. To take it, import it by itself."
            )
        if (text := read_source(path)) is None:
            raise Unreadable(f"There is no file {short_path(path)}. Correct the line that names it.")
        return text

    def folder(self, folder: Path) -> Found:
        """Every Markdown file in it and in its subfolders. One that cannot be read does not keep the others out."""
        found = (Path(inner, name) for inner, _, names in os.walk(folder) for name in names)
        files = sorted(islice(found, MAX_FILES + 1))
        if len(files) > MAX_FILES or any(path.name == INDEX or ".git" in path.parts for path in files):
            raise PoolsError(
                f"{short_path(folder)} cannot be imported whole: it has a {INDEX}, a .git folder or more than "
                f"{MAX_FILES} files. Give one file in it, or a folder of rules."
            )
        parts = []
        for path in (path for path in files if path.suffix.lower() in (".md", ".mdc")):
            try:
                parts.append(self.page(path, self._text(path), private=self._is_ignored(path)))
            except Unreadable as error:
                parts.append(_passed_over(path, error))
        return combined(parts)._replace(places=[folder])


def _passed_over(path: Path, error: Unreadable) -> Found:
    return Found([], [], [f"Passed over one file. {error}"], files=[path], unread=[path])


def _without_pointers(index: str, topics: Collection[str]) -> str:
    """The index with a horizontal rule in place of each line that only points to a topic, and of what hangs on it."""
    lines = index.split("\n")
    kept = []
    pointer_margin = None
    for line, is_code in zip(lines, fenced(lines), strict=True):
        margin = len(line) - len(line.lstrip())
        if pointer_margin is not None and margin > pointer_margin:
            continue
        said = re.sub(r"^\s*(?:[-*+•]|\d+[.)])\s+", "", line)
        first = _FILE_NAME.match(said.lstrip("*`"))
        is_pointer = _LINK_FIRST.match(said) or (first and first[0] in topics)
        if is_pointer and not is_code:
            pointer_margin = margin
            kept.append("\n***\n")
        else:
            pointer_margin = None
            kept.append(line)
    return "\n".join(kept)


def _own_facts_of_index(index: list[Fact], topics: dict[str, Found]) -> list[Fact]:
    """Leave out the lines that only introduced pointers. A fact that names a personal topic is private too."""
    personal = {name for name, page in topics.items() if any(fact.entry.private for fact in page.facts)}
    own = []
    for fact in index:
        text = fact.bare_text or ""
        if not personal.isdisjoint(map(unquote, _FILE_NAME.findall(text))):
            fact = fact._replace(entry=fact.entry.declared_for("private"))
        if "\n" in text or not introduces(text):
            own.append(fact)
    return own


def read_memory_folder(folder: Path, pool: str) -> Found:
    """An agent's folder with an index and topic files. A file that cannot be read does not keep the others out."""
    pages: dict[str, Found] = {}
    topics = topic_files(folder)
    for name in (INDEX, *topics):
        try:
            text = read_source(folder / name) or ""
            if name == INDEX:
                text = _without_pointers(text, topics)
            pages[name] = page_facts(text, folder / name, pool, is_in_memory=True)
        except Unreadable as error:
            pages[name] = _passed_over(folder / name, error)
    index = pages.pop(INDEX)
    own = _own_facts_of_index(index.facts, pages)
    return combined([index._replace(facts=own), *pages.values()])._replace(places=[folder])
