"""The pool files and the manifest in a repository. Anyone who can push may have written them."""

import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError

from ...base.documents import parse_json, to_model, within_limit
from ...base.files import unreadable
from ...base.models import NOT_TOO_MANY, Model, RawDocument, Typed, Versioned
from ...base.strings import CONTROL
from ...pools.audiences import AUDIENCE_KEYS, Audience
from ...pools.entries import Content, Entry, Identified, free_id, id_from_text, new_entry
from ...pools.names import name_from, name_of_file
from .. import layout
from .snapshots import Snapshot

MACHINE_FILE = re.compile(r"(global|user)\.([0-9a-z]{1,32})\.json")
SCRIPTS = "scripts"  # Stands in for a machine, and holds what the shell scripts had published.


def _inside(folder: str) -> str:
    path = PurePosixPath(folder)
    if path.is_absolute() or {"..", ".git"} & set(path.parts) or re.search(r"[\\:]", folder) or CONTROL.search(folder):
        raise ValueError('expected a folder inside the repository, such as "." or "packages/api"')
    return path.as_posix()


class SharedEntry(Content, Identified):
    """An exported entry. A bare string is short for {"text": ...}."""

    conflict: str = Field(default="", description="Why a person should look at this entry.")
    rival: str = Field(default="", description="The id of the other edit, where there were two.")


def shared_entry(shared_id: str, content: Content) -> SharedEntry:
    return SharedEntry(id=shared_id, text=content.text).with_content(content)


class Narrowing(Model):
    """Says that one of the owner's machines has given an entry a narrower audience than its file has."""

    text: str = Field(description="A digest of the text that the entry had there.")
    audience: Audience


class SharedPool(Typed, Versioned):
    """A file in .claude/memory/pools/: a project's entries, or one machine's global or user entries."""

    version: Literal[1] = 1
    name: str = ""
    folder: Annotated[str, AfterValidator(_inside)] | None = Field(
        default=None, description="The project's folder in the repository. Absent for a hub's other projects."
    )
    place: str = Field(default="", description="In a hub: a digest of the project's origin.")
    entries: Annotated[list[SharedEntry], NOT_TOO_MANY]
    removed: list[str] = Field(default=[], description="Digests of the versions that were removed or replaced.")
    narrowed: dict[str, Narrowing] = Field(default={}, description="In a hub: by the digest of a removed version.")


class RecordedSection(Model):
    heading: str
    file: str = Field(default="", description="Its pool file. Empty for global or user entries.")
    bullets: list[str] = Field(default=[])


class PageRecord(Model):
    """What was written into one page, as digests of the wording."""

    stamp: str = Field(default="", description="Also in the page itself.")
    written: str = Field(default="", description="A digest of the exact text.")
    sections: list[RecordedSection] = Field(default=[])
    prose: list[str] = Field(default=[])
    notes: str = Field(default="", description="What we wrote outside the block of facts.")

    @property
    def bullets(self) -> list[str]:
        return [each for section in self.sections for each in section.bullets]


class OldPage(Model):
    """The digests that a manifest of version 1 has of agents.md. Only pages/old_pages.py reads them."""

    body: str = ""
    frame: str = ""
    block: str = ""


def set_old_page_aside(manifest: RawDocument) -> RawDocument:
    """agents.md gets a record like every other page when it is next written."""
    old_page = {key: manifest.pop(key, "") for key in OldPage.model_fields}
    if manifest.pop("versions_for", "") != old_page["body"]:  # Release 0.1.0 has written since, and left them stale.
        manifest.pop("versions", None)
    return {**manifest, "old_page": old_page}


class Manifest(Versioned):
    """What the last export wrote, so that the next can tell a hand edit.

    Every run reads it before it writes, so its version stands for the format of all of the repository's files.
    """

    migrations = (set_old_page_aside,)

    version: int = 2
    template: str = Field(default="", description="A digest of the template that agents.md was made from.")
    mirrors: dict[str, str] = Field(default={}, description="The machine that each mirror comes from.")
    versions: dict[str, list[str]] = Field(default={}, description="The entries that it wrote into each pool file.")
    seals: dict[str, str] = Field(default={}, description="For each machine, a digest of all that it has written.")
    pages: dict[str, PageRecord] = Field(default={}, description="By the path of each generated page.")
    edited_by: dict[str, str] = Field(default={}, description="Who made each change that came from a page.")
    old_page: OldPage | None = None

    def written_versions(self, path: str) -> list[str]:
        return self.versions.get(path, [])


