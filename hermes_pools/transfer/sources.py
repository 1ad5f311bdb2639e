"""From what the user has typed after `import` to its facts: a path, or another agent's own memory."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PureWindowsPath

from ..base.agents import AGENTS, AgentName, gemini_home
from ..base.documents import read_json
from ..base.errors import PoolsError, command
from ..base.files import MAX_ARCHIVE_BYTES, read_bytes, read_text, unreadable
from ..base.paths import expand, short_path, true_path
from ..base.strings import excerpt, one_line
from ..bridge.claude.topics import INDEX, auto_memory, folders_claude_ran_in, moved_for_all_projects, namesakes
from ..pools.actor import Actor
from ..pools.catalog import selector
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..projects.bindings import folders_of
from ..projects.repository import linked_worktrees, repository_of
from ..projects.resolve import resolve
from ..text.outline import Heading, Passage, passages
from .files import file_facts
from .pages import (
    Found,
    InstructionReader,
    Skipped,
    check_length,
    combined,
    fact_of,
    is_ignored_by_git,
    read_memory_folder,
    source_text,
)
from .source_records import Source, sources, sources_of


class Territory:
    """The folders of the project that a source is imported into."""

    def __init__(self, profile: Profile, pool: str, source: Source, is_ignored: Callable[[Path], bool]) -> None:
        self.profile = profile
        self.pool = pool
        self.source = source
        self.is_ignored = is_ignored
        self.earlier = Path(source.earlier) if source.earlier else None  # Its former folder.
        self.here = resolve(profile, profile.folder) if profile.folder else None
        self._answers: dict[Path, bool] = {}

    def has(self, folder: Path) -> bool:
        """Whether a session that started in the folder would get this pool."""
        if self.earlier and folder.is_relative_to(self.earlier):
            return True
        if folder not in self._answers:
            self._answers[folder] = folder.is_absolute() and "\0" not in str(folder) and self._resolves(folder)
        return self._answers[folder]

    def _resolves(self, folder: Path) -> bool:
        found = resolve(self.profile, folder)
        if found.project != self.pool:
            return False
        if not (found.unrecorded and found.unrecorded.is_first_use):
            return True
        # Two unused folders of one name both expect the pool. It goes to the working folder.
        here = self.here and self.here.unrecorded
        return bool(here and here.place.is_same_as(found.unrecorded.place))

    def roots(self) -> list[Path]:
        """The project's top folder in each of its clones and worktrees."""
        known = [*folders_of(self.profile, self.pool), *filter(None, [self.here and self.here.root, self.earlier])]
        twins = [twin for folder in known for twin in _in_every_checkout(folder)]
        return list(filter(self.has, dict.fromkeys([*known, *twins])))

    def root_of(self, path: Path) -> Path | None:
        """The innermost of the roots that the path lies in."""
        if self.pool in BUILT_IN:
            return None
        return max(filter(path.is_relative_to, map(true_path, self.roots())), default=None)


def _in_every_checkout(folder: Path) -> list[Path]:
    repository = repository_of(folder)
    if repository is None:
        return []
    worktrees = linked_worktrees(repository.common).values()
    return [checkout / folder.relative_to(repository.root) for checkout in (repository.main, *worktrees)]


def _own_memory(agent: AgentName) -> Path:
    return AGENTS[agent].home() / AGENTS[agent].own_memory


def _shared_with(memory: Path, folder: Path, territory: Territory) -> str | None:
    """What else this memory is about, if it is not the project's alone."""
    if memory == moved_for_all_projects():
        return "every project, as autoMemoryDirectory is set"
    if not territory.has(folder):
        return f"the whole repository {short_path(folder)}"
    for namesake in namesakes(memory, folder):
        if not territory.has(namesake):
            return f"{short_path(namesake)} too"
    return None


