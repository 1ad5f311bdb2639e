"""Running Hermes, with the memory tool alone, until it has read a project's past conversations."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryFile

from ..base.errors import PoolsError, Refused, command
from ..base.installation import environment_for, profile_flags, required_program
from ..base.process import Result
from ..base.state_files import PROJECT_VARIABLE
from ..learning.conversations import PROMPT_OF_A_RUN
from ..learning.overview import unread
from ..learning.progress import read_progress
from ..learning.turning import SOURCE
from ..manage import setup
from ..pools.actor import Actor
from ..pools.history import Change, changes
from ..pools.profile import Profile
from ..projects.bindings import folders_of
from . import launches

_MOST_TURNS = 12  # A new run forgets the pages of the last, which every request would otherwise pay for again.
_SECONDS_BETWEEN_LOOKS = 0.5


def check_can_run(profile: Profile) -> None:
    """Refuse before anything is asked or changed. Without the plugin, the model would write to global memory."""
    required_program()
    if not setup.is_listed(profile, "enabled"):
        raise PoolsError(f"The plugin is not enabled in this profile, so Hermes cannot learn. Run: {command('setup')}")
    if not profile.settings.memory_enabled:
        raise PoolsError(f"Memory is switched off. To switch it on, run: {command('config', 'memory_enabled', 'true')}")


def _run_hermes(profile: Profile, project: str, meanwhile: Callable[[], None]) -> Result:
    """One conversation. Its source, "tool", keeps it out of Hermes' lists."""
    folder = next(filter(Path.is_dir, folders_of(profile, project)), Path.home())
    arguments = [required_program(), *profile_flags(profile.home), "chat", "-Q", "-q", PROMPT_OF_A_RUN, "-t", "memory"]
    arguments += ["--source", "tool", "--max-turns", str(_MOST_TURNS)]
    environment = {**environment_for(profile.home), PROJECT_VARIABLE: project, "TERMINAL_CWD": str(folder)}
    launches.note_launch(profile, project, folder, "")
    with TemporaryFile() as output:
        hermes = subprocess.Popen(
            arguments, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        try:
            while hermes.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    hermes.wait(_SECONDS_BETWEEN_LOOKS)
                meanwhile()
        finally:
            hermes.kill()  # A page is safe from that at any moment.
            hermes.wait()
            launches.end_launch(profile)
        output.seek(0)
        return Result(hermes.returncode, output.read(), b"")


def _unread_marks(profile: Profile, actor: Actor, project: str, programs: list[str]) -> set[str]:
    return {mark for each in unread(profile, actor, project) if each.program in programs for mark in each.marks}


def read_all(
    profile: Profile, actor: Actor, project: str, programs: list[str], on_progress: Callable[[int, int], None]
) -> None:
    """Run Hermes until these programs' messages are read. `on_progress` hears how many are, and of how many."""
    wanted = _unread_marks(profile, actor, project, programs)
    read = 0

    def look() -> None:
        nonlocal read
        now = len(wanted & read_progress(profile).read)
        if now != read:
            read = now
            on_progress(read, len(wanted))

    left = wanted
    while left:
        result = _run_hermes(profile, project, look)
        before, left = left, wanted & _unread_marks(profile, actor, project, programs)
        if left == before:
            raise Refused(
                f"Hermes read no further, and ended with: {result.complaint}\n"
                f"Check that `hermes chat` answers and its model can call tools. Then run {command('learn')} again."
            )


def newest_change(profile: Profile) -> str:
    """Its id, for `learnt_since`. Empty if there is none."""
    return next((change.id for change in changes(profile)), "")


def learnt_since(profile: Profile, project: str, change_id: str) -> list[Change]:
    """The changes that pages have brought the project after that one, the oldest first."""
    later = takewhile(lambda change: change.id != change_id, changes(profile))
    return [change for change in later if change.source == SOURCE and change.concerns(project)][::-1]
