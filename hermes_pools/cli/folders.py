"""`init`, `link` and `unlink`."""

from argparse import Namespace
from pathlib import Path

from ..pools.catalog import existing_project
from ..pools.errors import PoolsError, Refused, command
from ..pools.paths import real_path, short_path
from ..pools.profile import Profile
from ..pools.text import counted, excerpt
from ..projects import register
from ..projects.bindings import folders_of
from ..projects.detect import detect
from ..projects.scan import find_projects
from .context import here, open_profile
from .output import can_ask, confirm, is_fancy, say, warn


def _find(top: Path) -> list[Path]:
    if not top.is_dir():
        raise PoolsError(f"{short_path(top)} is not a folder. Check the path.")
    if not is_fancy():
        warn(f"Looking for projects below {short_path(top)} ...")
        return find_projects(top, lambda _: None)
    from rich.console import Console
    from rich.text import Text

    with Console().status("") as status:
        return find_projects(top, lambda folder: status.update(Text(excerpt(short_path(folder)))))


def _scan(tops: list[Path], *, agreed: bool) -> list[Path]:
    found = list(dict.fromkeys(folder for top in tops for folder in _find(top)))
    if not found:
        raise Refused(f"Found no projects. To register one folder, run this in it: {command('init')}")
    if not agreed:
        say(*(f"  {short_path(folder)}" for folder in found))
        if not confirm(f"Register {counted(len(found), 'project')}?"):
            raise Refused("Nothing was registered." + ("" if can_ask() else " To register these, add --yes."))
    return found


def _register(profile: Profile, folders: list[Path], args: Namespace) -> int:
    status, done = 0, 0
    for folder in folders:
        try:
            if args.scan and register.is_unlinked(profile, folder):
                say(f"{short_path(folder)} stays unlinked. To change that, run in it: {command('init')}")
                continue
            pool = register.init(profile, folder, args.name, with_marker=not args.no_marker)
        except PoolsError as error:
            warn(f"{short_path(folder)}: {error}" if len(folders) > 1 else str(error))
            status = max(status, 1 if args.scan else error.status)
        else:
            done += 1
            say(f'{short_path(folder)} uses the pool "{pool}".')
            if others := [each for each in folders_of(profile, pool) if each != folder and each.is_dir()]:
                say(
                    f"  So does {short_path(others[0])}. For a pool of its own, run in it: "
                    f"{command('init', '--name', 'NAME')}"
                )
    if args.scan:
        say(
            f"Registered {counted(done, 'project')}. To move their facts out of global memory, run: {command('triage')}"
        )
    return status


def init(args: Namespace) -> int:
    profile = open_profile(args)
    folders = [real_path(folder) for folder in args.folders] or [here()]
    if args.name is not None and (args.scan or len(folders) > 1):
        raise PoolsError(
            f"--name is for one folder. To share a pool, run this in each other one: {command('link', 'NAME')}"
        )
    return _register(profile, _scan(folders, agreed=args.yes) if args.scan else folders, args)


def link(args: Namespace) -> None:
    profile = open_profile(args)
    pool = existing_project(profile, args.name)
    say(f'{short_path(register.link(profile, here(), pool))} now uses the pool "{pool}".')
    if (choice := detect(profile, here())).project != pool:
        raise Refused(f"This folder itself does not, because of {choice.reason}.")


def unlink(args: Namespace) -> None:
    pool, root = register.unlink(open_profile(args), here())
    say(f'{short_path(root)} no longer uses "{pool}". The pool keeps its entries; to go back: {command("link", pool)}')
