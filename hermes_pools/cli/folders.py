"""`init`, `link`, `unlink`, `rename` and `delete`."""

from argparse import Namespace
from pathlib import Path

from ..base.errors import PoolsError, Refused, command
from ..base.paths import real_path, short_path
from ..base.state_files import MARKER
from ..base.strings import counted, excerpt
from ..manage import changes, folders
from ..pools.profile import Profile
from .context import USER_AT_TERMINAL, here, note_skipped_files, open_for_writing, open_profile
from .output import can_ask, confirm, is_fancy, say, warn


def _scan(tops: list[Path]) -> list[Path]:
    if not is_fancy():
        warn(*(f"Looking for projects below {short_path(top)} ..." for top in tops))
        return folders.scan(tops, lambda _: None)
    from rich.console import Console
    from rich.text import Text

    with Console().status("") as status:
        return folders.scan(tops, lambda folder: status.update(Text(excerpt(short_path(folder)))))


def _announce(profile: Profile, found: list[Path], args: Namespace) -> None:
    """Say what registering the folders will write, and without --yes, ask."""
    if not args.yes:
        for folder in found:
            pool = folders.registered_pool(profile, folder)
            say(f"  {short_path(folder)}" + (f' (already uses the pool "{pool}")' if pool else ""))
    if not args.no_marker:
        say(f"This writes a marker, {MARKER}, into each folder that has none. With --no-marker, it does not.")
    if not args.yes and not confirm(f"Register {counted(len(found), 'project')}?"):
        raise Refused("Nothing was registered." + ("" if can_ask() else " To register these, add --yes."))


def _tell_registered(folder: Path, registered: folders.Registered, *, wants_marker: bool) -> None:
    say(f'{short_path(folder)} uses the pool "{registered.pool}".')
    if registered.shared_with:
        other = short_path(registered.shared_with[0])
        say(f"  So does {other}. For a pool of its own, run in it: {command('init', '--name', 'NAME')}")
    if registered.passed_over:
        say(
            f'  The pool "{registered.passed_over}" came with this profile, from a project that had another origin or '
            f"none. If this is that project, run in it: {command('link', registered.passed_over)}"
        )
    if registered.has_marker and not wants_marker:
        say(f"  It still has a {MARKER} from before, which --no-marker does not delete.")
    if registered.takes_in_home:
        warn(
            "So does every folder in your home that is not a project itself, and their facts will mix. "
            f"If you did not mean that, run `{command('unlink')}` in {short_path(folder)}, "
            f"and then: {command('init', '--scan')} ~/code"
        )


def _register(profile: Profile, chosen: list[Path], args: Namespace) -> int:
    status, done = 0, 0
    for folder in chosen:
        try:
            registered = folders.init(
                profile, USER_AT_TERMINAL, folder, args.name, with_marker=not args.no_marker, scanned=args.scan
            )
        except PoolsError as error:
            warn(f"{short_path(folder)}: {error}" if len(chosen) > 1 else str(error))
            status = max(status, 1 if args.scan else error.status)
            continue
        if registered is None:
            say(f"{short_path(folder)} stays unlinked. To change that, run in it: {command('init')}")
            continue
        done += 1
        _tell_registered(folder, registered, wants_marker=not args.no_marker)
    if args.scan:
        say(
            f"Registered {counted(done, 'project')}. To move their facts out of global memory, run: {command('triage')}"
        )
    return status


def init(args: Namespace) -> int:
    profile = open_profile(args)
    if args.no_folder:
        if args.name is None or args.folders or args.scan:
            raise PoolsError(
                f"--no-folder takes a name and nothing else: {command('init', '--name', 'NAME', '--no-folder')}"
            )
        pool = folders.init_without_folder(profile, USER_AT_TERMINAL, args.name)
        say(f'The project "{pool}" has no folder. Name it in a message, or run: {command("chat", "--project", pool)}')
        return 0
    chosen = [real_path(folder) for folder in args.folders] or [here()]
    if args.name is not None and (args.scan or len(chosen) > 1):
        raise PoolsError(
            f"--name is for one folder. To share a pool, run this in each other one: {command('link', 'NAME')}"
        )
    if args.scan:
        chosen = _scan(chosen)
        _announce(profile, chosen, args)
    return _register(profile, chosen, args)


def link(args: Namespace) -> None:
    linked = folders.link(open_profile(args), USER_AT_TERMINAL, here(), args.name)
    say(f'{short_path(linked.root)} now uses the pool "{linked.pool}".')
    if linked.overruled_by:
        raise Refused(f"This folder itself does not, because of {linked.overruled_by}.")


def unlink(args: Namespace) -> None:
    pool, root, pool_exists = folders.unlink(open_profile(args), USER_AT_TERMINAL, here())
    back = command("link", pool) if pool_exists else command("init")
    say(f'{short_path(root)} no longer uses "{pool}". The pool keeps its entries; to go back: {back}')


def rename(args: Namespace) -> None:
    profile, old = (open_profile(args), args.project) if args.project else open_for_writing(args)
    change, skipped = changes.rename(profile, USER_AT_TERMINAL, old, args.name)
    note_skipped_files(skipped)
    old, new = change.renamed or (old, args.name)
    say(f'Renamed "{old}" to "{new}". To take that back: {command("undo", change.id)}')


def delete(args: Namespace) -> None:
    profile = open_profile(args)
    change, skipped = changes.delete(profile, USER_AT_TERMINAL, args.project)
    note_skipped_files(skipped)
    [name] = change.pools
    say(f'Deleted "{name}" with {counted(len(change.edits), "entry")}. To bring it back: {command("undo", change.id)}')
    if profile.settings.project(name):
        say("config.yaml still lists it under memory.projects, so it stays as an empty pool until you remove it there.")
