"""Facts from a file: our Markdown export, a pool file, Hermes' `§` format, or any other Markdown or text."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...base.agent_homes import claude_home, codex_home, gemini_home
from ...base.documents import parse_json, to_model
from ...base.errors import PoolsError, command
from ...base.paths import short_path
from ...base.text import excerpt
from ...bridge.files.markdown import fenced
from ...pools.entries import Entry, PoolFile
from ...pools.names import USER, name_key
from .. import markdown_export
from ..editing import draft_format
from ..markdown_export import Section
from . import codex
from .found import Fact, Found, check_length, read_source
from .pages import is_personal_file, page_facts

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*["{]|\[\s*\]\s*$)')


def _section(data: object, path: Path) -> Section:
    pool = to_model(data, PoolFile, path)
    # Only its place tells an archive's file from a pool's, in Hermes' home as in a repository.
    if path.absolute().parent.parts[-2:] in (("projects", "archive"), ("memory", "archive")):
        return Section(pool.name, [], pool.entries)
    archive = to_model((pool.model_extra or {}).get("archive") or [], PoolFile, path)
    return Section(pool.name, pool.entries, archive.entries)


def _json_sections(text: str, path: Path) -> list[Section]:
    data = parse_json(text, path)
    if isinstance(data, dict) and isinstance(data.get("pools"), list):
        return [_section(each, path) for each in data["pools"]]
    return [_section(data, path)]


def _from_sections(sections: Sequence[Section], path: Path, pool: str) -> Found:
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
        is_personal = name == USER != pool
        for entries, is_archived in ((loaded, False), (archived, True)):
            facts += [Fact(entry.but(private=True) if is_personal else entry, is_archived) for entry in entries]
    return Found(facts, [path], notes)


def _is_personal(path: Path) -> bool:
    """Whether it holds the user's own instructions for all projects, as ~/.claude/CLAUDE.md does."""
    return path.parent.resolve() in (home.resolve() for home in (claude_home(), codex_home(), gemini_home()))


def _is_in_hermes_format(text: str, path: Path) -> bool:
    # With a single entry, one of Hermes' own files has no "§".
    is_hermes_file = path.name in ("MEMORY.md", "USER.md") and path.with_name(f"{path.name}.lock").exists()
    if is_hermes_file or draft_format.is_draft(text):
        return True
    lines = text.split("\n") if "§" in text else []
    return any(line.strip() == "§" and not is_code for line, is_code in zip(lines, fenced(lines), strict=True))


def read(path: Path, pool: str) -> Found:
    text = read_source(path)
    if text is None:
        raise PoolsError(f"There is no file {short_path(path)}. Give a file, or one of claude, codex and gemini.")
    if not text.strip():
        raise PoolsError(
            f"{short_path(path)} is empty, so there is nothing to import. Check that it is the right file."
        )
    if path.suffix.lower() == ".json" or _JSON_START.match(text):
        return _from_sections(_json_sections(text, path), path, pool)
    check_length(text, path)
    if signature := markdown_export.SIGNATURE.search(text):
        head = text[: signature.start()]
        found = _from_sections(markdown_export.parse(text[len(head) :], path, head.count("\n") + 1), path, pool)
        return found._replace(facts=[*page_facts(head, path, pool), *found.facts])
    if _is_in_hermes_format(text, path):
        is_personal = (is_personal_file(path) or _is_personal(path)) and pool != USER
        parts = draft_format.parse(draft_format.trimmed(text))
        entries = (Entry(text=part.text, private=is_personal or part.private) for part in parts)
        return Found([Fact(entry, wording=entry.text) for entry in entries], [path])
    if codex.is_memory(text):
        raise PoolsError(
            f"{short_path(path)} is Codex's memory of all projects. To take this project's part, "
            f"run {command('import', 'codex')}, with CODEX_HOME set if the file is in another home."
        )
    return Found(page_facts(text, path, pool, private=_is_personal(path)), [path])
