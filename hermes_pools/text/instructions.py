"""What coding agents' instruction files have beside Markdown: front matter, a rule's scope, and @includes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.strings import excerpt, one_line

# A bridge puts this after a fact's line that looks like git's conflict marker. It is no part of the fact.
NO_CONFLICT_MARK = "# CONFLICT_MARKER_FORENSIC_OK"
# And this after a fact that has a last day.
LAST_DAY = re.compile(r"\s?\(holds\s+until\s+(\d{4}-\d\d-\d\d)\)")
# Only keys make front matter. A page may also start with a horizontal rule.
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n((?:[ \t]*\n|#.*\n)*+[\w\"'-]+[ \t]*:(?:.*\n)+?)---[ \t]*(?:\n|$)")
_SCOPE = re.compile(
    r"^(?:paths|globs|applyTo|fileMatchPattern)[ \t]*:(.*(?:\n(?:[ \t]|-|\]).*)*)", re.MULTILINE | re.IGNORECASE
)
_PATTERN = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_EVERY_FILE = {"*", "**", "**/*", "**/*.*"}
# The keys with which Cursor, Windsurf and Kiro say when a rule applies, and what each value means.
_ALWAYS, _FOR_FILES, _ON_REQUEST = "always", "for files", "on request"
_MODES = {
    "alwaysApply": {"true": _ALWAYS, "false": _FOR_FILES},
    "trigger": {"always_on": _ALWAYS, "glob": _FOR_FILES, "manual": _ON_REQUEST, "model_decision": _ON_REQUEST},
    "inclusion": {"always": _ALWAYS, "filematch": _FOR_FILES, "manual": _ON_REQUEST, "auto": _ON_REQUEST},
}
_NO_PATTERN = re.compile(r"true|false|\{?[\w\"]+: .*", re.IGNORECASE)  # A switch or a mapping.
_MOST_PATTERNS = 100  # More than an entry may have. It only bounds what braces expand to.


def _without_choices(patterns: list[str]) -> list[str]:
    """.gitignore has no braces, so `*.{ts,tsx}` becomes two patterns."""
    done: list[str] = []
    while patterns and len(done) < _MOST_PATTERNS:
        pattern = patterns.pop(0)
        if choice := _CHOICE.search(pattern):
            patterns[:0] = [pattern.replace(choice[0], each.strip(), 1) for each in choice[1].split(",")]
        else:
            done.append(pattern)
    return done


class InstructionPage(NamedTuple):
    """The front matter stays text, since a model writes it, and often not as valid YAML."""

    front_matter: str
    body: str

    def value(self, key: str) -> str:
        """Empty unless the value stands on the key's own line."""
        found = re.search(rf"^{key}[ \t]*:[ \t]*([^\s>|].*)", self.front_matter, re.MULTILINE | re.IGNORECASE)
        return found[1].strip().strip("\"'") if found else ""

    def _modes(self) -> dict[str, str | None]:
        """When the rule applies, by each key that says so. None for a value that is unknown."""
        modes = {}
        for key, meanings in _MODES.items():
            if value := self.value(key).partition("#")[0].strip(" \t\"'"):
                modes[key] = meanings.get(value.lower())
        return modes

    def _listed_files(self) -> list[str]:
        listed = "\n".join(_SCOPE.findall(self.front_matter))
        lines = [re.sub(r"^- +|(?:^|\s)#.*|^[|>][+-]?$", "", line.strip()) for line in listed.split("\n")]
        listed = "\n".join(lines).strip()
        if listed.startswith("[") and listed.endswith("]"):
            listed = listed[1:-1]
        items = (item.strip(" \t\"'") for item in _PATTERN.findall(listed))
        return [item for item in items if item not in ("", "null", "~")]

    def _patterns(self) -> list[str]:
        return _without_choices([item for item in self._listed_files() if not _NO_PATTERN.fullmatch(item)])

    @property
    def scope(self) -> list[str]:
        """The files that a rule is for. Empty if it is for all, or names none."""
        patterns = self._patterns()
        if _ALWAYS in self._modes().values() or not _EVERY_FILE.isdisjoint(patterns):
            return []
        return patterns

    def is_conditional(self, name: str) -> bool:
        """Whether its agent loads the rule of this file name only for some files, or when it is asked for."""
        modes = self._modes().values()
        if _ALWAYS in modes:
            return False
        if _ON_REQUEST in modes:
            return True
        if not _EVERY_FILE.isdisjoint(self._patterns()):
            return False
        # Cursor and Copilot load a rule by themselves only if its front matter says when.
        needs_a_key = bool(self.front_matter) and name.lower().endswith((".mdc", ".instructions.md"))
        return bool(modes or self._listed_files()) or needs_a_key

    @property
    def unusable_values(self) -> list[str]:
        """Each setting of the front matter that says nothing which we know, as in "trigger: sometimes"."""
        unusable = [f"{key}: {self.value(key)}" for key, mode in self._modes().items() if mode is None]
        if any(map(_NO_PATTERN.fullmatch, self._listed_files())):
            unusable += [one_line(found[0]) for found in _SCOPE.finditer(self.front_matter)]
        return unusable


def page_of(text: str) -> InstructionPage:
    found = _FRONT_MATTER.match(text)
    return InstructionPage(found[1], text[found.end() :]) if found else InstructionPage("", text)


def name_as_words(name: str) -> str:
    """What a rule is about by its name: "invoice wording" for "10-invoice-wording"."""
    return re.sub(r"^\d+ ", "", re.sub("[-_]", " ", name))


def heading_as_topic(heading: str, most_chars: int) -> str:
    """The heading without its number, its signs and its markup, and cut at a word."""
    words = one_line(re.sub(r"^[\W_]*(?:\d+[.)][\d.]* )?|\]\([^()]*\)|[*`\[\]:：]", "", excerpt(heading, 200)))
    if len(words) > most_chars:
        words = words[: most_chars + 1].rpartition(" ")[0] or words[:most_chars]
    return words.rstrip(" ,;&(-–—/")


MOST_INCLUDE_LEVELS = 4  # As many as every agent follows.
_NOT_PROSE = re.compile(r"^[ \t]*(```|~~~)(?s:.*?)(?:^[ \t]*\1|\Z)|`[^`\n]*`|<!--(?s:.*?)(?:-->|\Z)", re.MULTILINE)
_INCLUDE = re.compile(r"(?<!\S)@((?:\\ |[^\s\0])+)")
_PAGE_ENDINGS = (".md", ".mdc", ".markdown", ".txt")


def without_code(text: str) -> str:
    """The text without its code and comments."""
    return _NOT_PROSE.sub(" ", text)


SHOUTED_RULE = re.compile(r"\b(?:NEVER|MUST|ALWAYS|DO NOT|DON['’]T)\b")
RULE_WORD = re.compile(
    r"\b(?:IMPORTANT|CRITICAL|(?i:never|must|always|do not|don['’]ts?|avoid|forbidden|prohibited|not allowed"
    r"|nie|niemals|jamais|nunca|никогда|нельзя))\b|禁止|必须|必須|不要|不得|必ず|금지|반드시"
)


def includes_of(body: str, path: Path) -> Iterator[Path]:
    """The real path of each page that `body` includes with "@". It may be missing, or lie anywhere."""
    for name in _INCLUDE.findall(without_code(body)) if "@" in body else ():
        name = name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
        if name.lower().endswith(_PAGE_ENDINGS):
            yield Path(os.path.realpath(path.parent / os.path.expanduser(name)))
