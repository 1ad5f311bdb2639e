"""Where a text names a project, and how sure that is."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from ..base.documents import load, save
from ..base.errors import PoolsError
from ..base.models import Versioned
from ..base.paths import short_path
from ..base.strings import digest
from ..base.version import __version__
from ..pools.catalog import project_names
from ..pools.names import name_key
from ..pools.profile import Profile
from ..text.words import is_dense, is_ordinary
from .bindings import folders_of
from .repository import repository_of

WordKind = Literal["name", "alias", "spelled-out name", "path", "folder", "origin"]
_WORDS_OF_A_NAME = re.compile(r"[-_ ]+|(?<=[a-z])(?=[A-Z])")


class ProjectWord(NamedTuple):
    """A term that stands for a project."""

    project: str
    kind: WordKind
    text: str


def _spellings(project: str, kind: WordKind, name: str) -> Iterator[ProjectWord]:
    """For tide-watch, also "tide watch", tide_watch and TideWatch."""
    yield ProjectWord(project, kind, name)
    words = _WORDS_OF_A_NAME.split(name)
    if len(words) > 1 and all(words):
        forms = {"-".join(words), "_".join(words), "".join(words)}
        yield from (ProjectWord(project, kind, form) for form in sorted(forms) if form.lower() != name.lower())
        if " " not in name:
            yield ProjectWord(project, "spelled-out name", " ".join(words))


def _of_folder(project: str, folder: Path) -> Iterator[ProjectWord]:
    if folder != Path.home() and folder != folder.parent:
        short = short_path(folder)
        paths = (str(folder), folder.as_posix(), short, short.replace("\\", "/"), short.replace("~", "$HOME", 1))
        yield from (ProjectWord(project, "path", path) for path in paths)
        yield ProjectWord(project, "folder", folder.name)
    repository = repository_of(folder)
    if repository and repository.origin and repository.root == folder:
        parts = repository.origin.split("/")
        yield ProjectWord(project, "origin", parts[-1])
        yield ProjectWord(project, "origin", "/".join(parts[-2:]))


def project_words(profile: Profile, projects: Sequence[str]) -> list[ProjectWord]:
    names = set(map(name_key, projects))
    terms = []
    for project in projects:
        spellings = list(_spellings(project, "name", project))
        if settings := profile.settings.project(project):
            for alias in settings.aliases:
                if name_key(alias) not in names:
                    spellings += _spellings(project, "alias", alias)
        # With both my-app and my_app, each name means its own project alone.
        terms += [term for term in spellings if term.text == project or name_key(term.text) not in names]
        terms += [term for folder in folders_of(profile, project) for term in _of_folder(project, folder)]
    return list(dict.fromkeys(terms))


_RUN = re.compile(r"\w+")
_KIND_AFTER = re.compile(
    r"""[`"'」』”]? ?(?:(?:project|repo|repository|codebase|monorepo)(?![a-z])"""
    "|專案|专案|项目|項目|仓库|倉庫|プロジェクト|프로젝트)",
    re.IGNORECASE,
)
_KIND_BEFORE = re.compile(
    r"(?:\b(?:project|repo|repository)(?: +[`\"']|: *)|(?:專案|项目|項目) ?[「『“:])\Z", re.IGNORECASE
)
_NOUN_BEFORE = re.compile(r"\b(?:an?|my|his|her|their|your|any|each|every|some|no) \Z", re.IGNORECASE)
_THE_BEFORE = re.compile(r"\b(?:the|our|this|that) \Z", re.IGNORECASE)
_STATEMENT_START = re.compile(r"(?:\A|[.;!?] |\n)[-* ]*\Z")
_VERB_AFTER = re.compile(r" [a-z]{2,}[^\Ws]s\b")  # As in "docs deploys on Fridays", where "docs" must be a name.
_PART_AFTER = re.compile(
    r" (?:app|service|server|site|backend|frontend|api|cli|tests?|test suite|build|database|db|ci)\b", re.IGNORECASE
)


