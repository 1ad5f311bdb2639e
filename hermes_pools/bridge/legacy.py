"""Facts that the shell scripts published. They stay until a machine that has one takes it over."""

import re
from collections.abc import Iterable

from ..pools.names import BUILT_IN, GLOBAL, USER, file_name, name_from
from ..pools.text import digest
from . import layout, markdown
from .page import read_page
from .shared import SCRIPTS, SharedEntry, SharedPool, machine_file, owner_of
from .snapshots import Snapshot

_HEADING = re.compile(r"#{2,3} (?:Synced from|Environment Facts|(User Profile)|Project: *(.+))")


def listed_facts(snapshot: Snapshot) -> dict[str, list[str]]:
    """The entries of a page that is not ours yet: "global", "user", and each project's by its name."""
    page = None if layout.MANIFEST in snapshot.paths else read_page(snapshot, layout.AGENTS)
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
    """Those entries as the pool files that they are to become."""
    if any(map(layout.is_pool, snapshot.paths)):
        return {}
    facts, pools = listed_facts(snapshot), {}
    one_project = len(facts.keys() - set(BUILT_IN)) == 1
    for name, texts in facts.items():
        pool = SharedPool(name=name, entries=[SharedEntry(id=digest(text)[:12], text=text) for text in texts])
        if name in BUILT_IN:
            pools[machine_file(name, SCRIPTS)] = pool
        else:
            pools[layout.POOLS + file_name(name)] = pool.but(folder="." if one_project else None)
    return pools


def is_scripts_file(path: str) -> bool:
    return SCRIPTS in (owner_of(path) or ())


def without(pool: SharedPool, texts: Iterable[str]) -> SharedPool:
    """The scripts did not keep an entry's line breaks, so only the words are compared."""
    unwanted = {" ".join(text.split()) for text in texts}
    return pool.but(entries=[entry for entry in pool.entries if " ".join(entry.text.split()) not in unwanted])
