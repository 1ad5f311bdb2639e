"""Decide whether an entry is about the project that it names, or only mentions it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from . import cues

OTHER_FACTS = 'may hold other facts too; a line with only "§" would part them'
_NEARBY = 120
_STATEMENT_END = re.compile(r"(?<!:)\n|[;。]|(?:(?<=\w\w)|(?<=[)`\"'/\d]))(?<!\bvs)(?<!\bincl)[.!?]\s")
_PATH_OR_CODE = re.compile(r"`[^`\n]{1,200}`|[!-'*-+\--:<-~]+")
_CLAUSE_END = re.compile(r"\)|: | [—–-] |(?<!e\.g\.)(?<!example)(?<!instance),")
# What may stand before the name of the project that an entry leads with.
_LEAD_IN = re.compile(
    r"""\W*(?:\d{4}-\d\d-\d\d\W+)?
    (?:(?:the|in|for|on|re|user's|user|our|my|project|repo|repository|app|main|active|current|side|when|working|note
         |en|el|no|o|im|dans|le|proyecto|projeto|projet|projekt|в|проект\w?)\b\W+
      |(?:在|关于|關於|用[户戶]的|项目|專案)\W*){0,5}
    (?:[\w.~$:-]*[/\\])*""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADING = re.compile(r"[^:\n;。]{0,80}?(?::(?![/\\\d])| [—–-] | \(|\])")
_AND = r"(?: ?[、和与與及と] ?| [&+] | (?:and|or|vs\.?|y|e|und|et|и) )"
_JOINED_AFTER = re.compile(rf"[`*]*(?: \([^)]{{0,60}}\))?{_AND}(?!(?:it|its|is|has|was|[a-z]{{2,}}(?:s|ed))\b)")
_JOINED_BEFORE = re.compile(rf"{_AND}(?:the )?[`*]*\Z")
_LAST_ITEM = re.compile(rf", [\w.-]+(?: [\w.-]+)?,?{_AND}the [`*]*\Z")
_ITEM_BEFORE = re.compile(r", ?(?:[\d:]+ )?[`*]*(?:[\w.~-]*/)*\Z")
_ITEM_ENDS = re.compile(r"[`*]*(?: \([^)]{0,60}\)| [\d:]+)?(?:[,.)]|\Z| and )")
_MORE_ITEMS = re.compile(
    rf"[`*]*(?: \([^)]{{0,60}}\)| [\d:]+)?, ?(?!an? )[\w.-]+(?: [\w():.-]+)?(?:,|{_AND}[\w-]+(?:\.|\Z))"
)
_PREPOSITION = re.compile(r"\b(?:in|for|on) [`*]*\Z", re.IGNORECASE)
_CLAUSE_START = re.compile(r"(?:[,;。\n]|\. |\b(?:but|while|whereas) |而)\W*(?:(?:in|for|the) )?\Z", re.IGNORECASE)
_TAG_ENDS = re.compile(r"`?(?:\)|, [~/\d]| repo| project)")
# What comes after one of these is no longer the topic.
_SECOND_THOUGHT = re.compile(r"[,、]| (?:and|but|so|because|since|which) ")
_SHARED = re.compile(r"\b(?:both|between|share)\b|共[用享]|都", re.IGNORECASE)


class Span(NamedTuple):
    """Where the text has a project's name, or one of its files or targets."""

    start: int
    end: int