class Strength(IntEnum):
    FAINT = 1  # An ordinary word, and not even spelled as the project is.
    WORD = 2  # An ordinary word, used as one.
    POSSIBLE = 3
    SURE = 4


class Mention(NamedTuple):
    project: str
    strength: Strength
    evidence: str


class Occurrence(NamedTuple):
    """One place where a text has one of a project's terms."""

    term: ProjectWord
    start: int
    end: int
    strength: Strength

    def as_mention(self, text: str) -> Mention:
        return Mention(self.term.project, self.strength, f'its {self.term.kind} "{text[self.start : self.end]}"')


def _fold(text: str) -> str:
    """The text in lower case, at the same length, so that positions still match."""
    lower = text.lower()
    return lower if len(lower) == len(text) else "".join(each.lower()[0] for each in text)


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    """Each word with its place. In a dense script, each character."""
    for run in _RUN.finditer(text):
        at = run.start()
        if run[0].isascii():
            yield at, run[0]
            continue
        for dense, group in groupby(run[0], is_dense):
            word = "".join(group)
            if dense:
                yield from enumerate(word, at)
            else:
                yield at, word
            at += len(word)


def _joins(edge: str, outward: str) -> bool:
    """Whether the characters beyond a match's edge carry its word on, as in "shop-web" or "shopping"."""
    neighbour = outward[1:2] if outward[:1] in ("-", ".") else outward[:1]
    return bool(_RUN.match(neighbour)) and not is_dense(edge + neighbour)


def _stands_alone(text: str, start: int, end: int) -> bool:
    backwards, onwards = text[max(0, start - 2) : start][::-1], text[end : end + 2]
    return not _joins(text[start], backwards) and not _joins(text[end - 1], onwards)


def _strength(term: ProjectWord, text: str, start: int, end: int) -> Strength:
    before = text[max(0, start - 16) : start]
    found = text[start:end]
    after = text[end : end + 16]
    spelled_so = found == term.text or (found == term.text.capitalize() and before.strip()[-1:] in ("", ".", ";"))
    if term.kind == "path":
        return Strength.SURE if found == term.text else Strength.POSSIBLE
    if "/" in term.text:
        return Strength.SURE
    if " " in found and found.istitle():
        return Strength.SURE
    if _NOUN_BEFORE.search(before) and found.replace(" ", "").isalpha():
        return Strength.WORD if spelled_so else Strength.FAINT
    if _KIND_AFTER.match(after) or _KIND_BEFORE.search(before):
        return Strength.SURE
    if found == term.text and f"{before}{after[:1]}" in (":", "[]", "【】"):  # A label: "shop:" or "[shop]".
        return Strength.SURE
    in_other_path = before[-1:] in ("/", "\\", "@")
    if term.kind == "alias":  # The user has chosen it, so it counts even if it is an ordinary word.
        return Strength.POSSIBLE if in_other_path else Strength.SURE
    if term.kind == "spelled-out name" and is_ordinary(term.text):
        if _PART_AFTER.match(after):
            return Strength.SURE
        return Strength.WORD if _THE_BEFORE.search(before) else Strength.POSSIBLE
    may_be_any_word = len(found) < 4 if is_dense(found) else is_ordinary(term.text)
    if may_be_any_word:
        if not spelled_so:
            return Strength.FAINT
        is_subject = found == term.text and _STATEMENT_START.search(before) and _VERB_AFTER.match(after)
        return Strength.POSSIBLE if is_subject else Strength.WORD
    # No word list is complete: "the kiln" reads like a noun, "the kiln service" like a name.
    like_a_noun = found.isalpha() and _THE_BEFORE.search(before) and not _PART_AFTER.match(after)
    if in_other_path or like_a_noun or term.kind == "folder":
        return Strength.POSSIBLE
    return Strength.SURE


