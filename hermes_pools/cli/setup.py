"""`setup`, `config` and `chat`."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from itertools import pairwise

from pydantic import JsonValue

from ..base.errors import PoolsError, command
from ..base.installation import environment_for, hermes_program, profile_flags, required_program
from ..base.paths import short_path
from ..base.state_files import PROJECT_VARIABLE
from ..manage import settings, setup
from ..pools.catalog import existing_project
from ..pools.names import NONE
from ..pools.profile import Profile
from ..projects.resolve import resolve_name, working_folder
from ..session import launches
from .context import USER_AT_TERMINAL, open_profile
from .output import can_ask, confirm, say, say_json, warn


def _remove(profile: Profile) -> None:
    home = short_path(profile.home)
    changed = setup.take_down(profile)
    if setup.has_daily_sync(profile):
        say(f"A daily sync is still scheduled. To stop it: {command('bridge', 'schedule', '--remove')}")
    outcome = f"Removed the plugin from {home}" if changed else f"The plugin is not installed in {home}"
    say(f"{outcome}. Your memory is still in {short_path(profile.files.memories)}.")
    say(
        f"Hermes goes on with MEMORY.md and USER.md there, and no longer loads the project facts in "
        f"{short_path(profile.files.pools)}. To export all of it, run this outside any project: "
        f"{command('show', '--all', '--markdown')} > memory.md"
    )


def run_setup(args: Namespace) -> None:
    profile = open_profile(args)
    if args.remove:
        _remove(profile)
        return
    is_first = setup.is_first_time(profile)
    changed = setup.set_up(profile)
    say(f"The plugin is {'now' if changed else 'already'} installed and enabled in {short_path(profile.home)}.")
    if mismatch := setup.limit_mismatch(profile):
        if confirm(f"{mismatch}. Set memory_char_limit to the same?"):
            setup.align_limits(profile)
        else:
            say(f"{mismatch}. Yours is in force; to align them, run: {command('doctor', '--fix')}")
    if setup.has_not_chosen_when_full(profile) and can_ask():
        archives = confirm(
            "When a project's memory is full, keep new facts in its archive and not refuse them?", default=True
        )
        settings.set_setting(profile, USER_AT_TERMINAL, None, "when_full", "archive" if archives else "refuse")
    if hermes_program() is None:
        say("There is no `hermes` program on the PATH. The plugin takes effect once Hermes is installed.")
    if changed:
        say("Restart Hermes and its gateway if they are running.")
    if is_first:
        from .guided_setup import offer_all  # `chat` and `config` must not wait for all that it needs.

        offer_all(args)


def _resumed_session(passed: list[str]) -> str:
    for word, following in pairwise([*passed, ""]):
        if word.startswith("--resume="):
            return word.removeprefix("--resume=")
        if word in ("-r", "--resume"):
            return following
    return ""


def chat(args: Namespace) -> int:
    profile = open_profile(args, quietly=True)
    choice = resolve_name(profile, args.project, "")
    if choice.blocked:
        raise PoolsError(choice.notices[0])
    if not setup.is_listed(profile, "enabled"):
        warn(f"The plugin is not enabled in this profile, so Hermes will ignore the project. Run: {command('setup')}")
    passed = list(args.hermes_arguments)
    while passed[:1] in (["--"], ["chat"]):
        del passed[0]
    one_shot = any(each.startswith(("-z", "--oneshot")) for each in passed)  # It is no flag of `hermes chat`.
    subcommand = [] if one_shot else ["chat"]
    arguments = [required_program(), *profile_flags(profile.home), *subcommand, *passed]
    environment = {**environment_for(profile.home), PROJECT_VARIABLE: choice.project or NONE}
    is_interactive = can_ask() and not one_shot and not any(each.startswith(("-q", "--query")) for each in passed)
    if is_interactive and (folder := launches.folder_to_move_to(profile, choice.project, working_folder())):
        os.chdir(folder)
        environment |= {name: str(folder) for name in ("PWD", "TERMINAL_CWD") if name in environment}
        say(f'Starting in {short_path(folder)}, the folder of "{choice.project}".')
        sys.stdout.flush()
    if here := working_folder():
        launches.note_launch(profile, choice.project or NONE, here, _resumed_session(passed))
    if sys.platform == "win32":  # There, exec would hand the console back to the shell.
        try:
            return subprocess.call(arguments, env=environment)
        finally:
            launches.end_launch(profile)
    return os.execve(arguments[0], arguments, environment)


def _shown(value: JsonValue) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return json.dumps(value)


def _warn_of_facts_in_hubs(args: Namespace, project: str) -> None:
    from ..bridge.overview import hubs_that_synced

    for hub in hubs_that_synced(open_profile(args, quietly=True), USER_AT_TERMINAL, project):
        warn(
            f'If the hub {short_path(hub.root)} has facts of "{project}", they stay there. '
            f"To see how to take them back, run in it: {command('bridge', 'drift')}"
        )


def run_config(args: Namespace) -> None:
    profile = open_profile(args)
    project = None if args.project is None else existing_project(profile, args.project)
    if args.key is None:
        found = settings.list_settings(profile, USER_AT_TERMINAL, project)
    elif args.value is None:
        found = [settings.get_setting(profile, USER_AT_TERMINAL, project, args.key)]
    else:
        found = [settings.set_setting(profile, USER_AT_TERMINAL, project, args.key, args.value)]
        if project and found[0].key == "isolated":
            _warn_of_facts_in_hubs(args, project)
    if args.json:
        say_json({"project": project, "settings": {each.key: each.value for each in found}})
    elif args.key is None:
        say(*(f"{each.key + ':':22}{_shown(each.value) or '-':10}  {each.meaning}" for each in found))
    elif args.value is None:
        say(_shown(found[0].value))
    else:
        name = found[0].key
        if project:
            name += f" of {project}"
        say(f"{name} is now {_shown(found[0].value) or 'not set'}.")
