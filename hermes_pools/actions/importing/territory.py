"""Other agents file their memories by folder. This says which folders are one project's."""

import os
from pathlib import Path

from ...base.files import file_names, read_text
from ...pools.profile import Profile
from ...projects.bindings import folders_of
from ...projects.repository import repository_of
from ...projects.resolve import resolve


class Territory:
    def __init__(self, profile: Profile, pool: str, working_folder: Path | None) -> None:
        self.profile, self.pool = profile, pool
        self.here = resolve(profile, working_folder) if working_folder else None
        self._answers: dict[Path, bool] = {}

    def has(self, folder: Path) -> bool:
        """Whether a session that started in the folder would get this pool."""
        if folder not in self._answers:
            self._answers[folder] = folder.is_absolute() and "\0" not in str(folder) and self._resolves(folder)
        return self._answers[folder]

    def _resolves(self, folder: Path) -> bool:
        found = resolve(self.profile, folder)
        if found.project != self.pool:
            return False
        if not (found.unrecorded and found.unrecorded.is_first_use):
            return True
        # Until one of them is used, two folders of one name both expect the pool. It goes to the one that we are in.
        ours = self.here and self.here.unrecorded
        return bool(ours and ours.place.is_also(found.unrecorded.place))

    def roots(self) -> list[Path]:
        """The project's top folder in each of its clones and worktrees."""
        known = [*folders_of(self.profile, self.pool), *filter(None, [self.here and self.here.root])]
        twins = [twin for folder in known for twin in _in_every_checkout(folder)]
        return list(filter(self.has, dict.fromkeys([*known, *twins])))


def _in_every_checkout(folder: Path) -> list[Path]:
    repository = repository_of(folder)
    if repository is None:
        return []
    records = repository.common / "worktrees"
    links = ((records / name, read_text(records / name / "gitdir")) for name in file_names(records, ""))
    worktrees = [Path(os.path.realpath(record / link.strip())).parent for record, link in links if link]
    return [checkout / folder.relative_to(repository.root) for checkout in (repository.main, *worktrees)]
