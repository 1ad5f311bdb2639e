"""Finding the projects below a folder."""

import os
from collections.abc import Callable
from pathlib import Path

from .marker import MARKER
from .repository import repository_of

MAX_DEPTH = 6
_SKIPPED = """
    .*/ node_modules/ bower_components/ vendor/ third_party/ site-packages/ __pycache__/ venv/ env/ Pods/
    build/ dist/ target/ out/ _build/ deps/ cmake-build-*/ *.egg-info/ DerivedData/ /Library/ /AppData/
    **/go/pkg/
"""
_MANIFESTS = frozenset(
    """
    pyproject.toml setup.py requirements.txt package.json deno.json Cargo.toml go.mod pom.xml build.gradle
    build.gradle.kts Gemfile composer.json mix.exs CMakeLists.txt Makefile Package.swift pubspec.yaml AGENTS.md
    CLAUDE.md .hg .svn .jj
    """.split()
)


def find_projects(top: Path, progress: Callable[[Path], None]) -> list[Path]:
    """Repositories and marked folders; outside those, folders with a build file or directly below `top`."""
    from pathspec import GitIgnoreSpec

    skipped = GitIgnoreSpec.from_lines(_SKIPPED.split())

    def below(folder: Path, depth: int, *, inside: bool) -> list[Path]:
        progress(folder)
        try:
            with os.scandir(folder) as listing:
                children = sorted(listing, key=lambda child: child.name)
        except OSError:
            return []
        names = {child.name for child in children}
        if "pyvenv.cfg" in names or {"HEAD", "objects", "refs"} <= names:
            return []
        if ".git" in names:
            repository = repository_of(folder)
            if repository and repository.main != folder:
                return []  # A worktree follows its main checkout.
            if depth:
                return [folder]
        is_root = MARKER in names or ".git" in names
        has_manifest = depth > 0 and not inside and not names.isdisjoint(_MANIFESTS)
        # A folder of repositories is no project, even with a Makefile: the next clone there would join it.
        has_manifest = has_manifest and not any(os.path.lexists(Path(child, ".git")) for child in children)
        found = []
        for child in children:
            path = Path(child.path)
            if depth < MAX_DEPTH and child.is_dir(follow_symlinks=False):
                # A repository may itself be called "build"; one below such a folder is a dependency.
                own = depth == 0 and child.name[0] != "." and os.path.isdir(path / ".git")
                if own or not skipped.match_file(f"{path.relative_to(top).as_posix()}/"):
                    found += below(path, depth + 1, inside=inside or is_root or has_manifest)
        plain = depth == 1 and not inside and not found and any(child.is_file() for child in children)
        return [folder, *found] if is_root or has_manifest or (plain and top != Path.home()) else found

    return below(top, 0, inside=False)
