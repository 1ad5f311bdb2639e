"""What a project's folder holds now. It starts no program, and never looks outside the folder."""

import json
import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import filter as matching
from pathlib import Path
from typing import NamedTuple

from ..base.errors import Unreadable
from ..base.files import read_text
from ..base.strings import unix_lines
from .references import Reference, ReferenceKind

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # Make reads the first of these that exists.
PACKAGE_FILE = "package.json"

_RULE = re.compile(r"([^:=#]+):(?!:{0,2}=)")
_INCLUDE = re.compile(r" *(-|s)?include[ \t]([^#]*)")
_ASSIGNMENT = re.compile(r"(\w+)[ \t]*[:+?]{0,2}=([^#]*)")
_WILDCARD = re.compile(r"\$\(wildcard ([^$()]*)\)")


def _statements(makefile: str) -> Iterator[str]:
    """The lines that are neither a recipe nor the body of a variable."""
    in_variable = False
    for line in unix_lines(makefile).replace("\\\n", " ").split("\n"):
        first_word = line.split(maxsplit=1)[:1]
        if first_word in (["define"], ["endef"]):
            in_variable = first_word == ["define"]
        elif not in_variable and not line.startswith("\t"):
            yield line


def make_targets(makefile: str) -> set[str]:
    """With patterns such as test-%, but not the lone % that stands for any word."""
    statements = list(_statements(makefile))
    targets = {target for rule in filter(None, map(_RULE.match, statements)) for target in rule[1].split()}
    for assignment in filter(None, map(_ASSIGNMENT.match, statements)):
        if f"$({assignment[1]})" in targets or f"${{{assignment[1]}}}" in targets:
            targets.update(assignment[2].split())
    return targets - {"%"}


def included_files(makefile: str) -> list[str]:
    """An optional include that a variable names is left out: as a rule, it is a compiler's list of dependencies."""
    names = []
    for include in filter(None, map(_INCLUDE.match, _statements(makefile))):
        is_optional = bool(include[1])
        for name in _WILDCARD.sub(r"\1", include[2]).split():
            if not (is_optional and "$" in name):
                names.append(name)
    return names


def matches_pattern(target: str, pattern: str) -> bool:
    start, percent, end = pattern.partition("%")
    return bool(percent) and len(target) >= len(pattern) and target.startswith(start) and target.endswith(end)


def package_scripts(package: str, keys: Sequence[str] = ("scripts",)) -> set[str] | None:
    """The names under these keys. None if the file is not JSON, as in the middle of a merge."""
    try:
        data = json.loads(package)
    except (ValueError, RecursionError):
        return None
    names: set[str] = set()
    for key in keys:
        if isinstance(data, dict) and isinstance(data.get(key), dict):
            names.update(data[key])
    return names


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~/")) or path[1:2] == ":"


_MAX_MAKEFILES = 50


class Defined(NamedTuple):
    """The make targets or the package scripts of one folder."""

    names: frozenset[str]
    patterns: tuple[str, ...] = ()
    is_complete: bool = True  # False if a file that may define more could not be read.

    def has(self, name: str) -> bool:
        return name in self.names or any(matches_pattern(name, pattern) for pattern in self.patterns)


class Contents:
    """Remembers its answers, so make a new one to see a change. A `place` is a path from the folder's root."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = os.path.realpath(folder)
        self._spellings = {Path(each).as_posix().rstrip("/") + "/" for each in (self.folder, os.path.abspath(folder))}
        self._places: dict[str, str | None] = {}
        self._exists: dict[str, bool] = {"": True}
        self._defined: dict[tuple[ReferenceKind, str], Defined] = {}

    def has(self, reference: Reference) -> bool:
        place = self.place_of(reference)
        if place is None:
            return False
        if reference.kind == "path":
            return self.exists(place)
        return self.defined(reference.kind, place).has(reference.name)

    def place_of(self, reference: Reference) -> str | None:
        """Where a path leads or a command runs: "" is the root, and None is outside the folder."""
        path = reference.name if reference.kind == "path" else reference.folder
        if path not in self._places:
            self._places[path] = self._place(path)
        return self._places[path]

    def _place(self, path: str) -> str | None:
        if path.startswith("~/"):
            path = Path(os.path.expanduser("~")).as_posix() + path[1:]
        path = posixpath.normpath(path)
        if is_absolute(path):
            inside = (path[len(root) :] for root in self._spellings if f"{path}/".startswith(root))
            return next(inside, None)
        if path.partition("/")[0] == "..":
            return None
        return "" if path == "." else path

    def exists(self, place: str) -> bool:
        if place not in self._exists:
            parent = posixpath.dirname(place)
            # One name can be stored with its accents joined or apart.
            forms = {place, unicodedata.normalize("NFC", place), unicodedata.normalize("NFD", place)}
            self._exists[place] = self._can_enter(parent) and any(os.path.lexists(self._path(each)) for each in forms)
        return self._exists[place]

    def _path(self, place: str) -> str:
        return f"{self.folder}/{place}"

    def _can_enter(self, place: str) -> bool:
        """Whether it exists, and is no link to somewhere outside."""
        key = place + "/"
        if key not in self._exists:
            path = self._path(place)
            self._exists[key] = self.exists(place) and (
                not os.path.islink(path) or Path(os.path.realpath(path)).is_relative_to(self.folder)
            )
        return self._exists[key]

    def defined(self, kind: ReferenceKind, place: str) -> Defined:
        if (kind, place) not in self._defined:
            self._defined[kind, place] = self._targets(place) if kind == "make target" else self._scripts(place)
        return self._defined[kind, place]

    def _read(self, place: str) -> str | None:
        try:
            return read_text(Path(self._path(place))) if self._can_enter(place) else None
        except Unreadable:
            return None

    def _scripts(self, place: str) -> Defined:
        file = posixpath.join(place, PACKAGE_FILE)
        # Without such a script, `yarn jest` runs the package.
        runnable = ("scripts", "dependencies", "devDependencies")
        scripts = package_scripts(self._read(file) or "", runnable) if self.exists(file) else set()
        return Defined(frozenset(scripts or ()), is_complete=scripts is not None)

    def _included(self, place: str, name: str) -> list[str] | None:
        """The files that an `include` line means, or None if only make could tell."""
        file = self._place(posixpath.join(place, name))
        if file is None or "$" in name:
            return None
        folder, pattern = posixpath.split(file)
        if "*" not in pattern:
            return [file] if self.exists(file) else []
        try:
            names = os.listdir(self._path(folder)) if self._can_enter(folder) else []
        except OSError:
            return None
        return [posixpath.join(folder, each) for each in matching(names, pattern)]

    def _targets(self, place: str) -> Defined:
        files = [file for name in MAKEFILES if self.exists(file := posixpath.join(place, name))][:1]
        targets, is_complete = set[str](), True
        for file in files:  # The list grows as includes are found.
            text = self._read(file)
            is_complete &= text is not None
            targets |= make_targets(text or "")
            for name in included_files(text or ""):
                included = self._included(place, name) if len(files) < _MAX_MAKEFILES else None
                is_complete &= included is not None
                files += [each for each in included or () if each not in files]
        return Defined(frozenset(targets), tuple(each for each in targets if "%" in each), is_complete)