def _read_claude(territory: Territory) -> Found:
    roots = territory.roots()
    repositories = [repository.main for repository in map(repository_of, roots) if repository]
    ours: list[Path] = []
    shared: dict[Path, str] = {}
    for folder in dict.fromkeys([*roots, *filter(territory.has, folders_claude_ran_in()), *repositories]):
        memory = auto_memory(folder)
        if memory and (others := _shared_with(memory, folder, territory)):
            take = command("import", str(memory), *selector(territory.pool))
            shared[memory] = f"Claude Code uses {short_path(memory)} for {others}. To take it all the same: {take}"
        elif memory:
            ours.append(memory)
    name = territory.source.pool_name
    found = combined(read_memory_folder(each, name) for each in dict.fromkeys(ours) if each not in shared)
    return found._replace(notes=[*shared.values(), *found.notes])


_APPLIES_TO = re.compile(r"^[-* \t]*applies_to\**:(.*)", re.MULTILINE | re.IGNORECASE)
_SECTION_KEY = re.compile(r"^[-* \t]*(?:applies_to|scope)\**:.*\n?", re.MULTILINE | re.IGNORECASE)
# A model writes that line, so it lists several folders in any way that English allows.
_BETWEEN_FOLDERS = re.compile(r"cwd ?=|[,;|`\"]| (?:and|or|plus|\+) | \(")
_TASK_REFERENCE = re.compile(r" ?\[Tasks? \d[\d, -]*\]")
_TITLE_LABEL = re.compile(r"^Task(?: Group| \d+)?: *", re.IGNORECASE)
_BOOKKEEPING = ("rollout_summary_files", "keywords")
_STANDARD_TITLES = ("reusable knowledge", "user preferences", "learnings", "failures and how to do differently")


def _folders(applies_to: str) -> list[Path]:
    listed = applies_to.partition("reuse_rule")[0].partition("cwd=")[2].strip(" \t;,")
    names = [listed] if os.path.isdir(listed) else _BETWEEN_FOLDERS.split(one_line(listed))
    paths = (Path(os.path.expanduser(name.strip(" '").removeprefix("\\\\?\\"))) for name in names if "\0" not in name)
    return [path for path in paths if path.is_absolute() or PureWindowsPath(path).is_absolute()]


def _titles(passage: Passage) -> list[str]:
    titles = (_TITLE_LABEL.sub("", heading.title) for heading in passage.headings)
    return [title for title in titles if title and title.lower() not in _STANDARD_TITLES]


def _codex_text(data: bytes | None, path: Path) -> str:
    """One file holds every project's memory, so a broken character must cost only the fact that has it."""
    return source_text(data or b"", path, errors="replace")


def _is_codex_memory(text: str) -> bool:
    return "\napplies_to: cwd=" in text and text.lstrip().startswith("# Task Group")


def _ways_in(text: str, source: str, territory: Territory) -> list[str]:
    """The commands for a project that was in another folder when Codex worked on it, the likeliest first."""
    folders = dict.fromkeys(folder for line in _APPLIES_TO.findall(text) for folder in _folders(line))
    names = {territory.pool, *(root.name for root in territory.roots())}
    likeliest = sorted(folders, key=lambda folder: (PureWindowsPath(folder).name not in names, os.path.isdir(folder)))
    commands = [command("import", source, "--from", str(each), *selector(territory.pool)) for each in likeliest[:10]]
    if not commands:
        return []
    return ["\n  ".join(["If this project was in another folder then, say which:", *commands])]


def _read_codex(territory: Territory) -> Found:
    path = _own_memory("codex")
    return _codex_facts(_codex_text(read_bytes(path, MAX_ARCHIVE_BYTES), path), path, "codex", territory)


