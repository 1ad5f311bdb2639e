"""Which entries a model has anyway, since its host loads a file that has them. In doubt, none.

That may be the file that they were imported from, or a page that a bridge has written.
"""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from ..base.agents import HERMES_INSTRUCTIONS, InstructionFiles
from ..base.errors import PoolsError
from ..base.files import read_bytes, read_text
from ..base.paths import true_path
from ..base.strings import unix_lines
from ..pools.entries import Content
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.scopes import matches_as_in_gitignore
from ..text.instructions import LAST_DAY, MOST_INCLUDE_LEVELS, NO_CONFLICT_MARK, includes_of, name_as_words, page_of
from .bindings import folders_of
from .repository import repository_of
from .resolve import resolve

_MARKUP = re.compile(r"(?<![`\\])<!--.*?(?:-->|$)|</?(?:summary|details|h\d|b|i|em|strong|code)\b[^<>]*>", re.DOTALL)
_QUOTING = re.compile(r"[`\\]")  # With these, a bridge keeps a word from being taken for markup.
_EDGES = "#*_>:：.+-•◦▪●\"'"  # What `import` adds or takes away at the edges of a line.
_KEY_WITH_SUBJECT = re.compile(r"^(?:title|name|description):(.*)|^## (?:\S*/)?([^/\s.]+)\S*\.mdc?$", re.MULTILINE)

Words = tuple[str, ...]


def words_of_line(text: str) -> Words:
    words = (word.strip(_EDGES) for word in _QUOTING.sub("", html.unescape(text)).split())
    return tuple(word for word in words if word)


def _subjects(text: str) -> Iterator[str]:
    """What `import` may have put before the facts of a rule: its front matter's words, or its file's name."""
    for found in _KEY_WITH_SUBJECT.finditer(text):
        subject = (found[1] or found[2] or "").lstrip()
        yield subject
        yield name_as_words(subject)


def stands_in(pages: Callable[[], Iterable[str]]) -> Callable[[Content], bool]:
    """A test of whether an entry is made of whole lines of the pages, as a bullet with its headings is.

    The pages are read when the test is first used.
    """

    @cache
    def lines_by_first_word() -> dict[str, set[Words]]:
        lines = defaultdict(set)
        for page in map(unix_lines, pages()):
            shown = _MARKUP.sub("", page).replace(NO_CONFLICT_MARK, "")
            undated = LAST_DAY.sub("", shown)
            for line in {*shown.split("\n"), *undated.split("\n"), *_subjects(page)}:
                if words := words_of_line(line):
                    lines[words[0]].add(words)
        return lines

    def is_made_of_lines(text: str) -> bool:
        words = words_of_line(text)
        line_starts = {0}  # The places in the entry up to which it is made of whole lines.
        for place, word in enumerate(words):
            if place not in line_starts:
                continue
            for line in lines_by_first_word().get(word, ()):
                if words[place : place + len(line)] == line:
                    line_starts.add(place + len(line))
        return bool(words) and len(words) in line_starts

    def is_in_pages(entry: Content) -> bool:
        # The lines have lost a comment that an entry has in fenced code, but not one that a bridge has quoted.
        return any(map(is_made_of_lines, {entry.text, _MARKUP.sub("", entry.text)}))

    return is_in_pages


def _text_of(path: Path) -> str:
    with suppress(PoolsError):
        return unix_lines(read_text(path) or "")
    return ""


def _pages(paths: Iterable[Path], includes_within: Path | None, most_bytes: int) -> list[str]:
    """Each file's text under a heading with its name, as in Hermes' prompt. Empty if the host may cut them.

    `includes_within` is the folder from which the host takes the files that these include, if it takes any.
    """
    levels = dict.fromkeys(paths, 0)
    unread = list(levels)
    pages = []
    while unread:
        path = unread.pop(0)
        text = _text_of(path)
        pages.append(f"## {path.name}\n{text}")
        if includes_within is None or levels[path] == MOST_INCLUDE_LEVELS:
            continue
        for included in includes_of(text, path):
            if included not in levels and included.is_relative_to(includes_within):
                levels[included] = levels[path] + 1
                unread.append(included)
    if sum(len(page.encode()) for page in pages) > most_bytes:
        return []
    return pages


