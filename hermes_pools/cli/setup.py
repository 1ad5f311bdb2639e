"""`setup` and `chat`."""

import os
import subprocess
import sys
from argparse import Namespace

from ..actions import setup
from ..base.errors import PoolsError, command
from ..base.installation import environment_for, hermes_program, profile_flags, required_program
from ..base.paths import short_path
from ..pools.names import NONE
from ..projects.resolve import ENVIRONMENT, resolve_name
from .context import open_profile
from .output import confirm, say, warn


def run(args: Namespace) -> None:
    profile = open_profile(args)
    home = short_path(profile.home)
    if args.remove:
        if setup.take_down(profile):
            say(f"A daily sync is still scheduled. To stop it: {command('bridge', 'schedule', '--remove')}")
        say(f"Removed the plugin from {home}. Your memory is still in {short_path(profile.memories)}.")
        return
    changed = setup.set_up(profile)
    say(f"The plugin is {'now' if changed else 'already'} installed and enabled in {home}.")
    if mismatch := setup.limit_mismatch(profile):
        if confirm(f"{mismatch}. Set memory_char_limit to the same?"):
            setup.align_limits(profile)
        else:
            say(f"{mismatch}. Yours is in force; to align them, run: {command('doctor', '--fix')}")
    if hermes_program() is None:
        say("There is no `hermes` program on the PATH. The plugin takes effect once Hermes is installed.")
    if changed:
        say(f"Restart Hermes and its gateway if they are running. Next: {command('init', '--scan')} ~/code")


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
    if sys.platform == "win32":  # There, exec would hand the console back to the shell.
        return subprocess.call(arguments, env=environment)
    return os.execve(arguments[0], arguments, environment)
