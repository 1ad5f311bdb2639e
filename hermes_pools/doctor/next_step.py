"""The one thing that would help most in a folder: first what is wrong, then what waits, then what is not in use yet."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..agents.connect.connections import unconnected
from ..base.errors import PoolsError, command
from ..base.paths import real_path
from ..base.strings import counted
from ..learning.overview import WORTH_LEARNING, unread_at_a_glance
from ..manage import attention, setup
from ..manage.readings import reading
from ..pools.actor import Actor
from ..pools.budget import tokens_for
from ..pools.catalog import project_names, selector
from ..pools.names import BUILT_IN, GLOBAL
from ..pools.profile import Profile
from ..projects.repository import repository_of
from ..projects.resolve import Resolution
from ..projects.selection import as_if_claimed
from ..session import whole_archive
from ..session.banner import status
from . import first_steps


class Step(NamedTuple):
    reason: str
    command: str = ""
    then: str = ""  # A second command, if it takes two.


def _for_concern(concern: attention.Concern) -> Step:
    about = f'Pool "{concern.pool}": ' if concern.pool and concern.kind != "broken" else ""
    return Step(about + concern.message, concern.remedy)


def _without_project(profile: Profile, here: Resolution) -> Iterator[Step]:
    if here.start is None or here.root:  # The user has chosen to have none.
        return
    repository = repository_of(here.start)
    if repository and repository.root != real_path(Path.home()):
        where = [] if repository.root == here.start else [str(repository.root)]
        yield Step("This repository has no memory of its own yet.", command("init", *where))
    if not project_names(profile):
        if groups := first_steps.folders_to_scan(profile):
            yield Step("There are no projects yet.", command("init", "--scan", *map(str, groups[0])))
        yield Step("There are no projects yet. Make one in its folder.", command("init"))


def _loading_the_archive(profile: Profile, actor: Actor, pool: str | None) -> Iterator[Step]:
    """The step that loads a project's archive, if all of it could be in the prompt."""
    if pool is None or pool in BUILT_IN:
        return
    stored = reading(profile, actor, pool).pool
    chars = whole_archive.chars_if_worth_offering(profile, stored)
    if chars is None:
        return
    reason = (
        f'Pool "{pool}" and its archive come to {chars:,} characters, so all of it could be loaded, for about '
        f"{tokens_for(chars):,} tokens in every request. An archived rule often comes too late."
    )
    restore = command("restore", "--all", *selector(pool))
    budget = whole_archive.budget_for(chars)
    if budget <= stored.limit:
        yield Step(reason, restore)
    else:
        yield Step(reason, command("config", "max_chars", str(budget), *selector(pool)), then=restore)


def _not_in_use(profile: Profile, actor: Actor, project: str | None) -> Iterator[Step]:
    """Steps to fill an empty pool, and to connect the other agents."""
    if project and not reading(profile, actor, project).pool.entries:
        for each in first_steps.memories_to_import(profile, actor, project):
            reason = f"{each.title} remembers {counted(each.new_facts, 'fact')} about this project."
            yield Step(reason, command("import", each.source))
        reason = "This project has no facts yet. Tell Hermes what to remember, or add one yourself."
        yield Step(reason, command("add", "TEXT"))
    if agents := unconnected(profile):
        reason = f"{' and '.join(agent.title for agent in agents)} could have this memory too."
        yield Step(reason, command("connect", *(agent.name for agent in agents)))


def _steps(profile: Profile, actor: Actor, here: Resolution) -> Iterator[Step]:
    concerns = attention.concerns(profile, actor, [*BUILT_IN, here.project] if here.project else None)
    yield from (_for_concern(each) for each in concerns if each.kind in ("broken", "setup"))
    if here.blocked:
        yield Step(here.notices[-1])
    if setup.plugin_folder(profile).is_dir() and not setup.is_current(profile):
        yield Step("Hermes has another version of the plugin than this program.", command("setup"))
    if here.project is None:
        yield from _without_project(profile, here)
    to_move = 0
    with suppress(PoolsError):  # Another project's broken file is no concern here.
        to_move = first_steps.facts_to_triage(profile, actor)
    for concern in concerns:
        if concern.kind == "full":  # More room is a better remedy than shorter facts.
            yield from _loading_the_archive(profile, actor, concern.pool)
        triage_is_no_help = (concern.kind, concern.pool) == ("full", GLOBAL) and not to_move
        yield _for_concern(concern._replace(remedy=command("edit", "--global")) if triage_is_no_help else concern)
    yield from map(Step, status(profile, actor, here).problems)
    if to_move:
        yield Step(first_steps.describe_facts_to_triage(to_move), command("triage"))
    if here.project and unread_at_a_glance(profile, here.project, most=WORTH_LEARNING) == WORTH_LEARNING:
        reason = f"This project has {WORTH_LEARNING} or more past conversations that nothing was learnt from yet."
        yield Step(reason, command("learn"))
    yield from _loading_the_archive(profile, actor, here.project)
    yield from _not_in_use(profile, actor, here.project)
    if here.project is None:
        yield Step("To see a project's memory, run this in its folder. The list has every project.", command("list"))


def next_step(profile: Profile, actor: Actor, here: Resolution) -> Step | None:
    """Outside a project, the concerns of every pool count. This claims nothing."""
    return next(_steps(as_if_claimed(profile, here), actor, here), None)
