"""Follow files and folders through their renames, to where they are now."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from ...base.errors import PoolsError
from .history import History, and_folders_above, changes

_MOST_STEPS = 50  # Each is one call of git, for all paths together.


class _Renames:
    def __init__(self, history: History) -> None:
        self.history = history
        self._ages = {commit: age for age, commit in enumerate(history.commits)}
        self._loaded: set[int] = set()
        # By age and old path: how many files went to each new path.
        self._moves: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)

    def load(self, ages: set[int]) -> None:
        commits = [self.history.commits[age] for age in sorted(ages - self._loaded)]
        self._loaded |= ages
        with suppress(PoolsError):  # A partial clone may lack the contents that git would compare.
            for change in changes(self.history.git, commits, "-M", "-l2000", "--diff-filter=R"):
                for old in and_folders_above(change.path):
                    rest = change.path[len(old) :]
                    if change.new_path.endswith(rest):
                        self._moves[self._ages[change.commit], old][change.new_path.removesuffix(rest)] += 1

    def new_path(self, path: str, age: int) -> str | None:
        """A folder was renamed if most of its files went to one folder, which was new."""
        for new, count in self._moves[age, path].most_common(1):
            if age in self.history.deletions.get(path, ()):
                return new
            if count * 2 > self.history.last_losses[path][1] and self.history.first_added.get(new) == age:
                return new
        return None


def _left_at(history: History, path: str, arrived: int | None, exists: Callable[[str], bool]) -> int | None:
    """When what came to a path at the age `arrived` left it. Another file may have taken the name since."""
    if deletions := history.deletions.get(path):
        return deletions[0] if arrived is None else max((age for age in deletions if age < arrived), default=None)
    if exists(path) or path not in history.last_losses:
        return None
    age = history.last_losses[path][0]
    return age if arrived is None or age < arrived else None


def present_paths(history: History, paths: Iterable[str], exists: Callable[[str], bool]) -> dict[str, str]:
    """Where each of these missing paths is now, for those that were renamed."""
    renames, found = _Renames(history), {}
    trails: dict[str, tuple[str, int | None]] = {path: (path, None) for path in paths}
    for _ in range(_MOST_STEPS):
        leaving = {}
        for origin, (path, arrived) in trails.items():
            if (age := _left_at(history, path, arrived, exists)) is not None:
                leaving[origin] = path, age
            elif exists(path):
                found[origin] = path
        renames.load({age for _, age in leaving.values()})
        trails = {origin: (new, age) for origin, (path, age) in leaving.items() if (new := renames.new_path(path, age))}
    return found
