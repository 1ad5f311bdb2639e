"""`show`."""

from argparse import Namespace

from ..base.errors import PoolsError
from ..base.paths import short_path
from ..base.strings import counted
from ..manage import listing
from ..manage.listing import Shown
from ..manage.reports import describe_entry
from ..pools.names import archive_of
from ..pools.profile import Profile
from ..pools.store import Pool
from ..projects.selection import NoProject
from .context import USER_AT_TERMINAL, open_for_reading, open_profile
from .output import say, say_json, warn


def _chosen(args: Namespace) -> tuple[Profile, list[Shown], bool]:
    """What to show, and whether that is every pool."""
    if args.name is not None:
        if args.project not in (None, args.name):
            raise PoolsError("Two pools are named. Give either NAME or --project NAME.")
        args.project = args.name
    try:
        profile, name = open_for_reading(args)
    except NoProject as error:
        if not args.all or error.is_blocked:
            raise
        profile = open_profile(args, quietly=True)
        return profile, listing.show_all(profile, USER_AT_TERMINAL, None), True
    if args.all:
        return profile, listing.show_all(profile, USER_AT_TERMINAL, name), False
    archive = listing.show(profile, USER_AT_TERMINAL, archive_of(name)) if args.archive else None
    return profile, [Shown(listing.show(profile, USER_AT_TERMINAL, name), archive)], False


def _print(profile: Profile, title: str, pool: Pool) -> None:
    say(f"{title} in {short_path(pool.path)}")
    reasons = listing.stale_reasons(profile, pool)
    say(*(describe_entry(entry, reasons.get(entry.id, ())) for entry in pool.entries))


def _as_json(shown: Shown) -> dict[str, object]:
    """`entries` has the loaded entries alone, whatever else is asked for."""
    document = shown.pool.document.model_dump(mode="json")
    if shown.archive:
        document["archive"] = [entry.model_dump(mode="json") for entry in shown.archive.entries]
    return document


def _print_markdown(chosen: list[Shown], *, is_archive_alone: bool) -> None:
    from ..transfer.export import ExportedPool, render

    sections = [
        ExportedPool(pool.name, [] if is_archive_alone else pool.entries, archive.entries if archive else [])
        for pool, archive in chosen
    ]
    say(render(sections))
    if private := sum(entry.private for each in sections for entry in (*each.loaded, *each.archived)):
        warn(f"This export has {counted(private, 'private entry')}. Delete what is marked private before you share it.")


def run(args: Namespace) -> None:
    if args.json and args.markdown:
        raise PoolsError("Two formats are asked for. Give either --json or --markdown.")
    profile, chosen, is_every_pool = _chosen(args)
    if args.markdown:
        _print_markdown(chosen, is_archive_alone=args.archive)
        return
    if args.json:
        say_json({"pools": list(map(_as_json, chosen))} if is_every_pool else _as_json(chosen[0]))
        return
    for pool, archive in chosen:
        if not args.archive:
            _print(profile, pool.title, pool)
        if archive and (archive.entries or args.archive):
            _print(profile, f"The archive of {pool.name} [{counted(len(archive.entries), 'entry')}]", archive)
