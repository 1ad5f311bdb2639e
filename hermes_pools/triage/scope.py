"""Decide whether an entry is about the project that it names, or only mentions it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple


def _phrases(pattern: str) -> re.Pattern[str]:
    """They are matched against text in the normal form NFKC, where Chinese commas and colons have become ASCII ones."""
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


# Anywhere in an entry: it is a rule for other projects too.
EVERYWHERE = _phrases(
    r"""\b(?: (?:all|every|any|other|each|new|future|most|across)
              \ (?:(?:of|the|his|her|their|my|user's|other|new|python|node|rust|go|web|side|client|work|git)\ ){0,3}
              (?:projects?|repos?|repository|repositories|codebases?)\b(?![-/]|\ (?:files?|docs?|members?)\b)
            | (?:all|new|future)\ (?:services|apps|sites)\ (?:should|must) | (?:everywhere|elsewhere)\ else
            | by\ default,?\ but | in\ general | (?:general|global)\ (?:rule|lesson)
            | (?:applies|apply|same|holds|true)\ (?:\w+\ )?(?:everywhere|elsewhere|globally)
            | tod[oa]s\ [lo]?[oa]s\ (?:proyectos|projetos|repos\w*) | tous\ les\ (?:projets|dépôts)
            | allen?\ (?:projekten?|repos) | все\w{0,2}\ (?:проект|репозитори)\w+ )\b
    | (?:所有|每[個个]|其[他它]|任何|全部|各[個个]|新)的?\ ?(?:[a-z]{1,10}\ ?)?(?:專案|项目|項目|仓库|倉庫)
    | (?:全|すべての|全ての|他の|どの)(?:プロジェクト|リポジトリ) | (?:모든|다른)\ 프로젝트"""
)
# Just before such a phrase, in a project's own fact: "tide-watch uses yarn, unlike all other repos".
COMPARISON = _phrases(r"(?:\b(?:unlike|like|from|than|with|as)\ (?:the\ )?|[与與和跟])\Z")

# Earlier in the statement than the name: the project is one among several, or a detail of something else.
BEFORE_THE_NAME = _phrases(
    r"""\b(?: projects | repos | repositories | everywhere | globally | system-wide | in\ both | proyectos | projetos
            | projets | projekte | проекты
            | installed\ (?:via|with|by|through|in|at|under|from|for|on) | (?:is|are)\ (?:not\ )?installed
            | symlinked | on\ (?:the\ )?PATH | (?:default|startup)\ (?:working\ )?(?:directory|dir|cwd|folder)
            | (?:says?|said)\ ["'“] | refers?\ to | (?:they|he|she)\ means? )
      (?:\b|(?<=\W))
    | 已?安[装裝](?:在|了|于) | 全局 | 全域 | 指的?是 | (?:项目|專案)(?:列表|有|包括)"""
)
# In the same clause as the name, and before it: the project is an example, an exception, or where a lesson came from.
GOVERNS_THE_NAME = _phrases(
    r"""\b(?: e\.g | such\ as | for\ (?:example|instance) | including | incl | unlike | except | outside | other\ than
            | (?:thanks|due)\ to | because\ of | apart\ from | not\ (?:just|only) | as\ (?:in|with|for|on)
            | same\ as | similar\ to | even\ (?:in|for|on)
            | (?:template|model|reference)\ for | especially
            | (?<!would\ )(?<!n't\ )like | learn(?:ed|t) | discovered | noticed | seen\ (?:in|on|with)
            | (?:found|hit|saw)\ (?:this|it|out|while|when) | happened | came\ up | bit\ (?:us|me) | first\ (?:seen|hit)
            | (?:also|currently|mostly|mainly)\ used | shared\ by | (?:incident|outage)\ (?:in|with)
            | (?:works?|worked|employed|job)\ (?:at|for) | (?:founder|ceo|cto|employee)\ (?:of|at)
            | por\ e[jx]emplo | excepto | exceto | como\ e[nm] | par\ exemple | sauf | z\.\ ?b | außer | wie\ (?:bei|in)
            | например | кроме )\b
    | 除了 | 例如 | 比如 | 譬如 | 不[只仅僅止] | 包括 | 像 | 尤其 | 特[别別]是 | [参參][考照] | 例えば | 예를\ 들어"""
)
# Just after the name, to the same effect.
FOLLOWS_THE_NAME = _phrases(
    r"""(?:\ (?:project|repo))?,?\ (?:for\ (?:example|instance)|is\ (?:an|one|the)\ (?:example|exception)|etc
                                    |taught|incident\ taught)\b
    | \ ?(?:等|除外|以外|之外|など|[里中上时時]?(?:学到|學到|踩[过過]|发现的|發現的))"""
)

# At the start of a statement: what it is about.
THE_SURROUNDINGS = _phrases(
    r"""\W*+(?:(?:the|this|my|on|user's|their|home|main|work|local|dev)\ ){0,3}
    (?: (?: hermes(?!\ cron) | assistant | gateway | machine | laptop | desktop\ pc | workstation
            | computer | macbook | mac
          | mac\ mini | os | macos | ubuntu | debian | windows | wsl2? | shell | terminal | \w+\ tool | editor
          | vs\ ?code | tmux | memory\ (?:file|limit) | disk | timezone | vps | nas | homelab | system )\b
      | (?:host|environment|env|hardware):
      | (?:read|write|search|execute|web|browser|delegate|send|session|vision|skill)_\w+ | subagents?\b
      | hermes(?=[^\x00-\x7f]) | 本[机機] | [这這]台 | [电電][脑腦] | 系[统統][是:] | [环環]境:
            | 主[机機] | このマシン )"""
)
WHO_THE_USER_IS = _phrases(
    r"""\W*+(?:(?:the\ )?user(?:\ \([^)]{0,40}\))?
              (?:\ (?:is\ (?:an?|based|named|from|learning|new)|lives|speaks
                    |works\ (?:as|at|for)|studies|has\ a\ (?:day\ )?job)\b
              | 's\ (?:name|time\ ?zone|wife|husband|partner|son|daughter|email|github\ (?:user|handle|account))
              | :)
          | (?:用[户戶]|使用者)(?:是|叫|住在) | ユーザーの名前 | (?:el\ usuario\ es|o\ usuário\ é)\b )"""
)
THE_USER = _phrases(
    r"""\W*+(?: (?:the\ )?user(?:'s|\ (?:prefers|likes|dislikes|hates|loves|uses|always|never|usually)\b) | prefers\b
             | (?:用[户戶]|使用者)(?:偏好|喜[欢歡]|不喜[欢歡]|[习習][惯慣]) | ユーザーは )"""
)
# A later statement that has one of these still speaks of the project.
REFERS_BACK = _phrases(r"\b(?:it|its|there|here|this|these|that|them)\b|[该該此本这這][个個]?(?:项目|專案)|它")
# Before the name in a later statement: it says where the thing is that the entry has described.
LOCATES = _phrases(
    r"""\W*+(?:(?:the|its|it|it's|is|local|main|git)\ ){0,3}
    (?: (?:repo|repository|project|code|codebase|source|path|location|located|lives|checkout|dir|directory|folder|root
          |script|config|see|details|docs|file|fix|fixed|defined|implemented|(?:this\ )?applies|only
            |github|this\ (?:only\ )?affects)\b
      | 代[码碼] | [仓倉][库庫] | 路[径徑] | [项項]目 | 專案 | 目[录錄] | [脚腳]本 | 位于 | [详詳][见見] )"""
)
# At the start of an entry: the rest describes one project.
INTRODUCES_A_PROJECT = _phrases(
    r"""\W*+(?: (?:the\ )?user(?:\ is\ (?:building|developing|working\ on|writing)|\ (?:maintains|develops)
                              |(?:'s|\ has\ an?)\ (?:[\w-]+\ ){0,3}(?:project|repo|app))\b
             | (?!(?:the\ )?user)(?:[\w-]+\ ){1,3}(?:project|app|bot|dashboard|pipeline|site|website|game)
               (?::|\ \(|\ [—–-]\ )
             | (?:用[户戶]|使用者)正?在(?:做|[开開][发發]) )"""
)

# A name in the middle of a statement says whose fact it is only if one of these ties the statement to it.
TIE_BEFORE = _phrases(
    r"""(?:\b(?: in | inside | within | for | of | on | to | at | under | project | repo | called | named
              | (?:re)?(?:start|deploy|build|run|test|releas|updat|fix|migrat|mov|renam|refactor|publish|ship)\w{0,4}
              | built | ran | manages | app | bot | db | database | service | container | package
              | that | wants | dépôt | en | em | dans | pour | für | bei | в | для )\ (?:the\ |user's\ )?
         | (?:[在给給为為对對于於]|希望|要求|修[复復]|更新|部署|[启啟][动動]|重[启啟]|[运運]行
            |[测測][试試]|[项項]目|專案)了?\ ? )
    [`*"']*\Z"""
)
TIE_AFTER = _phrases(
    r"""[`*"']*(?: 's\b | :(?!\d) | \ v?\d+\.\d | \ \([~/]
                 | \ (?:project|repo|repository|codebase|PR|app|backend|frontend|api|db|tests?)\b
                 | \ ?(?:[的里裡中の]|[项項]目|專案|[仓倉][库庫]|では) )"""
)
# What the user wants of a project is a fact about it. What else the user does is a fact about the user.
THE_USER_ACTS = _phrases(
    r"""\W*+(?:the\ )?user\ (?!(?:prefers|wants|likes|dislikes|hates|expects|requires|insists|needs|owns|uses|keeps|has
                                |chose|said|does|runs|deploys|builds|manages|works\ on|is\ \w+ing|\w+ed)\b)"""
)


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


class Statements:
    """An entry's text, in statements."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_list = text.partition("\n")[0].rstrip().endswith(":")
        # A phrase counts only in prose: "projects" in ~/projects/shop says nothing.
        self._prose = _PATH_OR_CODE.sub(_hidden_if_literal, text)
        self._starts = [0, *(match.end() for match in _STATEMENT_END.finditer(text))]
        self._statements = [self._prose[a:b] for a, b in zip(self._starts, [*self._starts[1:], None], strict=True)]

    def _index(self, span: Span) -> int:
        """Of the statement that the span starts in."""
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

    def reason_to_stay(self, spans: Sequence[Span], *, by_contents: bool = False) -> str | None:
        """Why the entry is not just about the project that stands at these places. None if it is.

        With `by_contents`, the places have the project's files or targets, and not its name.
        """
        first = spans[0]
        leads = self.leads_with(first)
        if phrase := self._general_rule(leads=leads) or self._passing_mention(first):
            return f'"{phrase.strip()}" suggests that it holds elsewhere too'
        if self.is_listed(first):
            return "only as one of several things"
        opening = self._prose[: first.start]
        if not leads and (subject := THE_SURROUNDINGS.match(opening) or WHO_THE_USER_IS.match(opening)):
            return f'"{subject[0].strip()}" suggests that it is about something else'
        if self._has_other_facts(spans):
            return OTHER_FACTS
        if not (leads or by_contents or self._is_tied_to(first)):
            return "only in passing"
        return None

    def _is_tied_to(self, span: Span) -> bool:
        """Whether a name that the entry does not lead with says whose fact this is, as in "Undo in shop is slow"."""
        if self._index(span) > 0 or self._describes_a_project():
            return True  # `_has_other_facts` has seen to it that the earlier words are about the project.
        before, after = self._prose[: span.start], self.text[span.end : span.end + _NEARBY]
        if THE_USER_ACTS.match(before):
            return False
        if "/" in self.text[span.start - 1 : span.end + 1] or self.text[span.start - 1] == "\\":
            return True
        if before.count("(") > before.count(")"):
            return before.endswith(("(", "(in ", "(for ")) and bool(_TAG_ENDS.match(after))
        if _SECOND_THOUGHT.search(before) and not after.startswith(": "):
            return False
        return bool(before.endswith(": ") or TIE_BEFORE.search(self._before(span)) or TIE_AFTER.match(after))

    def _general_rule(self, *, leads: bool) -> str | None:
        for phrase in EVERYWHERE.finditer(self._prose):
            if not (leads and COMPARISON.search(self._before(Span(*phrase.span())))):
                return phrase[0]
        return None

    def _passing_mention(self, span: Span) -> str | None:
        before = self._prose[self._starts[self._index(span)] : span.start]
        # In "(e.g. foo, shop)", the examples run to the end of the brackets.
        _, bracket, aside = before.rpartition("(")
        clause = aside if bracket and ")" not in aside else _CLAUSE_END.split(before)[-1]
        phrase = (
            BEFORE_THE_NAME.search(before)
            or GOVERNS_THE_NAME.search(clause)
            or FOLLOWS_THE_NAME.match(self.text, span.end)
        )
        return phrase[0] if phrase else None

    def _has_other_facts(self, spans: Sequence[Span]) -> bool:
        first, naming = spans[0], {self._index(span) for span in spans}
        if (index := self._index(first)) > 0:
            if not (self.is_list or self._describes_a_project() or LOCATES.match(self._statements[index])):
                return True
            if any(map(THE_USER.match, self._statements[:index])) and not self._describes_a_project():
                return True
        elif self._is_heading(first) or self._describes_a_project():
            return False  # All that follows is said of the project, the user's wishes included.
        others = [each for at, each in enumerate(self._statements) if at not in naming]
        # One aside in a long note does not make it a note about two things.
        is_divided = 2 * sum(map(_changes_the_subject, others)) >= sum(bool(each.strip()) for each in self._statements)
        return is_divided or any(map(WHO_THE_USER_IS.match, others))

    def _is_heading(self, span: Span) -> bool:
        heading = _HEADING.match(self.text, span.end)
        return heading is not None and (self.leads_with(span) or len(heading[0]) < 12)

    def _describes_a_project(self) -> bool:
        return bool(INTRODUCES_A_PROJECT.match(self._statements[0]))


def _hidden_if_literal(match: re.Match[str]) -> str:
    """Blank out a path or a code span, and keep its length, so that positions stay the same."""
    word = match[0]
    return "_" * len(word) if word[0] == "`" or "/" in word or "\\" in word else word


def _changes_the_subject(statement: str) -> bool:
    is_elsewhere = THE_USER.match(statement) or THE_SURROUNDINGS.match(statement)
    return bool(is_elsewhere) and not REFERS_BACK.search(statement)
