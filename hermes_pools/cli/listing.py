"""`list`, `search` and `status`."""

import math
from argparse import Namespace
from datetime import datetime

from ..base.errors import command
from ..base.paths import short_path
from ..base.strings import excerpt, hanging, printable
from ..manage.listing import PoolSummary, list_pools
from ..manage.reports import describe_found, entry_json, expiry_json, pool_json
from ..pools.names import BUILT_IN
from ..pools.search.find import Match, search
from ..projects.resolve import Resolution, resolve_current, working_folder
from ..projects.selection import named_project
from .context import USER_AT_TERMINAL, named_pool, open_profile
from .output import is_fancy, say, say_json, warn

_TITLES = ("", "POOL", "BUDGET", "", "CHARS", "ENTRIES", "ARCHIVED", "FOLDER", "LAST CHANGE")
_RIGHT_ALIGNED = (3, 4, 5, 6)
_BAR_WIDTH = 10


def _filled(row: PoolSummary) -> int:
    return min(_BAR_WIDTH, math.ceil(_BAR_WIDTH * row.budget.chars / row.budget.limit))


def _figures(row: PoolSummary) -> list[str]:
    """The cells from the bar to the number of archived entries."""
    if row.error:
        return ["unreadable", "", "", "", ""]
    if row.archive_error:
        archived = "unreadable"
    elif row.name in BUILT_IN:
        archived = "-"
    else:
        archived = str(row.archived)
    bar = ("#" * _filled(row)).ljust(_BAR_WIDTH, "-")
    return [f"[{bar}]", f"{row.budget.percent}%", row.budget.fraction, str(row.entries), archived]


def _folders(row: PoolSummary) -> str:
    if not row.folders:
        return "-"
    first = printable(short_path(row.folders[0])).replace("\n", "\\n")
    if len(row.folders) > 1:
        return f"{first} +{len(row.folders) - 1}"
    return first


def _last_change(row: PoolSummary) -> str:
    if not row.path.exists():
        return "-"
    return f"{datetime.fromtimestamp(row.path.stat().st_mtime):%Y-%m-%d %H:%M}"


def _cells(row: PoolSummary) -> list[str]:
    mark = "*" if row.active else ""
    return [mark, row.name, *_figures(row), _folders(row), _last_change(row)]


def _width(text: str) -> int:
    if text.isascii():  # Most lists need no more, and importing rich would slow them.
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _print_plain(table: list[list[str]]) -> None:
    lines = [list(_TITLES), *table]
    widths = [max(_width(line[column]) for line in lines) for column in range(len(_TITLES))]
    for line in lines:
        padded = []
        for column, cell in enumerate(line):
            gap = " " * (widths[column] - _width(cell))
            padded.append(gap + cell if column in _RIGHT_ALIGNED else cell + gap)
        say("  ".join(padded).rstrip())


def _colour(percent: int) -> str:
    if percent > 90:
        return "red"
    if percent > 75:
        return "yellow"
    return "green"


def _print_fancy(rows: list[PoolSummary], table: list[list[str]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    view = Table(box=None, header_style="dim", pad_edge=False)
    for at, title in enumerate(_TITLES):
        view.add_column(
            title,
            justify="right" if at in _RIGHT_ALIGNED else "left",
            no_wrap=title not in ("POOL", "FOLDER"),
            overflow="fold",
        )
    for row, cells in zip(rows, table, strict=True):
        texts = [Text(cell) for cell in cells]
        if not row.error:
            used = "━" * _filled(row)
            free = "━" * (_BAR_WIDTH - _filled(row))
            texts[2] = Text.assemble((used, _colour(row.budget.percent)), (free, "grey30"))
        view.add_row(*texts, style="bold" if row.active else None)
    Console().print(view)


def run_list(args: Namespace) -> int:
    profile = open_profile(args)
    current = resolve_current(profile, working_folder())
    rows = list_pools(profile, USER_AT_TERMINAL, current)
    if args.json:
        say_json({"pools": list(map(pool_json, rows))})
    elif is_fancy():
        _print_fancy(rows, [_cells(row) for row in rows])
    else:
        _print_plain([_cells(row) for row in rows])
    errors = [error for row in rows for error in (row.error, row.archive_error) if error]
    warn(*current.notices, *errors)
    return 1 if errors else 0


def _as_json(match: Match) -> dict[str, object]:
    return {
        "pool": match.pool,
        **entry_json(match.entry),
        **expiry_json(match.entry),
        "change": match.removed_by,
        "archived": match.entry.is_archived,
    }


def run_search(args: Namespace) -> int:
    profile = open_profile(args)
    pool = named_pool(profile, args)
    only = [pool] if pool else None
    matches, errors = search(profile, USER_AT_TERMINAL, args.text, only, removed=args.removed, limit=args.limit)
    if args.json:
        say_json({"matches": list(map(_as_json, matches))})
    elif not matches:
        say(f'{"Nothing removed" if args.removed else "Nothing"} has "{excerpt(args.text)}" in it.')
    else:
        for match in matches:
            where = f"{match.pool} (archived): " if match.entry.is_archived else f"{match.pool}: "
            say(hanging(where, describe_found(match.entry)))
            if match.removed_by:
                say(f"  to bring it back: {command('undo', match.removed_by)}")
    warn(*errors)
    return 1 if errors else 0


def run_status(args: Namespace) -> int:
    from ..session.banner import describe_choice, status  # `list` must not wait for all that a banner needs.

    profile = open_profile(args, quietly=True)
    if args.project is None:
        current = resolve_current(profile, working_folder())
    else:
        current = Resolution(named_project(profile, args.project), "--project names it")
    shown = status(profile, USER_AT_TERMINAL, current)
    if args.json:
        say_json(
            {
                "project": current.project,
                "reason": current.reason,
                "root": current.root and str(current.root),
                "home": str(profile.home),
                "also_loaded": [{"project": name, "reason": reason} for name, reason in shown.companions],
                "banner": shown.headers,
                "pending": shown.waiting,
                "problems": shown.problems,
            }
        )
    else:
        say(*shown.lines(command("pending")), describe_choice(current.project, current.reason))
        if not (current.project or current.root or current.blocked):
            say(f"To make this folder one, run: {command('init')}")
    return 1 if shown.problems else 0
