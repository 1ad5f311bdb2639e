"""Whether Claude Code keeps another project's notes in the same folder as a bridged repository's.

It names that folder after the repository's path, with a dash for every sign, so shop-api, shop_api and shop/api get
one. So do all projects inside a repository, and all to which `autoMemoryDirectory` gives the same. A note does not
say which of them it is about.
"""

from collections.abc import Iterator
from pathlib import Path

from ...base.paths import is_same_folder, short_path, true_path
from ...pools.catalog import project_names
from ...pools.profile import Profile
from ...projects.bindings import deleted_pools, folders_of, is_isolated
from ...projects.repository import repository_of
from ...projects.resolve import resolve
from ..settings import Bridge, bridged_repository
from .topics import folders_claude_ran_in, keeps_notes_in, namesakes


def _known_folders(profile: Profile, bridge: Bridge, memory: Path) -> Iterator[tuple[Path, str | None]]:
    """The folders that may have notes in `memory`, each with the project that has it on record.

    One that is gone counts too, since its notes stay.
    """
    for name in project_names(profile):
        for folder in folders_of(profile, name):
            yield folder, name
    for _, deleted in deleted_pools(profile).items([]):
        if deleted.claim:
            for path in deleted.claim.folders:
                yield Path(path), deleted.document.name
    for folder in (*namesakes(memory, bridge.root), *folders_claude_ran_in()):
        yield true_path(folder), None


def foreign_folder(profile: Profile, bridge: Bridge, memory: Path) -> Path | None:
    """A folder whose notes are in `memory` too, and are not for this repository's readers."""
    bridged = bridged_repository(bridge)
    at_root = resolve(profile, bridge.root)
    own_project = at_root.project if at_root.root == bridge.root else None
    for folder, project in _known_folders(profile, bridge, memory):
        repository = repository_of(folder)
        root = repository.main if repository else folder
        if not keeps_notes_in(root, memory):
            continue
        project = project or resolve(profile, folder).project
        if project and project == own_project:
            continue
        is_a_clone = bool(repository and repository.origin and repository.origin == bridged.origin)
        if is_a_clone or is_same_folder(root, bridged.main):
            # A fence around the whole repository does not count: the user has bridged it all the same.
            is_foreign = bool(project and project != at_root.project and profile.settings.is_isolated(project))
        elif bridge.is_hub:
            is_foreign = bool(project and is_isolated(profile, project))
        else:
            is_foreign = True
        if is_foreign:
            return folder
    return None


def describe_sharing(other: Path) -> str:
    return f"Claude Code keeps its notes on {short_path(other)} in the same folder as this repository's"