def _files(folders: Sequence[Path], patterns: Iterable[str]) -> list[Path]:
    found = []
    for pattern in patterns:
        for folder in folders:
            found += [path for path in folder.glob(pattern) if path.is_file()]
    return found


def _first_group(host: InstructionFiles, folders: Sequence[Path]) -> list[Path]:
    for group in host.first_of:
        if files := _files(folders, group):
            return files
    return []


def _rules(host: InstructionFiles, root: Path, touched: Sequence[Path]) -> list[Path]:
    """The rules of this folder that have no scope, or one that a touched file is in."""
    names = [path.relative_to(root).as_posix() for path in touched]
    rules = []
    for rule in _files([root], host.rules):
        scope = page_of(_text_of(rule)).scope
        if not scope or any(matches_as_in_gitignore(scope, name) for name in names):
            rules.append(rule)
    return rules


def _listed_in_settings(host: InstructionFiles, root: Path) -> list[Path]:
    """The files that the repository's settings name under `instructions`."""
    listed = []
    for settings in _files([root], host.settings):
        from ..text.json_document import JsonWithComments  # Few repositories have such a file.

        with suppress(PoolsError):
            names = JsonWithComments(settings, read_bytes(settings) or b"").items(("instructions",))
            listed += [root / name for name in names if isinstance(name, str)]
    return listed


def pages_at_start(host: InstructionFiles, folder: Path, touched: Sequence[Path] = ()) -> list[str]:
    """What a host that was started in the folder loads, with the rules that are scoped to the touched files."""
    folder = true_path(folder)
    inside = [path for path in map(true_path, touched) if path.is_relative_to(folder)]
    with suppress(PoolsError, OSError, ValueError):
        repository = repository_of(folder) if host.looks_above else None
        top = repository.root if repository else folder
        folders = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
        paths = _first_group(host, folders) + _listed_in_settings(host, top)
        for root in folders:
            paths += _rules(host, root, inside)
        includes_within = {"none": None, "from its folder": folder, "from the repository": top}[host.includes]
        pages = _pages(paths, includes_within, host.most_bytes)
        if host.users_own:  # The user's own file may include any other.
            pages += _pages([host.users_own()], Path(folder.anchor), host.most_bytes)
        return pages
    return []


def pages_on_touch(host: InstructionFiles, folder: Path, touched: Sequence[Path]) -> list[str]:
    """What a host loads from the folders between its working folder and the touched files."""
    folder = true_path(folder)
    between: set[Path] = set()
    for path in map(true_path, touched):
        between.update(each for each in (path, *path.parents) if folder in each.parents)
    includes_within = None if host.includes == "none" else folder
    pages = []
    with suppress(OSError, ValueError):
        for each in filter(Path.is_dir, between):
            pages += _pages(_files([each], host.on_touch)[:1], includes_within, host.most_bytes_on_touch)
    return pages


def hermes_reads_anyway(profile: Profile, project: str) -> Callable[[Content], bool]:
    """A test of whether Hermes gets an entry from the project's own files, in whichever of its folders it starts."""
    folders = [] if project in BUILT_IN else folders_of(profile, project)
    if not folders and profile.folder:  # The project may be one that its folder has yet to claim.
        here = resolve(profile, profile.folder)
        folders = [here.root] if here.root and here.project == project else []
    tests = [stands_in(partial(pages_at_start, HERMES_INSTRUCTIONS, folder)) for folder in folders if folder.is_dir()]
    return lambda entry: bool(tests) and all(is_in_files(entry) for is_in_files in tests)
