"""Which entries a model has anyway, since its host loads the file that they were imported from. In doubt, none."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..base.agents import InstructionFiles
from ..base.errors import PoolsError
from ..base.files import read_text
from ..base.paths import true_path
from ..base.strings import unix_lines
from ..pools.entries import Content, Entry
from ..pools.scopes import applies_to
from ..projects.repository import repository_of
from ..text.instructions import MOST_INCLUDE_LEVELS, includes_of, name_as_words, page_of

_MARKUP = re.compile(r"<!--.*?(?:-->|$)|</?(?:summary|details|h\d)\b[^<>]*>", re.DOTALL)
_KEY_WITH_SUBJECT = re.compile(r"^(?:title|name|description):(.*)|^## (?:\S*/)?([^/\s.]+)\S*\.mdc?$", re.MULTILINE)


def _words(text: str) -> tuple[str, ...]:
    """Without the marks that `import` adds or takes away at the edges of a line."""
    return tuple(filter(None, (word.strip("#*_>:：.+-•◦▪●\"'") for word in text.split())))


def _subjects(text: str) -> Iterator[str]:
    """What `import` may have put before the facts of a rule: its front matter's words, or its file's name."""
    for found in _KEY_WITH_SUBJECT.finditer(text):
        subject = (found[1] or found[2] or "").lstrip()
        yield subject
        yield name_as_words(subject)


def stands_in(texts: Callable[[], Iterable[str]]) -> Callable[[Entry], bool]:
    """A test of whether an entry is made of whole lines of the texts, as a bullet with its headings is."""

    @cache
    def lines_by_first_word() -> dict[str, set[tuple[str, ...]]]:
        lines = defaultdict(set)
        for text in map(unix_lines, texts()):
            for words in filter(None, map(_words, [*_MARKUP.sub("", text).split("\n"), *_subjects(text)])):
                lines[words[0]].add(words)
        return lines

    def is_repeat(entry: Entry) -> bool:
        words, covered = _words(entry.text), {0}
        for at, word in enumerate(words):
            lines = lines_by_first_word().get(word, ()) if at in covered else ()
            covered.update(at + len(line) for line in lines if words[at : at + len(line)] == line)
        return bool(words) and len(words) in covered

    return is_repeat


def _text_of(path: Path) -> str:
    with suppress(PoolsError):
        return unix_lines(read_text(path) or "")
    return ""


def _pages(host: InstructionFiles, paths: Iterable[Path], folder: Path, most_bytes: int) -> list[str]:
    """Each file's text under a heading with its name, as in Hermes' prompt. Empty if the host may cut them."""
    levels = dict.fromkeys(paths, 0)
    pages = []
    for path in (unread := list(levels)):  # The list grows as includes are found.
        pages.append(f"## {path.name}\n{(text := _text_of(path))}")
        for included in includes_of(text, path) if host.follows_includes else ():
            if included not in levels and included.is_relative_to(folder) and levels[path] < MOST_INCLUDE_LEVELS:
                levels[included] = levels[path] + 1
                unread.append(included)
    return pages if sum(len(page.encode()) for page in pages) <= most_bytes else []


def _files(folders: Sequence[Path], names: Iterable[str]) -> list[Path]:
    return [path for name in filter(None, names) for folder in folders for path in folder.glob(name) if path.is_file()]


def pages_at_start(host: InstructionFiles, folder: Path, touched: Sequence[Path] = ()) -> list[str]:
    """What a host that was started in the folder loads, with the rules that are scoped to the touched files."""
    folder, inside = true_path(folder), [true_path(path) for path in touched]
    with suppress(PoolsError, OSError, ValueError):
        repository = repository_of(folder) if host.looks_above else None
        top = repository.root if repository else folder
        folders = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
        paths = next(filter(None, (_files(folders, group) for group in host.first_of)), [])
        for root in folders:
            names = [path.relative_to(root).as_posix() for path in inside if path.is_relative_to(folder)]
            for rule in _files([root], [host.rules]):
                scope = Content(text="", paths=[*page_of(_text_of(rule)).scope])
                paths += [rule] if not scope.patterns or any(applies_to(scope, name) for name in names) else []
        return _pages(host, paths, folder, host.most_bytes)
    return []


def pages_on_touch(host: InstructionFiles, folder: Path, touched: Sequence[Path]) -> list[str]:
    """What a host loads from the folders between its working folder and the touched files."""
    folder, inside = true_path(folder), [true_path(path) for path in touched]
    between = {each for path in inside for each in (path, *path.parents) if folder in each.parents}
    with suppress(OSError, ValueError):
        firsts = [found[:1] for each in between if each.is_dir() and (found := _files([each], host.on_touch))]
        return [page for first in firsts for page in _pages(host, first, folder, host.most_bytes_on_touch)]
    return []
