"""What the user has decided about incoming changes."""

from pathlib import Path

from ..pools import pending
from ..pools.pending import Verdict as Verdict
from ..pools.profile import Profile
from . import layout
from .state import Ticket


def verdicts_on(profile: Profile, pool: str, mark: str, path: str) -> dict[Path, Verdict]:
    """The verdicts on one bridge's changes to one of a pool's four files, whatever name that file had then."""
    found = {}
    for file, verdict in pending.verdicts(profile, pool).items([]):
        ticket = Ticket(*verdict.ticket)
        is_same_state = layout.is_archive_file(ticket.path) == layout.is_archive_file(path)
        is_same_audience = layout.is_personal(ticket.path) == layout.is_personal(path)
        if ticket.mark == mark and is_same_state and is_same_audience:
            found[file] = verdict
    return found