def _codex_facts(text: str, path: Path, source: str, territory: Territory) -> Found:
    """`source` is what the user has typed for the file."""
    check_length(text, path)
    facts, notes, skipped = [], [], []
    passed_over = []
    is_ours: dict[tuple[Heading, ...], bool] = {}
    is_also_others: dict[tuple[Heading, ...], bool] = {}
    for passage in passages(text):
        headings = passage.headings
        if lines := _APPLIES_TO.findall(passage.text):
            folders = [folder for line in lines for folder in _folders(line)]
            # A folder that is gone is mostly one of Codex's own worktrees, and no sign of another project.
            is_shared = any(os.path.isdir(folder) and not territory.has(folder) for folder in folders)
            is_named = any(map(territory.has, folders))
            is_ours[headings] = is_named
            is_also_others[headings] = is_shared
            if is_named and is_shared:
                title = excerpt(" > ".join(_titles(passage)))
                notes.append(f'Passed over "{title}": it is also about a folder outside this project.')
        sections = (headings[:depth] for depth in range(len(headings), -1, -1))
        section = next((each for each in sections if each in is_ours), None)
        if section is None or not is_ours[section]:
            continue
        said = passage.text
        if lines:
            said = _SECTION_KEY.sub("", said)
        said = _TASK_REFERENCE.sub("", said).strip()
        is_bookkeeping = any(heading.title.lower() in _BOOKKEEPING for heading in headings)
        if not said or is_bookkeeping or passage.why_no_fact or _SECTION_KEY.fullmatch(said):
            continue
        fact = fact_of(passage._replace(text=said), _titles(passage))
        if is_also_others[section]:
            passed_over.append(fact._replace(file=path))
        elif "\N{REPLACEMENT CHARACTER}" in fact.entry.text:
            skipped.append(
                Skipped(excerpt(said), "It has a broken character. Mend that in the file, and import again.")
            )
        else:
            facts.append(fact._replace(file=path))
    if not facts:
        notes += _ways_in(text, source, territory)
    return Found(facts, [path], notes, skipped, files=[path], passed_over=passed_over)


_ALL_PRIVATE = "Gemini CLI keeps these notes out of the repository, so all of them are private here too."


def _registered() -> dict[str, str]:
    """The folder of each id."""
    path = gemini_home() / "projects.json"
    registry = read_json(path)
    projects = registry.get("projects", {}) if isinstance(registry, dict) else None
    if not isinstance(projects, dict):
        raise unreadable(path, '"projects" should give an id for each folder')
    return {str(project_id): folder for folder, project_id in projects.items()}


def _read_gemini(territory: Territory) -> Found:
    registered = _registered()
    ours = []
    for memory in sorted(_own_memory("gemini").glob("*/memory")):
        # Like Gemini CLI, trust the folder's own marker over the registry.
        owner = (read_text(memory.parent / ".project_root") or "").strip() or registered.get(memory.parent.name)
        if owner and territory.has(Path(owner)):
            ours.append(memory)
    found = combined(read_memory_folder(memory, territory.source.pool_name) for memory in ours)
    # Nobody has chosen these one by one, so the names in them must not make later entries private.
    facts = [fact._replace(entry=fact.entry.inferred_for("private")) for fact in found.facts]
    if not facts:
        return found
    return found._replace(facts=facts, notes=[*found.notes, _ALL_PRIVATE])


_READERS: dict[AgentName, Callable[[Territory], Found]] = {
    "claude": _read_claude,
    "codex": _read_codex,
    "gemini": _read_gemini,
}


def _from_agent(agent: AgentName, place: Path, read: Callable[[Territory], Found], territory: Territory) -> Found:
    title = AGENTS[agent].title
    if territory.pool in BUILT_IN:
        raise PoolsError(
            f'{title} keeps its memories by project, and none belong in "{territory.pool}". Import them in a project.'
        )
    found = read(territory)
    if not found.facts:
        nothing = f'{title} has no memories of "{territory.pool}" in {short_path(place)}.'
        next_steps = found.notes or [f"To import a file: {command('import', 'FILE')}"]
        raise PoolsError("\n".join([nothing, *next_steps]))
    return found


def _root_around(path: Path, territory: Territory) -> Path:
    """The folder that a page's includes may lie in, and that its scope starts at."""
    folder = true_path(path if path.is_dir() else path.parent)
    return territory.root_of(folder) or folder


def _kept_from_the_team(found: Found, path: Path) -> Found:
    """The facts of a source that git ignores, which are private. Only a pool's own entries state their audiences."""
    if all(fact.was_loaded or fact.bare_text is None for fact in found.facts):
        return found
    facts = [fact._replace(entry=fact.entry.declared_for("private")) for fact in found.facts]
    return found._replace(
        facts=facts, notes=[*found.notes, f"git ignores {short_path(path)}, so its facts are private."]
    )