class Reading:
    """An entry's text, in statements."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_list = text.partition("\n")[0].rstrip().endswith(":")
        # A cue counts only in prose: "projects" in ~/projects/shop says nothing.
        self._prose = _PATH_OR_CODE.sub(_hidden_if_literal, text)
        self._starts = [0, *(match.end() for match in _STATEMENT_END.finditer(text))]
        self._statements = [self._prose[a:b] for a, b in zip(self._starts, [*self._starts[1:], None], strict=True)]

    def _index(self, span: Span) -> int:
        return bisect_right(self._starts, span.start) - 1

    def _before(self, span: Span) -> str:
        return self.text[max(0, span.start - _NEARBY) : span.start]

    def leads_with(self, span: Span) -> bool:
        """Whether the entry opens with the name, as in "shop uses", "In shop," or "Project shop:"."""
        return span.start < _NEARBY and bool(_LEAD_IN.fullmatch(self.text, 0, span.start))

    def is_listed(self, span: Span) -> bool:
        """Whether the name is one item among others, as in "Grafana, shop and Gitea"."""
        before, after = self._before(span), self.text[span.end : span.end + _NEARBY]
        if _PREPOSITION.search(before):
            return False
        if _LAST_ITEM.search(before):
            return True
        if (_JOINED_BEFORE.search(before) or _ITEM_BEFORE.search(before)) and _ITEM_ENDS.match(after):
            return True
        # Later in a statement, "and" more often starts another clause.
        is_joined = self.leads_with(span) and _JOINED_AFTER.match(after)
        return bool(is_joined or after.startswith("、") or _MORE_ITEMS.match(after))

    def is_equal_partner(self, span: Span) -> bool:
        """Whether the entry speaks of a second project in its own right, and not as a detail of the first."""
        before = self._before(span)
        is_subject = _CLAUSE_START.search(before) or _JOINED_BEFORE.search(before)
        return bool(is_subject or _SHARED.search(before) or _SHARED.search(self.text, span.end, span.end + 20))

    def reason_to_stay(self, spans: Sequence[Span], *, is_its_own: bool = False) -> str | None:
        """Why the entry is not just about the project that stands at these places. None if it is.

        With `is_its_own`, the places have the project's files or targets, and not its name.
        """
        first = spans[0]
        leads = self.leads_with(first)
        if cue := self._general_rule(leads=leads) or self._passing_mention(first):
            return f'"{cue.strip()}" suggests that it holds elsewhere too'
        if self.is_listed(first):
            return "only as one of several things"
        opening = self._prose[: first.start]
        if not leads and (subject := cues.THE_SURROUNDINGS.match(opening) or cues.WHO_THE_USER_IS.match(opening)):
            return f'"{subject[0].strip()}" suggests that it is about something else'
        if self._has_other_facts(spans):
            return OTHER_FACTS
        if not (leads or is_its_own or self._is_tied_to(first)):
            return "only in passing"
        return None

    def _is_tied_to(self, span: Span) -> bool:
        """Whether a name that the entry does not lead with says whose fact this is, as in "Undo in shop is slow"."""
        if self._index(span) > 0 or self._describes_a_project():
            return True  # `_has_other_facts` has seen to it that the earlier words are about the project.
        before, after = self._prose[: span.start], self.text[span.end : span.end + _NEARBY]
        if cues.THE_USER_ACTS.match(before):
            return False
        if "/" in self.text[span.start - 1 : span.end + 1] or self.text[span.start - 1] == "\\":
            return True
        if before.count("(") > before.count(")"):
            return before.endswith(("(", "(in ", "(for ")) and bool(_TAG_ENDS.match(after))
        if _SECOND_THOUGHT.search(before) and not after.startswith(": "):
            return False
        return bool(before.endswith(": ") or cues.TIE_BEFORE.search(self._before(span)) or cues.TIE_AFTER.match(after))

    def _general_rule(self, *, leads: bool) -> str | None:
        for cue in cues.EVERYWHERE.finditer(self._prose):
            if not (leads and cues.COMPARISON.search(self._before(Span(*cue.span())))):
                return cue[0]
        return None

    def _passing_mention(self, span: Span) -> str | None:
        before = self._prose[self._starts[self._index(span)] : span.start]
        # In "(e.g. foo, shop)", the examples run to the end of the brackets.
        _, bracket, aside = before.rpartition("(")
        clause = aside if bracket and ")" not in aside else _CLAUSE_END.split(before)[-1]
        cue = (
            cues.BEFORE_THE_NAME.search(before)
            or cues.GOVERNS_THE_NAME.search(clause)
            or cues.FOLLOWS_THE_NAME.match(self.text, span.end)
        )
        return cue[0] if cue else None

    def _has_other_facts(self, spans: Sequence[Span]) -> bool:
        first, naming = spans[0], {self._index(span) for span in spans}
        if (index := self._index(first)) > 0:
            if not (self.is_list or self._describes_a_project() or cues.LOCATES.match(self._statements[index])):
                return True
            if any(map(cues.THE_USER.match, self._statements[:index])) and not self._describes_a_project():
                return True
        elif self._is_heading(first) or self._describes_a_project():
            return False  # All that follows is said of the project, the user's wishes included.
        others = [each for at, each in enumerate(self._statements) if at not in naming]
        # One aside in a long note does not make it a note about two things.
        is_divided = 2 * sum(map(_changes_the_subject, others)) >= sum(bool(each.strip()) for each in self._statements)
        return is_divided or any(map(cues.WHO_THE_USER_IS.match, others))

    def _is_heading(self, span: Span) -> bool:
        heading = _HEADING.match(self.text, span.end)
        return heading is not None and (self.leads_with(span) or len(heading[0]) < 12)

    def _describes_a_project(self) -> bool:
        return bool(cues.INTRODUCES_A_PROJECT.match(self._statements[0]))


def _hidden_if_literal(match: re.Match[str]) -> str:
    word = match[0]
    return "_" * len(word) if word[0] == "`" or "/" in word or "\\" in word else word


def _changes_the_subject(statement: str) -> bool:
    is_elsewhere = cues.THE_USER.match(statement) or cues.THE_SURROUNDINGS.match(statement)
    return bool(is_elsewhere) and not cues.REFERS_BACK.search(statement)
