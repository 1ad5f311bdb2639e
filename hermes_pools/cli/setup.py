"""`setup` and `chat`."""

import os
import subprocess
import sys
from argparse import Namespace

from ..host import deployment
from ..host.installation import hermes_program, profile_name, required_program
from ..pools.errors import PoolsError, command
from ..pools.paths import short_path
from ..projects.detect import ENVIRONMENT, explicit_choice
from .context import open_profile
from .output import confirm, say, warn


def setup(args: Namespace) -> None:
    profile = open_profile(args)
    home = short_path(profile.home)
    if args.remove:
        from ..bridge.runs import read_schedule

        deployment.set_enabled(profile, False)
        if read_schedule(profile):
            say(f"A daily sync is still scheduled. To stop it: {command('bridge', 'schedule', '--remove')}")
        deployment.uninstall(profile)
        say(f"Removed the plugin from {home}. Your memory is still in {short_path(profile.memories)}.")
        return
    changed = [deployment.install(profile), deployment.set_enabled(profile, True)]
    say(f"The plugin is {'now' if any(changed) else 'already'} installed and enabled in {home}.")
    if mismatch := deployment.limit_mismatch(profile):
        if confirm(f"{mismatch}. Set memory_char_limit to the same?"):
            deployment.align_limits(profile)
        else:
            say(f"{mismatch}. Yours is in force; to align them, run: {command('doctor', '--fix')}")
    if hermes_program() is None:
        say("There is no `hermes` program on the PATH. The plugin takes effect once Hermes is installed.")
    if any(changed):
        say(f"Restart Hermes and its gateway if they are running. Next: {command('init', '--scan')} ~/code")


def chat(args: Namespace) -> int:
    profile = open_profile(args, quietly=True)
    choice = explicit_choice(profile, args.project, "")
    if choice.blocked:
        raise PoolsError(choice.notices[0])
    if not deployment.is_listed(profile, "enabled"):
        warn(f"The plugin is not enabled in this profile, so Hermes will ignore the project. Run: {command('setup')}")
    passed = list(args.hermes_arguments)
    while passed[:1] in (["--"], ["chat"]):
        del passed[0]
    one_shot = any(each.startswith(("-z", "--oneshot")) for each in passed)  # It is no flag of `hermes chat`.
    arguments = [required_program(), "-p", profile_name(profile.home), *([] if one_shot else ["chat"]), *passed]
    environment = {**os.environ, ENVIRONMENT: choice.project or "none", "HERMES_HOME": str(profile.home)}
    if sys.platform == "win32":  # There, exec would hand the console back to the shell.
        return subprocess.call(arguments, env=environment)
    return os.execve(arguments[0], arguments, environment)
