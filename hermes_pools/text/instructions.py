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
_SCOPE = re.compile(r"^(?:paths|globs|applyTo)[ \t]*:(.*(?:\n(?:[ \t]|-|\]).*)*)", re.MULTILINE | re.IGNORECASE)
_PATTERN = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_EVERY_FILE = {"*", "**", "**/*", "**/*.*"}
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
        found = re.search(rf"^{key}:[ \t]*([^\s>|].*)", self.front_matter, re.MULTILINE)
        return found[1].strip().strip("\"'") if found else ""

    @property
    def scope(self) -> list[str]:
        """The files that a rule of Claude Code, Cursor or Copilot is for. Empty if it is for all."""
        listed = "\n".join(_SCOPE.findall(self.front_matter))
        lines = [re.sub(r"^- +|(?:^|\s)#.*", "", line.strip()) for line in listed.split("\n")]
        if (listed := "\n".join(lines).strip()).startswith("[") and listed.endswith("]"):
            listed = listed[1:-1]
        items = (item.strip(" \t\"'") for item in _PATTERN.findall(listed))
        patterns = _without_choices([item for item in items if item not in ("", "null", "~")])
        is_for_all = self.value("alwaysApply").lower() == "true" or not _EVERY_FILE.isdisjoint(patterns)
        return [] if is_for_all else patterns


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


_SHOUTED_RULE = re.compile(r"\b(?:NEVER|MUST|ALWAYS|DO NOT|DON['’]T)\b")
_PLAIN_RULE = re.compile(
    r"\b(?:IMPORTANT|CRITICAL|(?i:never|must|always|do not|don['’]ts?|avoid|forbidden|prohibited|not allowed"
    r"|nie|niemals|jamais|nunca|никогда|нельзя))\b|禁止|必须|必須|不要|不得|必ず|금지|반드시"
)
NO_RULE = 2


def rule_rank(text: str) -> int:
    """0 for a rule or a prohibition in capitals, 1 for any other, and NO_RULE for the rest."""
    prose = without_code(text)
    return 0 if _SHOUTED_RULE.search(prose) else 1 if _PLAIN_RULE.search(prose) else NO_RULE


def includes_of(body: str, path: Path) -> Iterator[Path]:
    """The real path of each page that `body` includes with "@". It may be missing, or lie anywhere."""
    for name in _INCLUDE.findall(without_code(body)) if "@" in body else ():
        name = name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)")
        if name.lower().endswith(_PAGE_ENDINGS):
            yield Path(os.path.realpath(path.parent / os.path.expanduser(name)))
