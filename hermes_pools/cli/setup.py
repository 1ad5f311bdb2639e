"""`setup` and `chat`."""

import os
import subprocess
import sys
from argparse import Namespace
from itertools import pairwise

from ..actions import launches, settings, setup
from ..base.errors import PoolsError, command
from ..base.installation import environment_for, hermes_program, profile_flags, required_program
from ..base.paths import short_path
from ..pools.names import NONE
from ..projects.resolve import ENVIRONMENT, resolve_name, working_folder
from .context import USER_AT_TERMINAL, open_profile
from .output import can_ask, confirm, say, warn


def run(args: Namespace) -> None:
    profile = open_profile(args)
    home = short_path(profile.home)
    if args.remove:
        changed = setup.take_down(profile)
        if setup.has_daily_sync(profile):
            say(f"A daily sync is still scheduled. To stop it: {command('bridge', 'schedule', '--remove')}")
        outcome = f"Removed the plugin from {home}" if changed else f"The plugin is not installed in {home}"
        say(f"{outcome}. Your memory is still in {short_path(profile.memories)}.")
        say(
            f"Hermes goes on with MEMORY.md and USER.md there, and no longer loads the project facts in "
            f"{short_path(profile.memories / 'projects')}. To export all of it, run this outside any project: "
            f"{command('show', '--all', '--markdown')} > memory.md"
        )
        return
    changed = setup.set_up(profile)
    say(f"The plugin is {'now' if changed else 'already'} installed and enabled in {home}.")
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
        say(f"Restart Hermes and its gateway if they are running. Next: {command('init', '--scan')} ~/code")


def _resumed_session(passed: list[str]) -> str:
    words = [word for each in passed for word in (each.split("=", 1) if each.startswith("--resume=") else [each])]
    return next((value for flag, value in pairwise(words) if flag in ("-r", "--resume")), "")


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
    arguments = [required_program(), *profile_flags(profile.home), *([] if one_shot else ["chat"]), *passed]
    environment = {**environment_for(profile.home), ENVIRONMENT: choice.project or NONE}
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