def machine_file(kind: str, machine: str) -> str:
    return f"{layout.POOLS}{kind}.{machine}.json"


def owner_of(path: str) -> tuple[str, str] | None:
    """The kind ("global" or "user") and the machine of a machine's own file. None for a project's file."""
    match = MACHINE_FILE.fullmatch(layout.for_team(path).removeprefix(layout.POOLS))
    return (match[1], match[2]) if match else None


def title_of(path: str, pool: SharedPool) -> str:
    return name_from(pool.name or name_of_file(path.rpartition("/")[2]))


def parse_pool(text: str, where: str) -> SharedPool:
    pool = to_model(parse_json(text, where), SharedPool, where)
    entries: dict[str, SharedEntry] = {}
    ids: set[str] = set()
    for entry in pool.entries:
        if entry.text and entry.text not in entries:
            if not entry.id or entry.id in ids:  # Typed or copied by hand.
                entry = entry.with_changes(id=free_id(id_from_text(entry.text), entry.text, ids))
            ids.add(entry.id)
            entries[entry.text] = entry
    return pool.with_changes(entries=list(entries.values()))


def read_pools(snapshot: Snapshot, is_wanted: Callable[[str], bool] = layout.is_pool) -> dict[str, SharedPool]:
    paths = sorted(filter(is_wanted, snapshot.paths))
    return {path: parse_pool(snapshot.text(path) or "", snapshot.label(path)) for path in paths}


def read_personal_pools(snapshot: Snapshot) -> dict[str, SharedPool]:
    return read_pools(snapshot, layout.is_personal)


def _with_its_marks(shared: Content) -> Entry:
    """The entry of a personal file, with the audience that its marks give it."""
    marks = {key: value for key, value in shared if key in AUDIENCE_KEYS}
    try:
        return Entry.model_validate({"text": shared.text, **marks})
    except ValidationError:
        return Entry(text=shared.text)


def as_entry(shared: Content, path: str) -> Entry:
    """A new entry with what a file of the repository has, and with that file's audience."""
    if not layout.is_personal(path):
        return new_entry(shared)
    origin = _with_its_marks(shared).audience_origin or "choice"
    return new_entry(shared).with_changes(audience="me", audience_origin=origin)


def with_marks(shared: SharedEntry, entry: Entry) -> SharedEntry:
    """An entry of a personal file, marked as the local one is. Once a machine has declared it for `me`, that stays."""
    marked = _with_its_marks(shared)
    if marked.is_declared_private or (marked.private and not entry.is_declared_private):
        return shared
    unmarked = {key: value for key, value in shared if key not in AUDIENCE_KEYS}
    return SharedEntry.model_validate({**unmarked, "audience": "me", "audience_origin": entry.audience_origin})


def read_manifest(snapshot: Snapshot) -> Manifest | None:
    text, where = snapshot.text(layout.MANIFEST), snapshot.label(layout.MANIFEST)
    manifest = None if text is None else to_model(parse_json(text, where), Manifest, where)
    for path in manifest.mirrors if manifest else ():
        if not layout.is_mirror(path) or ".." in path.split("/") or "\\" in path:
            raise unreadable(where, "mirrors names a file that is no mirror")
    return manifest


def encode(document: SharedPool | Manifest, path: str) -> bytes:
    data = {"version": document.version, **document.model_dump(mode="json", exclude_defaults=True)}
    text = json.dumps(data, indent=2, ensure_ascii=False)
    # A commit hook may look for conflict markers anywhere in a line.
    text = re.sub(r"([<=>])\1{6,}", lambda run: f"\\u{ord(run[1]):04x}" * len(run[0]), text)
    return within_limit(text.encode() + b"\n", path, layout.max_bytes(path))


def is_project_file(path: str) -> bool:
    """Whether a pool file has the entries that a project loads, for the team."""
    return not owner_of(path) and not layout.is_archive_file(path) and not layout.is_personal(path)
