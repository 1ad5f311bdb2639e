"""Starting Hermes in a project, with `chat --project`.

Where one gateway runs every session, the launcher's environment does not reach its session. So the launcher also
leaves a note, which lasts as long as its process and which one client can take.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from ..base.documents import Records, save
from ..base.errors import PoolsError
from ..base.files import remove
from ..base.locks import file_lock
from ..base.models import Versioned
from ..base.process import is_alive
from ..pools.profile import Profile
from ..projects.bindings import folders_of
from ..projects.hermes_records import session_start
from ..projects.sessions import sessions

_MOST_SECONDS = 24 * 3600  # By then, the pid may be another program's.


class Launch(Versioned):
    """The note that `chat --project` leaves for its session."""

    project: str
    folder: str
    pid: int
    started: float
    resumes: str = Field(default="", description="The session that was named with --resume.")
    client: str = Field(default="", description="The one that has taken this note.")

    @property
    def is_running(self) -> bool:
        return time.time() - self.started < _MOST_SECONDS and is_alive(self.pid)


def _launches(profile: Profile) -> Records[Launch]:
    return Records(profile.files.launches, Launch)


def folder_to_move_to(profile: Profile, project: str | None, here: Path | None) -> Path | None:
    """The project's folder, for someone who is in the home folder. Any other folder was chosen on purpose."""
    home = Path(os.path.realpath(Path.home()))
    if project is None or here is None or Path(os.path.realpath(here)) != home:
        return None
    folders = [folder for folder in folders_of(profile, project) if os.path.isdir(folder)]
    if not folders or home in folders:
        return None
    return folders[0]


def note_launch(profile: Profile, project: str, folder: Path, resumes: str) -> None:
    """Leave the note for the Hermes that this process is about to become."""
    with suppress(PoolsError):  # A home that cannot be written must not keep Hermes from starting.
        for path, earlier in _launches(profile).items([]):
            if not earlier.is_running:
                remove(path)
        pid = os.getpid()
        launch = Launch(project=project, folder=os.path.realpath(folder), pid=pid, started=time.time(), resumes=resumes)
        _launches(profile).put(str(pid), launch)


def end_launch(profile: Profile) -> None:
    with suppress(PoolsError):
        _launches(profile).delete(str(os.getpid()))


def _running(profile: Profile) -> dict[Path, Launch]:
    """The notes whose launchers still run, by their files, the newest first."""
    found = sorted(_launches(profile).items([]), key=lambda item: item[1].started, reverse=True)
    return {path: launch for path, launch in found if launch.is_running}


def launched_project(profile: Profile, session_id: str, client: str, folder: Path | None) -> str:
    """The project that this session's terminal was started with, or "".

    A new session takes the last note that was left in its folder before it began.
    """
    running = _running(profile)
    for launch in running.values():
        if session_id == launch.resumes or client == launch.client:
            return launch.project
    if not running or folder is None or sessions(profile).path(session_id).exists():
        return ""
    began = session_start(profile, session_id) or time.time()
    real = os.path.realpath(folder)
    with file_lock(profile.files.launches_lock):
        for path, launch in _running(profile).items():
            is_free = not (launch.client or launch.resumes)
            if is_free and launch.folder == real and launch.started <= began:
                save(path, launch.with_changes(client=client))
                return launch.project
    return ""
