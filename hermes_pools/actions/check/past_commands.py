"""Which make targets and package scripts a project's folder has had."""

import posixpath
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from fnmatch import filter as matching

from ...base.errors import PoolsError
from ...base.files import decode
from ...projects.references.definitions import included_files, make_targets, package_scripts
from ...projects.staleness.checkouts import Item
from .history import History, changes

_MOST_INCLUDE_LEVELS = 3
_FILES_A_CALL = 200  # A command line has a limited length.


def _versions(history: History, files: Collection[str]) -> dict[str, list[str]]:
    """Every text that each of the files has had."""
    texts: dict[str, list[str]] = defaultdict(list)
    ordered = sorted(files)
    for at in range(0, len(ordered), _FILES_A_CALL):
        some = ordered[at : at + _FILES_A_CALL]
        written = changes(history.git, history.commits, "--no-renames", "--diff-filter=AM", paths=some)
        blobs = list({(change.path, change.blob) for change in written})
        with suppress(PoolsError):  # A partial clone may lack old versions.
            for (path, _), data in zip(blobs, history.git.blobs([blob for _, blob in blobs]), strict=True):
                with suppress(PoolsError):
                    texts[path].append(decode(data or b"", path))
    return texts


def _included(paths: Collection[str], place: str, makefiles: list[str]) -> set[str]:
    names = {posixpath.normpath(posixpath.join(place, name)) for text in makefiles for name in included_files(text)}
    files = {name for name in names if name in paths}
    return files.union(*(matching(paths, name) for name in names if "*" in name))


def once_defined(history: History, paths: Collection[str], items: Collection[Item]) -> set[Item]:
    """Those of the targets and scripts that some commit had. `paths` are all that the folder has or had."""
    sources = {item._replace(name=""): item.defining_files for item in items}
    unread = {source: {file for file in files if file in paths} for source, files in sources.items()}
    found: set[Item] = set()
    for _ in range(_MOST_INCLUDE_LEVELS):
        versions = _versions(history, set().union(*unread.values()))
        for source, files in unread.items():
            texts = [text for file in files for text in versions[file]]
            is_make = source.kind == "make target"
            names = {name for text in texts for name in (make_targets if is_make else package_scripts)(text) or ()}
            found.update(source._replace(name=name) for name in names)
            unread[source] = _included(paths, source.place, texts) - files if is_make else set()
    return found.intersection(items)
