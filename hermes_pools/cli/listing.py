"""`list`."""

import unicodedata
from argparse import Namespace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..pools import hermes_files
from ..pools.catalog import all_names, locate
from ..pools.entries import Budget
from ..pools.errors import PoolsError
from ..pools.names import BUILT_IN
from ..pools.paths import short_path
from ..pools.profile import Profile
from ..pools.store import read_pool
from ..pools.text import printable
from ..projects.bindings import folders_of
from ..projects.detect import choose, working_folder
from .context import open_profile
from .output import is_fancy, say, say_json, warn

_TITLES = ("", "POOL", "BUDGET", "", "CHARS", "ENTRIES", "FOLDER", "LAST CHANGE")
_RIGHT = (3, 4, 5)
_BAR = 10


class Row(NamedTuple):
    name: str
    path: Path
    budget: Budget
    entries: int
    active: bool
    error: str = ""


def _row(profile: Profile, name: str, current: str | None) -> Row:
    try:
        pool = read_pool(profile, name)
    except PoolsError as error:
        path = hermes_files.path_of(profile, name) if name in BUILT_IN else locate(profile, name).path
        return Row(name, path, Budget(0, profile.limit(name)), 0, name == current, str(error))
    return Row(name, pool.path, pool.budget, len(pool.entries), name == current)


def _filled(row: Row) -> int:
    return min(_BAR, -(-_BAR * row.budget.chars // row.budget.limit))


def _cells(profile: Profile, row: Row) -> list[str]:
    folders = [] if row.name in BUILT_IN else folders_of(profile, row.name)
    where = short_path(folders[0]) + f" +{len(folders) - 1}" * (len(folders) > 1) if folders else "-"
    changed = f"{datetime.fromtimestamp(row.path.stat().st_mtime):%Y-%m-%d %H:%M}" if row.path.exists() else "-"
    bar = f"[{'#' * _filled(row):-<{_BAR}}]"
    figures = [bar, f"{row.budget.percent}%", row.budget.fraction, str(row.entries)]
    figures = ["unreadable", "", "", ""] if row.error else figures
    return ["*" * row.active, row.name, *figures, printable(where).replace("\n", "\\n"), changed]


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _print_plain(table: list[list[str]]) -> None:
    lines = [list(_TITLES), *table]
    widths = [max(_width(line[column]) for line in lines) for column in range(len(_TITLES))]
    for line in lines:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)]
        say("  ".join(gaps[at] + cell if at in _RIGHT else cell + gaps[at] for at, cell in enumerate(line)).rstrip())


def _print_fancy(rows: list[Row], table: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    view = Table(box=None, header_style="dim", pad_edge=False)
    for at, title in enumerate(_TITLES):
        view.add_column(
            title, justify="right" if at in _RIGHT else "left", no_wrap=title not in ("POOL", "FOLDER"), overflow="fold"
        )
    for row, cells in zip(rows, table, strict=True):
        texts = [Text(cell) for cell in cells]
        colour = "red" if row.budget.percent > 90 else "yellow" if row.budget.percent > 75 else "green"
        if not row.error:
            texts[2] = Text.assemble(("━" * _filled(row), colour), ("━" * (_BAR - _filled(row)), "grey30"))
        view.add_row(*texts, style="bold" if row.active else None)
    Console().print(view)


def _as_json(row: Row) -> dict[str, object]:
    return {
        "name": row.name,
        "kind": row.name if row.name in BUILT_IN else "project",
        "chars": row.budget.chars,
        "limit": row.budget.limit,
        "entries": row.entries,
        "active": row.active,
        "path": str(row.path),
        **({"error": row.error} if row.error else {}),
    }


def run(args: Namespace) -> int:
    profile = open_profile(args)
    choice = choose(profile, working_folder())
    rows = [_row(profile, name, choice.project) for name in all_names(profile)]
    if args.json:
        say_json({"pools": list(map(_as_json, rows))})
    elif is_fancy():
        _print_fancy(rows, [_cells(profile, row) for row in rows])
    else:
        _print_plain([_cells(profile, row) for row in rows])
    errors = [row.error for row in rows if row.error]
    warn(*choice.notices, *errors)
    return int(bool(errors))
