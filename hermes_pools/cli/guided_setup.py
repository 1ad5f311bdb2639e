"""The guided pass after a first `setup`. Each step is the command itself, which shows its preview and asks."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from ..agents.connect.connections import unconnected
from ..base.errors import PROGRAM, PoolsError, command
from ..base.paths import short_path
from ..base.strings import counted
from ..doctor import first_steps
from ..learning.overview import unread_at_a_glance
from ..manage import settings, setup
from ..pools.budget import tokens_for
from ..pools.catalog import project_names
from ..pools.profile import Profile
from ..pools.settings import DEFAULT_BUDGET, ROOMY_BUDGET
from . import connect, folders, importing, learn, triage
from .commands import build
from .context import USER_AT_TERMINAL, open_profile
from .output import can_ask, confirm, say, warn


class _Steps:
    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._parser = ArgumentParser(prog=PROGRAM)
        build(self._parser)

    @property
    def _profile(self) -> Profile:
        """Afresh each time, since a step changes what the next one finds."""
        return open_profile(self._args, quietly=True)

    def _parsed(self, *words: str) -> Namespace:
        return self._parser.parse_args(words, Namespace(profile=getattr(self._args, "profile", None)))

    def budget(self) -> None:
        if not setup.has_not_chosen_a_budget(self._profile):
            return
        say(
            "",
            f"Each project loads up to {DEFAULT_BUDGET:,} characters. A rule that is not loaded often comes too late.",
            f"A full {ROOMY_BUDGET:,} costs about {tokens_for(ROOMY_BUDGET):,} tokens in every request, in place of "
            f"{tokens_for(DEFAULT_BUDGET):,}.",
        )
        if confirm(f"Give each project {ROOMY_BUDGET:,} characters?"):
            settings.set_setting(self._profile, USER_AT_TERMINAL, None, "project_max_chars", str(ROOMY_BUDGET))

    def scan(self) -> None:
        for tops in first_steps.folders_to_scan(self._profile):
            say("", f"Each project in {', '.join(map(short_path, tops))} can have a memory of its own.")
            with _only_warning_of_failure():
                folders.init(self._parsed("init", "--scan", *map(str, tops)))

    def triage(self) -> None:
        if count := first_steps.facts_to_triage(self._profile, USER_AT_TERMINAL):
            say("", first_steps.describe_facts_to_triage(count))
            triage.run(self._parsed("triage"))

    def bring_in(self) -> None:
        found = first_steps.all_to_import(self._profile, USER_AT_TERMINAL)
        if not found:
            return
        say("", "There are facts to import:")
        say(*(f'  {counted(each.new_facts, "fact")} for "{each.project}" from {each.title}' for each in found))
        if len(found) == 1 or confirm("Look at each, and decide?"):
            for each in found:
                say("")
                with _only_warning_of_failure():
                    importing.run(self._parsed("import", each.source, f"--project={each.project}"))

    def learn(self) -> None:
        counts = {name: unread_at_a_glance(self._profile, name) for name in project_names(self._profile)}
        found = {name: count for name, count in counts.items() if count}
        if not found:
            return
        say("", "Hermes' model can save what you have already said:")
        say(*(f'  {counted(count, "conversation")} in "{name}"' for name, count in found.items()))
        if len(found) == 1 or confirm("Look at each, and decide?"):
            for name in found:
                say("")
                with _only_warning_of_failure():
                    learn.run(self._parsed("learn", f"--project={name}"))

    def connect(self) -> None:
        for agent in unconnected(self._profile):
            say("")
            with _only_warning_of_failure():
                connect.offer(self._parsed("connect", agent.name), agent)


@contextmanager
def _only_warning_of_failure() -> Iterator[None]:
    """A step that fails or is refused says why, and stops no other."""
    try:
        yield
    except (PoolsError, OSError) as error:
        warn(str(error))


def _say_commands(title: str) -> None:
    commands = {
        f"{command('init', '--scan')} ~/code": "make the repositories in a folder into projects",
        command("triage"): "move their facts out of global memory",
        command("import", "claude"): "in a project: take in what another agent remembers",
        command("learn"): "in a project: save what you have said in past conversations",
        command("connect"): "give your other coding agents the same memory",
    }
    say(title, *(f"  {line:34}{purpose}" for line, purpose in commands.items()))


def offer_all(args: Namespace) -> None:
    if not can_ask():
        _say_commands("Next:")
        if setup.has_not_chosen_a_budget(open_profile(args, quietly=True)):
            say(
                f"To let each project load {ROOMY_BUDGET:,} characters, for up to about {tokens_for(ROOMY_BUDGET):,} "
                f"tokens in every request: {command('config', 'project_max_chars', str(ROOMY_BUDGET))}"
            )
        return
    guided = _Steps(args)
    try:
        for step in (guided.budget, guided.scan, guided.triage, guided.bring_in, guided.learn, guided.connect):
            with _only_warning_of_failure():
                step()
    finally:
        say("")
        _say_commands("You can take each of these steps at any time:")
    say(f"To see a project's memory and what to do next, run this in it: {command()}")
