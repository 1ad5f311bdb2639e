"""Where Claude Code keeps its own memory of a repository, and which of its topic files a bridge mirrors."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ...base.agents import claude_home, claude_slugs, claude_state_file, is_claude_slug
from ...base.documents import parse_json, read_json
from ...base.errors import Unreadable
from ...base.files import MAX_ARCHIVE_BYTES, file_names, read_text
from ...base.git import Git, RepositoryRefused
from ...base.paths import expand, is_same_folder
from ...base.strings import is_one_plain_line, unix_lines
from ...projects.repository import repository_of
from ..settings import DEFAULT_TOPICS

_BETWEEN_MARKS = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
_KEY = r"""[ \t]*+["']?type["']?[ \t]*:[ \t]*["']?"""
_TYPE = re.compile(rf"(?im)(?:^|^metadata:[^\n]*?[{{,]){_KEY}(\w+)")
_MAY_BE_USER = re.compile(rf"(?i)[{{,]{_KEY}user\b")


def types_of(note: str) -> set[str]:
    """A note's `type` or `metadata.type`. `user` counts under any key, since that keeps a note personal."""
    found = _BETWEEN_MARKS.match(note)
    if not found:
        return set()
    front_matter = found[1]
    types = {kind.lower() for kind in _TYPE.findall(front_matter)}
    if _MAY_BE_USER.search(front_matter):
        types.add("user")
    return types


INDEX = "MEMORY.md"


def _selected(names: list[str], patterns: list[str]) -> set[str]:
    if not names or not patterns:
        return set()
    from pathspec import GitIgnoreSpec

    return set(GitIgnoreSpec.from_lines(patterns).match_files(names))


def topic_files(source: Path) -> list[str]:
    return [name for name in file_names(source, ".md") if name != INDEX]


def _types(path: Path) -> set[str]:
    if not os.path.islink(path):
        with suppress(Unreadable):
            return types_of(unix_lines(read_text(path) or ""))
    return set()


def select_topics(source: Path, patterns: list[str]) -> list[str]:
    """The topic files that the patterns select.

    A note with a type also counts as TYPE_NAME.md, so project_*.md selects deploy.md if that has the type `project`.
    One of type `user` is personal, and is selected only by a pattern of the user's own.
    """
    names = [name for name in topic_files(source) if is_one_plain_line(name) and "\\" not in name]
    by_name = _selected(names, patterns)
    asked_for = _selected(names, [pattern for pattern in patterns if pattern not in DEFAULT_TOPICS])
    not_excluded = _selected(names, ["*", *patterns])  # A pattern such as !deploy.md keeps one out.
    selected = set()
    by_typed_name = {}
    for name in names:
        types = _types(source / name)
        if name in by_name and (name in asked_for or "user" not in types):
            selected.add(name)
        elif name in not_excluded and "user" not in types:
            for kind in types:
                by_typed_name[f"{kind}_{name}"] = name
    selected.update(by_typed_name[each] for each in _selected(list(by_typed_name), patterns))
    return sorted(selected)


_LOCAL_SETTINGS = ".claude/settings.local.json"


def _moved_by(settings_file: Path) -> Path | None:
    match read_json(settings_file):
        case {"autoMemoryDirectory": str(moved)} if os.path.isabs(expand(moved)):
            return Path(expand(moved))
    return None


def moved_for_all_projects() -> Path | None:
    return _moved_by(claude_home() / "settings.json")


def _is_the_users_own(root: Path) -> bool:
    """Whether the local settings are the user's. A file from the repository could point at any project's memory."""
    path = root / _LOCAL_SETTINGS
    if os.path.realpath(path) != os.path.join(os.path.realpath(root), *_LOCAL_SETTINGS.split("/")):
        return False
    if os.path.lexists(path.with_name(".git")):  # A submodule.
        return False
    return repository_of(root) is None or Git(root).ask("ls-files", "--", f":(icase){_LOCAL_SETTINGS}") == ""


def _moved_for(root: Path) -> Path | None:
    if os.path.isfile(root / _LOCAL_SETTINGS) and _is_the_users_own(root):
        return _moved_by(root / _LOCAL_SETTINGS)
    return None


def auto_memory(root: Path) -> Path | None:
    """The folder with Claude Code's memory of this repository. Only the user's own settings can move it."""
    if moved := _moved_for(root) or moved_for_all_projects():
        return moved if os.path.isdir(moved) else None
    projects = claude_home() / "projects"
    folders = [projects / name / "memory" for name in file_names(projects, "") if is_claude_slug(name, root)]
    found = list(filter(os.path.isdir, folders))
    return found[0] if len(found) == 1 else None  # Of two, one would be another repository's.


def keeps_notes_in(root: Path, memory: Path) -> bool:
    """Whether Claude Code, working in this repository or plain folder, writes its notes to `memory`."""
    moved = None
    with suppress(Unreadable, RepositoryRefused):  # Another project's broken settings or repository move nothing.
        if _moved_by(root / _LOCAL_SETTINGS):  # Most have no such key, and then git need not be asked.
            moved = _moved_for(root)
    if moved := moved or moved_for_all_projects():
        return is_same_folder(moved, memory)
    projects = claude_home() / "projects"
    if memory.parent.parent == projects and is_claude_slug(memory.parent.name, root):
        return True
    # As on a disk that ignores letter case.
    return any(is_same_folder(projects / slug / "memory", memory) for slug in claude_slugs(root))


def folders_claude_ran_in() -> list[Path]:
    """The folders in which Claude Code has run, by its own record. Some may be gone."""
    path = claude_state_file()
    with suppress(Unreadable):
        state = parse_json(read_text(path, MAX_ARCHIVE_BYTES) or "", path)
        if isinstance(state, dict) and isinstance(state.get("projects"), dict):
            return [Path(each) for each in state["projects"] if os.path.isabs(each) and is_one_plain_line(each)]
    return []


def _has_memory_of_its_own(folder: Path) -> bool:
    repository = repository_of(folder)
    return repository is None or repository.root == folder


def namesakes(memory: Path, folder: Path) -> list[Path]:
    """The other folders that share `memory` with this one because of their name, as shop-api and shop_api do."""
    if memory.parent.parent != claude_home() / "projects":
        return []
    slugs = claude_slugs(folder)
    slug = memory.parent.name if memory.parent.name in slugs else slugs[0]
    found = []
    open_ends = [Path(folder.anchor)]
    while open_ends:
        with suppress(OSError):
            for child in open_ends.pop().iterdir():
                if slug in claude_slugs(child) and child.is_dir():
                    found.append(child)
                elif any(slug.startswith(f"{start}-") for start in claude_slugs(child)):
                    open_ends.append(child)
    return [each for each in found if not is_same_folder(each, folder) and _has_memory_of_its_own(each)]
