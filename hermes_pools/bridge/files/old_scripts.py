"""Reading the facts that the old shell scripts published. Each stays until a machine that has it takes over."""

import re
from collections.abc import Iterable

from ...base.strings import one_line
from ...pools.entries import id_from_text
from ...pools.names import BUILT_IN, GLOBAL, USER, file_name, name_from
from .. import layout
from . import markdown
from .page import read_page
from .pool_files import SCRIPTS, SharedEntry, SharedPool, machine_file, owner_of
from .snapshots import Snapshot

_HEADING = re.compile(r"#{2,3} (?:Synced from|Environment Facts|(User Profile)|Project: *(.+))")


def listed_facts(snapshot: Snapshot) -> dict[str, list[str]]:
    """The entries of a page that is not ours yet: "global", "user", and each project's by its name."""
    page = None if layout.MANIFEST in snapshot.paths else read_page(snapshot, layout.AGENTS_PAGE)
    facts: dict[str, list[str]] = {GLOBAL: []}
    section, is_open = facts[GLOBAL], False
    lines = page.body.split("\n") if page else []
    for line, is_code in zip(lines, markdown.fenced(lines), strict=True):
        if not is_code and (heading := _HEADING.match(line)):
            name = USER if heading[1] else name_from(heading[2]) if heading[2] else GLOBAL
            section, is_open = facts.setdefault(name, []), False
        elif line.strip() == "§":
            is_open = False
        elif is_open and (is_code or not line.startswith("- ")):
            section[-1] += "\n" + line.removeprefix("  ")
        elif line.strip():
            section.append(line.removeprefix("- "))
            is_open = True
    tidy = {name: list(dict.fromkeys(filter(None, map(str.strip, texts)))) for name, texts in facts.items()}
    return {name: texts for name, texts in tidy.items() if texts}


def inherited_pools(snapshot: Snapshot) -> dict[str, SharedPool]:
    """The scripts' facts as pool files, for a repository that has none yet."""
    if any(map(layout.is_pool, snapshot.paths)):
        return {}
    facts, pools = listed_facts(snapshot), {}
    one_project = len(facts.keys() - set(BUILT_IN)) == 1
    for name, texts in facts.items():
        pool = SharedPool(name=name, entries=[SharedEntry(id=id_from_text(text), text=text) for text in texts])
        if name in BUILT_IN:
            pools[machine_file(name, SCRIPTS)] = pool
        else:
            pools[layout.POOLS + file_name(name)] = pool.with_changes(folder="." if one_project else None)
    return pools


def is_scripts_file(path: str) -> bool:
    return SCRIPTS in (owner_of(path) or ())


def without(pool: SharedPool, texts: Iterable[str]) -> SharedPool:
    """The pool less these texts. Only words are compared, since the scripts did not keep line breaks."""
    unwanted = {one_line(text) for text in texts}
    return pool.with_changes(entries=[entry for entry in pool.entries if one_line(entry.text) not in unwanted])
