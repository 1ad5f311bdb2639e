"""Facts from a file of any kind: our Markdown export, a pool file, Hermes' `§` format, or anyone's Markdown."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..base.documents import parse_json, to_model
from ..base.errors import PoolsError, Unreadable, command
from ..base.paths import short_path
from ..base.strings import excerpt
from ..bridge.files.markdown import fenced
from ..pools.entries import NO_TOPIC, Entry, PoolFile
from ..pools.names import USER, name_key
from ..pools.stop_patterns import MOST_STOPS, stop_pattern
from . import drafts, export
from .export import ExportedPool
from .pages import (
    Fact,
    Found,
    InstructionReader,
    check_length,
    is_ignored_by_git,
    is_personal_file,
    page_facts,
    unusable_value,
)

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{]|\[\s*\]\s*$)')
_KEY_OF_A_MESSAGE = re.compile(r'"(?:role|messages|sessionId)"\s*:')
# A draft shows these, but only the audiences that it writes itself are read back.
_IGNORED_NOTE = re.compile(
    r"^[ \t]*#§ *((?:paths:|audience:(?! *(?:team|me|private)$)).*)", re.MULTILINE | re.IGNORECASE
)


def _section(data: object, path: Path) -> ExportedPool:
    pool = to_model(data, PoolFile, path)
    # Only its place tells an archive's file from a pool's, in Hermes' home as in a repository.
    if path.absolute().parent.parts[-2:] in (("projects", "archive"), ("memory", "archive"), ("personal", "archive")):
        return ExportedPool(pool.name, [], pool.entries)
    if (archive := (pool.model_extra or {}).get("archive")) is not None:
        return ExportedPool(pool.name, pool.entries, to_model(archive or [], PoolFile, path).entries)
    # Nothing says what is archived, and paths have an effect only there.
    scoped = [entry for entry in pool.entries if entry.patterns]
    return ExportedPool(pool.name, [entry for entry in pool.entries if not entry.patterns], scoped)


def _json_sections(text: str, path: Path) -> list[ExportedPool]:
    try:
        data = parse_json(text, path)
        if isinstance(data, dict) and isinstance(data.get("pools"), list):
            return [_section(each, path) for each in data["pools"]]
        return [_section(data, path)]
    except Unreadable:
        is_transcript = path.suffix.lower() == ".jsonl" or (_KEY_OF_A_MESSAGE.search(text) and '"entries"' not in text)
        if not is_transcript:
            raise
        raise PoolsError(
            f"{short_path(path)} looks like the transcript of a conversation, and no list of facts. "
            f"To get facts from this project's past conversations, run: {command('learn')}"
        ) from None


def _unusable_keys(entry: Entry) -> Iterator[str]:
    """Each key of the entry, with those of its values that have no effect."""
    usable = {"paths": entry.patterns, "when": entry.cues}
    for key, value in entry.details.items():
        values = value if isinstance(value, list) else [value]
        if key in usable:
            unusable = [each for each in values if each not in usable[key]]
        elif key == "stop":
            unusable = [each for each in values[:MOST_STOPS] if not (isinstance(each, str) and stop_pattern(each))]
            unusable += values[MOST_STOPS:]
        elif key in ("topic", "until", "audience_note") and key not in entry.recall_keys:
            unusable = [value]
        else:
            continue
        for each in unusable:
            if each not in ("", NO_TOPIC):
                yield f"{key.removesuffix('_note')}: {json.dumps(each, ensure_ascii=False)}"


def _from_sections(sections: Sequence[ExportedPool], path: Path, pool: str) -> Found:
    """A file with one pool may go into any. Of a file with several, each goes only into the pool of its own name."""
    notes = []
    if len(sections) > 1:
        others = ", ".join(excerpt(each.pool) for each in sections if name_key(each.pool) != name_key(pool))
        sections = [each for each in sections if name_key(each.pool) == name_key(pool)]
        how = f"Import each into the pool of its name: {command('import', str(path), '--project', 'NAME')}"
        if not sections:
            raise PoolsError(f'{short_path(path)} holds several pools ({others}), and none is "{pool}". {how}')
        notes = [f"The file also holds other pools ({others}). {how}"] if others else []
    facts = []
    for name, loaded, archived in sections:
        is_personal = name == USER and pool != USER
        for entries, is_archived in ((loaded, False), (archived, True)):
            marked = (entry.declared_for("private") if is_personal else entry for entry in entries)
            facts += [Fact(entry, is_archived, was_loaded=not is_archived) for entry in marked]
    for fact in facts:
        notes += [unusable_value(path, each, f'"{excerpt(fact.entry.text)}"') for each in _unusable_keys(fact.entry)]
    return Found(facts, [path], notes, files=[path])


def _is_in_hermes_format(text: str, path: Path) -> bool:
    # With a single entry, one of Hermes' own files has no "§".
    is_hermes_file = path.name in ("MEMORY.md", "USER.md") and path.with_name(f"{path.name}.lock").exists()
    if is_hermes_file or drafts.is_draft(text):
        return True
    lines = text.split("\n") if "§" in text else []
    return any(line.strip() == "§" and not is_code for line, is_code in zip(lines, fenced(lines), strict=True))


def file_facts(
    text: str, path: Path, pool: str, root: Path, is_ignored: Callable[[Path], bool] = is_ignored_by_git
) -> Found:
    """`root` is the folder that includes may not leave."""
    if not text.strip():
        raise PoolsError(
            f"{short_path(path)} is empty, so there is nothing to import. Check that it is the right file."
        )
    if path.suffix.lower() in (".json", ".jsonl") or _JSON_START.match(text):
        return _from_sections(_json_sections(text, path), path, pool)
    check_length(text, path)
    if signature := export.SIGNATURE.search(text):
        head = text[: signature.start()]
        found = _from_sections(export.parse(text[len(head) :], path, head.count("\n") + 1), path, pool)
        added = [fact._replace(file=None) for fact in page_facts(head, path, pool).facts]
        return found._replace(facts=[*added, *found.facts])
    if _is_in_hermes_format(text, path):
        is_personal = is_personal_file(path) and pool != USER
        parts = drafts.parse(drafts.trimmed(text))
        entries = (
            part.with_keys(Entry(text=part.text).declared_for("private" if is_personal else part.audience))
            for part in parts
        )
        is_draft = drafts.is_draft(text)
        facts = [Fact(entry, bare_text=entry.text, was_loaded=is_draft) for entry in entries]
        notes = [unusable_value(path, each, "A note") for each in _IGNORED_NOTE.findall(drafts.trimmed(text))]
        return Found(facts, [path], notes, files=[path])
    return InstructionReader(pool, root, is_ignored).page(path, text)
