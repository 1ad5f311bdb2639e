"""Read the targets of a makefile and the scripts of a package.json, without running anything."""

import json
import re
from collections.abc import Iterator

from ...base.text import unix_lines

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
    """Without the optional ones that a variable names, which as a rule are a compiler's lists of dependencies."""
    return [
        name
        for include in filter(None, map(_INCLUDE.match, _statements(makefile)))
        for name in _WILDCARD.sub(r"\1", include[2]).split()
        if not (include[1] and "$" in name)
    ]


def matches_pattern(target: str, pattern: str) -> bool:
    start, percent, end = pattern.partition("%")
    return bool(percent) and len(target) >= len(pattern) and target.startswith(start) and target.endswith(end)


def package_scripts(package: str) -> set[str] | None:
    """None if the file is not JSON, as in the middle of a merge."""
    try:
        data = json.loads(package)
    except (ValueError, RecursionError):
        return None
    scripts = data.get("scripts") if isinstance(data, dict) else None
    return set(scripts) if isinstance(scripts, dict) else set()