def _from_path(path: Path, territory: Territory) -> Found:
    data = None if path.is_dir() else read_bytes(path, MAX_ARCHIVE_BYTES)
    if _is_codex_memory(text := _codex_text(data, path)):
        return _from_agent("codex", path, partial(_codex_facts, text, path, str(path)), territory)
    if territory.earlier:
        raise PoolsError("--from goes only with another agent's own memory. Leave it out.")
    pool = territory.source.pool_name
    root = _root_around(path, territory)
    if data is not None:
        found = file_facts(source_text(data, path), path, pool, root, territory.is_ignored)
    elif not path.is_dir():
        raise PoolsError(f"There is no file {short_path(path)}. Give a file, or one of claude, codex and gemini.")
    elif (path / INDEX).is_file() and path.name != "memories":  # Hermes' and Codex's cover all projects.
        found = read_memory_folder(path, pool)
    else:
        found = InstructionReader(pool, root, territory.is_ignored).folder(path)
    if not found.facts:
        nothing = (
            f"Found no facts in {short_path(path)}. Check that it is the right file: headings, front matter, "
            "comments, markup and generated blocks do not count."
        )
        raise PoolsError("\n".join([nothing, *found.notes]))
    if territory.is_ignored(path):
        return _kept_from_the_team(found, path)
    return found


def _read(territory: Territory) -> Found:
    if agent := territory.source.agent:
        return _from_agent(agent, _own_memory(agent), _READERS[agent], territory)
    return _from_path(Path(territory.source.path), territory)


def read_again(profile: Profile, pool: str, source: Source) -> Found:
    """What a known source has now. This does not ask git, and so cannot say which facts are private."""
    return _read(Territory(profile, pool, source, lambda _: False))


def _is_same_source(known: Source, new: Source) -> bool:
    """Whether both are one source. A project's file stays the same one in a worktree, and when the project moves."""
    if (known.agent, known.path) == (new.agent, new.path):
        return True
    if not new.inside or known.inside != new.inside:
        return False
    if not os.path.isdir(known.path.removesuffix(known.inside)):
        return True
    places = []
    for path in (Path(known.path), Path(new.path)):
        repository = repository_of(path.parent)
        places.append(repository.in_main(path) if repository else path)
    return places[0] == places[1]


def _source_named(profile: Profile, pool: str, typed: str, earlier: Path | None) -> Source:
    """The source that the user means, with what is on record of it if the pool has entries from it."""
    agent = next((name for name in _READERS if name == typed.lower()), None)
    source = Source(agent=agent, earlier=str(earlier or ""), pool_name=pool)
    if agent is None:
        given = Path(typed if os.path.lexists(typed) else expand(typed))
        path = true_path(given) if given.is_dir() else true_path(given.parent) / given.name
        source = source.with_changes(path=str(path))
        if root := Territory(profile, pool, source, is_ignored_by_git).root_of(path):
            source = source.with_changes(inside=str(path.relative_to(root)))
    for known in sources_of(profile, read_pool(profile, pool).entries):
        if _is_same_source(known, source):
            return known.with_changes(path=source.path, inside=source.inside, earlier=source.earlier or known.earlier)
    # The pool may have nothing of it left, and its next facts must still not get a wider audience.
    for _, known in sources(profile).items([]):
        if known.audience and known.pool_name == pool and _is_same_source(known, source):
            return source.with_changes(id=known.id, audience=known.audience)
    return source


def find_facts(
    profile: Profile, actor: Actor, typed: str, pool: str, earlier: Path | None = None
) -> tuple[Found, Source | None]:
    """What an agent or a file has for this pool, and the source to remember. This only reads.

    A file of stored entries, such as an export, is copied once and is no source. Neither is a pipe.
    """
    actor.check_is_owner()
    source = _source_named(profile, pool, typed, earlier)
    found = _read(Territory(profile, pool, source, is_ignored_by_git))
    is_source = any(fact.file and fact.file.is_file() for fact in found.facts)
    return found, source if is_source else None
