"""Propose a project for each global entry, on evidence alone. A wrong move costs more than a missed one."""

import re
from typing import NamedTuple

from ...base.errors import PoolsError
from ...pools.catalog import project_names
from ...pools.entries import Entry
from ...pools.names import GLOBAL
from ...pools.placing import Placing
from ...pools.profile import Profile
from ...pools.store import Pool, read_pool
from ..mentions import Mention, Mentions, Strength, mentions_for

_GENERAL = re.compile(
    r"""\b(?: projects | repos | repositories | (?:every|any|other|each|new)\ (?:project|repo|repository)
    | everywhere | globally | unlike | except | outside | other\ than | such\ as | for\ (?:example|instance) | e\.g
    | not\ (?:just|only) | by\ default,?\ but | in\ both | including | learn(?:ed|t) | (?:works?|worked)\ (?:at|for) )\b
    | (?:所有|每[個个]|其他)的?(?:專案|项目|仓库|倉庫) | 除了 | 例如 | 比如 | 不[只仅僅止] | 包括""",
    re.IGNORECASE | re.VERBOSE,
)
_STATEMENT_END = re.compile(r"(?<!:)\n|[;；。]|(?<=\w\w)[.!?]\s")
_ABOUT_THE_USER = re.compile(r"\W*(?:(?:the )?user(?:'s| \w+s\b)|用[户戶]|使用者)", re.IGNORECASE)


def _has_other_facts(text: str, mentions: Mentions, *, is_whole_file: bool) -> bool:
    """Whether the entry is about more than its project, as when it names that only in a later statement."""
    lines = [line for line in text.splitlines() if line.strip()]
    first, *later = _STATEMENT_END.split(text)
    is_list = lines[0].rstrip().endswith((":", "："))
    if is_whole_file and not is_list and not all(map(mentions.within, lines)):
        return True
    return not (is_list or mentions.within(first)) or any(
        _ABOUT_THE_USER.match(statement) and not mentions.within(statement) for statement in later
    )


class Proposal(NamedTuple):
    entry: Entry
    project: str | None  # Set only when the move is sure and the entry fits.
    why: str
    mentions: list[Mention]


def _judge(entry: Entry, mentions: Mentions, *, alone: bool) -> Proposal:
    found = mentions.within(entry.text)
    named = [mention for mention in found if mention.strength >= Strength.WORD]
    if not found:
        why = "names no project"
    elif len(named) > 1:
        why = "names several projects: " + ", ".join(mention.project for mention in named)
    elif found[0].strength < Strength.SURE:
        why = f"may mean {found[0].project}, but {found[0].evidence} could be an ordinary word here"
    elif general := _GENERAL.search(entry.text):
        why = f'names {found[0].project}, but "{general[0]}" suggests that it holds elsewhere too'
    elif _has_other_facts(entry.text, mentions, is_whole_file=alone):
        why = f'names {found[0].project}, but may hold other facts too; a line with only "§" would part them'
    else:
        return Proposal(entry, found[0].project, found[0].evidence, found)
    return Proposal(entry, None, why, found)


class Triage(NamedTuple):
    proposals: list[Proposal]
    before: dict[str, Pool]
    after: dict[str, Pool]


def propose(profile: Profile) -> Triage:
    origin, mentions = read_pool(profile, GLOBAL), mentions_for(profile, project_names(profile))
    before, after, proposals = {GLOBAL: origin}, {GLOBAL: origin}, []
    for entry in origin.entries:
        proposal = _judge(entry, mentions, alone=len(origin.entries) == 1)
        if name := proposal.project:
            try:
                pool = after.get(name) or read_pool(profile, name)
                placing = Placing(profile, pool)
                placing.put(entry, overflow=False)
                after[name] = placing.pool
                before.setdefault(name, pool)
            except PoolsError as error:
                proposal = proposal._replace(project=None, why=f"belongs to {name}, but cannot move. {error}")
        proposals.append(proposal)
    after[GLOBAL] = origin.holding([each.entry for each in proposals if not each.project])
    return Triage(proposals, before, after)