class Mentions:
    """Finds the projects that a text names. It looks words up in an index, so more projects cost no more time."""

    def __init__(self, terms: Iterable[ProjectWord]) -> None:
        # By a term's last word, then by its length and that word's place in it. Many names end alike, as in "-api".
        self._index: dict[str, dict[tuple[int, int], dict[str, list[ProjectWord]]]] = {}
        for term in terms:
            if not term.text.isascii():
                term = term._replace(text=unicodedata.normalize("NFKC", term.text))
            folded = _fold(term.text)
            if tokens := list(_tokens(folded)):
                offset, last = tokens[-1]
                alike = self._index.setdefault(last, {}).setdefault((offset, len(folded)), {})
                alike.setdefault(folded, []).append(term)

    def _spans(self, text: str) -> dict[tuple[int, int], list[ProjectWord]]:
        folded = _fold(text)
        spans: dict[tuple[int, int], list[ProjectWord]] = defaultdict(list)
        if folded.isascii() and self._index.keys().isdisjoint(_RUN.findall(folded)):
            return {}
        for at, token in _tokens(folded):
            for (offset, length), terms in self._index.get(token, {}).items():
                start, end = at - offset, at - offset + length
                if start >= 0 and folded[start:end] in terms and _stands_alone(text, start, end):
                    spans[start, end] += terms[folded[start:end]]
        return spans

    def surely_named(self, text: str) -> list[str]:
        return [mention.project for mention in self.within(text) if mention.strength is Strength.SURE]

    def occurrences(self, text: str) -> Iterator[Occurrence]:
        """Every place that may name a project, in order. The text must be in the normal form NFKC."""
        covered = 0
        spans = self._spans(text)
        # The longest match wins: ~/code/shop/admin is not also evidence for ~/code/shop.
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end <= covered:
                continue
            covered = end
            for term in spans[start, end]:
                yield Occurrence(term, start, end, _strength(term, text, start, end))

    def within(self, text: str) -> list[Mention]:
        """The best evidence for each project, the strongest first."""
        text = unicodedata.normalize("NFKC", text)
        return strongest(self.occurrences(text), text)


def strongest(occurrences: Iterable[Occurrence], text: str) -> list[Mention]:
    """The best of each project's occurrences, the strongest first."""
    best: dict[str, Mention] = {}
    for each in occurrences:
        if each.term.project not in best or each.strength > best[each.term.project].strength:
            best[each.term.project] = each.as_mention(text)
    return sorted(best.values(), key=lambda mention: -mention.strength)


class StoredTerms(Versioned):
    """Derived from the projects, and safe to delete."""

    signature: str
    terms: str = Field(description="As JSON, since there may be more of them than a list may have.")


def _signature(profile: Profile) -> str:
    """Changes with the names, folders and aliases. A changed origin shows once a session has run there."""
    folders = (profile.files.claims, profile.files.bindings)
    times = [str(folder.stat().st_mtime_ns) for folder in folders if folder.exists()]
    settings = profile.settings.model_dump_json(include={"projects"})
    return digest(__version__, str(Path.home()), settings, *times, *project_names(profile))


_matchers: dict[Path, tuple[str, Mentions]] = {}


def _terms(profile: Profile, signature: str) -> list[ProjectWord]:
    path = profile.files.project_words
    with suppress(PoolsError, ValueError, TypeError):
        if (stored := load(path, StoredTerms)) and stored.signature == signature:
            return [ProjectWord(*each) for each in json.loads(stored.terms)]
    terms = project_words(profile, project_names(profile))
    with suppress(PoolsError):
        if terms:
            save(path, StoredTerms(signature=signature, terms=json.dumps(terms)), durable=False)
    return terms


def current_mentions(profile: Profile) -> Mentions:
    signature, known = _signature(profile), _matchers.get(profile.home)
    if known is None or known[0] != signature:
        known = _matchers[profile.home] = signature, Mentions(_terms(profile, signature))
    return known[1]
