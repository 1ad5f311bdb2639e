"""A project for each global entry, from evidence alone. A wrong move costs more than a missed one."""

import re
from typing import NamedTuple

from ..pools.entries import Entry
from ..pools.errors import PoolsError
from ..pools.names import GLOBAL
from ..pools.profile import Profile
from ..pools.store import Pool, read_pool
from ..pools.writes import receive
from .mentions import Mention, Mentions, Strength

_GENERAL = re.compile(
    r"\b(?:(?:all|every|any|other|across|most|each) (?:of )?(?:my |our |the )?(?:other )?(?:projects?|repos?|"
    r"repositor(?:y|ies))|everywhere|globally|unlike|except|outside(?: of)?|other than|such as|for example|"
    r"for instance|e\.g)\b|所有(?:的)?(?:專案|项目)|每[個个](?:專案|项目)|除了|例如|比如",
    re.IGNORECASE,
)


class Proposal(NamedTuple):
    entry: Entry
    project: str | None  # Set only when the move is sure and the entry fits.
    why: str
    mentions: list[Mention]


def _judge(entry: Entry, mentions: Mentions, *, alone: bool) -> Proposal:
    found = mentions.within(entry.text)
    named = [mention for mention in found if mention.strength >= Strength.POSSIBLE]
    lines = [line for line in entry.text.splitlines() if line.strip()]
    if not found:
        why = "names no project"
    elif len(named) > 1:
        why = "names several projects: " + ", ".join(mention.project for mention in named)
    elif found[0].strength < Strength.SURE:
        why = f"may mean {found[0].project}, but {found[0].evidence} could be an ordinary word here"
    elif general := _GENERAL.search(entry.text):
        why = f'names {found[0].project}, but "{general[0]}" suggests that it holds elsewhere too'
    elif alone and len(lines) > 1 and not all(map(mentions.within, lines)):
        why = f'names {found[0].project}, but is the whole file; put a line with only "§" between its facts'
    else:
        return Proposal(entry, found[0].project, found[0].evidence, found)
    return Proposal(entry, None, why, found)


class Plan(NamedTuple):
    proposals: list[Proposal]
    before: dict[str, Pool]
    after: dict[str, Pool]


def plan(profile: Profile) -> Plan:
    origin, mentions = read_pool(profile, GLOBAL), Mentions(profile)
    before, after, proposals = {GLOBAL: origin}, {GLOBAL: origin}, []
    for entry in origin.entries:
        proposal = _judge(entry, mentions, alone=len(origin.entries) == 1)
        if name := proposal.project:
            try:
                pool = after.get(name) or read_pool(profile, name)
                after[name] = receive(profile, pool, entry)
                before.setdefault(name, pool)
            except PoolsError as error:
                proposal = proposal._replace(project=None, why=f"belongs to {name}, but cannot move. {error}")
        proposals.append(proposal)
    after[GLOBAL] = origin.holding([each.entry for each in proposals if not each.project])
    return Plan(proposals, before, after)
