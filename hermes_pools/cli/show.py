"""`show` and `why`."""

from argparse import Namespace

from ..base.errors import PoolsError, command
from ..base.paths import expand, short_path
from ..base.strings import counted
from ..manage import listing
from ..manage.reports import describe_entry, entry_json
from ..pools.entries import topic_key
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.store import NoArchive, Pool
from ..stale.engine import why_stale
from .context import USER_AT_TERMINAL, here, open_anywhere, open_for_reading
from .output import say, say_json, warn


def _chosen(args: Namespace) -> tuple[Profile, list[Pool], bool]:
    """What to show, and whether that is every pool."""
    if args.name is not None:
        if args.project not in (None, args.name):
            raise PoolsError("Two pools are named. Give either NAME or --project NAME.")
        args.project = args.name
    profile, name = open_anywhere(args) if args.all else open_for_reading(args)
    if name is None:
        return profile, listing.show_all(profile, USER_AT_TERMINAL), True
    if args.archive and not args.all and name in BUILT_IN:
        raise NoArchive(name)
    return profile, [listing.show(profile, USER_AT_TERMINAL, name)], False


def _print(profile: Profile, pool: Pool, *, archived: bool) -> None:
    if archived:
        entries = pool.archived
        say(f"The archive of {pool.name} [{counted(len(entries), 'entry')}] in {short_path(pool.archive_path)}")
    else:
        entries = pool.loaded
        say(f"{pool.title} in {short_path(pool.path)}")
    reasons = why_stale(profile, pool.name, entries)
    say(*(describe_entry(entry, reasons.get(entry.id, ())) for entry in entries))


def _as_json(pool: Pool, *, with_archive: bool) -> dict[str, object]:
    """`entries` has the loaded entries alone, whatever else is asked for."""
    document = pool.document.model_dump(mode="json")
    document["entries"] = list(map(entry_json, pool.loaded))
    if with_archive and pool.name not in BUILT_IN:
        document["archive"] = list(map(entry_json, pool.archived))
    return document


def _print_markdown(pools: list[Pool], *, with_loaded: bool, with_archive: bool) -> None:
    from ..transfer.export import ExportedPool, render

    sections = [
        ExportedPool(pool.name, pool.loaded if with_loaded else [], pool.archived if with_archive else [])
        for pool in pools
    ]
    say(render(sections))
    if private := sum(entry.private for each in sections for entry in (*each.loaded, *each.archived)):
        warn(f"This export has {counted(private, 'private entry')}. Delete what is marked private before you share it.")


def run(args: Namespace) -> None:
    if args.json and args.markdown:
        raise PoolsError("Two formats are asked for. Give either --json or --markdown.")
    profile, pools, is_every_pool = _chosen(args)
    if args.topic is not None:
        pools = [pool.seen_by(lambda entry: topic_key(entry.topic_name) == topic_key(args.topic)) for pool in pools]
        args.all = not args.archive
    with_archive = args.all or args.archive
    if args.markdown:
        _print_markdown(pools, with_loaded=not args.archive, with_archive=with_archive)
    elif args.json:
        documents = [_as_json(pool, with_archive=with_archive) for pool in pools]
        say_json({"pools": documents} if is_every_pool else documents[0])
    else:
        for pool in pools:
            if not args.archive:
                _print(profile, pool, archived=False)
            if pool.name not in BUILT_IN and (args.archive or (args.all and pool.archived)):
                _print(profile, pool, archived=True)


def why(args: Namespace) -> None:
    from ..session import why  # `show` must not wait for all that a session needs.
    from ..session.reach import Reach, SessionAccess
    from ..session.trial import Question, try_out

    profile, project = open_anywhere(args)
    file = here() / expand(args.file) if args.file else None
    question = Question(args.text or "", args.command or "", args.error or "", file, args.fact or "")
    explanation: why.Explanation | None
    if any(question):
        explanation = try_out(profile.working_in(here()), SessionAccess(project, Reach.ALL), question)
    else:
        explanation = why.last_session(profile, USER_AT_TERMINAL, project or "")
    if args.json:
        say_json(why.as_json(explanation))
    elif explanation is None:
        say(f"No session here has been given anything yet. To try a message: {command('why', 'TEXT')}")
    else:
        say(why.describe(explanation))
        if explanation.misses:
            say(f"To give an entry other cues: {command('replace', 'OLD', '--when', 'PHRASE')}")
