"""`edit`."""

import os
import shutil
import signal
import subprocess
from argparse import Namespace
from pathlib import Path

from ..base.errors import PoolsError, Refused, Unreadable, command
from ..base.shells import split
from ..base.strings import counted, excerpt, hanging
from ..manage.reports import describe_narrowed_by, describe_repeat, with_audience
from ..pools.catalog import selector
from ..pools.profile import Profile
from ..transfer import editing
from ..transfer.editing import Draft, Edited, EditedMeanwhile
from .context import USER_AT_TERMINAL, note_skipped_scan, open_for_writing
from .output import confirm, say, warn

_EXAMPLE = 'Set it to one such as nano or "code --wait".'


def _editor() -> list[str]:
    variable = next((name for name in ("VISUAL", "EDITOR") if os.environ.get(name, "").strip()), None)
    if variable is None:
        raise PoolsError(f"Neither VISUAL nor EDITOR names an editor. {_EXAMPLE}")
    typed = os.environ[variable].strip()
    try:
        # A path with spaces may have been given without quotes. On Windows, a backslash escapes nothing.
        words = [typed] if shutil.which(typed) else list(split(typed))
    except ValueError:
        raise PoolsError(f"{variable} has a quote that is never closed. {_EXAMPLE}") from None
    program = shutil.which(os.path.expanduser(words[0]))
    if program is None:
        raise PoolsError(f'{variable} names "{excerpt(words[0])}", and there is no such program. {_EXAMPLE}')
    return [program, *words[1:]]


def _open(editor: list[str], path: Path) -> None:
    # Ctrl-C is one of the editor's own keys, and the terminal sends it to us too.
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call([*editor, path])
    except OSError as error:
        raise PoolsError(f"Cannot run {editor[0]}: {error.strerror}. Check VISUAL and EDITOR.") from None
    finally:
        signal.signal(signal.SIGINT, usual)
    if status:
        raise PoolsError(f"The editor failed with status {status}.")


def _edit(profile: Profile, editor: list[str], draft: Draft) -> Edited:
    while True:
        _open(editor, draft.path)
        try:
            return editing.finish(profile, USER_AT_TERMINAL, draft)
        except (Refused, Unreadable) as error:
            if isinstance(error, EditedMeanwhile) or not confirm(f"{error}\nOpen your draft again?", default=True):
                raise


def _how_to_go_on(draft: Draft) -> str:
    flags = [*selector(draft.pool.name), *(["--archive"] if draft.archived else [])]
    return (
        f"Your draft is kept in {draft.path}\n"
        f"To go on, run `{command('edit', *flags)}` and copy your changes from it.\n"
        f"To add only its new and reworded entries: {command('import', str(draft.path), *flags)}"
    )


def _report(edited: Edited, *, archived: bool) -> None:
    pool, change = edited.pool, edited.change
    place = f"the archive of {pool.name}" if archived else pool.title
    for before, after in edited.repeated:
        if before and after:
            say(f'"{excerpt(after.text)}" was there already, and {describe_repeat(before, after) or "stays archived"}.')
    if change is None:
        say(f"Nothing changed in {place}")
        if edited.is_only_reordered:
            say("Only the order differs, and that is saved only along with another change.")
        return
    if pool.archived if archived else pool.loaded:
        say(f"Edited {place}")
    else:
        say(f"Removed all {counted(len(change.edits), 'entry')} from {place}")
    for edit in change.edits:
        if edit.before:
            say(hanging("  - ", edit.before.text))
        if edit.after:
            labels = "[archive] " if edit.archived and not archived else ""
            say(hanging("  + ", labels + with_audience(edit.after, edit.after.text)))
    say(*describe_narrowed_by(change))
    if edited.met_other_writes:
        say("The pool was written to while you were editing. Those changes are kept too.")
    say(f"To take it back: {command('undo', change.id)}")


def run(args: Namespace) -> None:
    editor = _editor()
    profile, name = open_for_writing(args)
    draft = editing.start(profile, USER_AT_TERMINAL, name, archived=args.archive)
    try:
        edited = _edit(profile, editor, draft)
    except PoolsError as error:
        kept = "" if draft.discard_if_untouched() else f" {_how_to_go_on(draft)}"
        error.args = (f"{error}\nNothing was changed.{kept}",)
        raise
    except (KeyboardInterrupt, EOFError):
        if not draft.discard_if_untouched():
            warn(_how_to_go_on(draft))
        raise
    _report(edited, archived=args.archive)
    if edited.change:
        note_skipped_scan(profile)
