"""Showing a session's banner: a shared gateway posts it, and the classic CLI shows a print."""

import os
import sys

from ..actions.actor import owner
from ..pools.profile import Profile
from ..projects.sessions import Session
from . import context, runtime
from .live_sessions import Live, live
from .surface import is_attended


def _text(profile: Profile, current: Live, session: Session) -> str:
    from ..actions.status import banner  # Most surfaces show none, and need not import this.

    shown = banner(profile, owner("session"), current.standing, session.notices)
    if session.project and profile.scan("") is None:
        shown.problems.append("This Hermes has no threat scan where we expect it, so entries load unscanned.")
    return "\n".join(shown.lines("/pools pending")) if session.project or shown.problems or shown.waiting else ""


def _print(text: str) -> None:
    for_scripts = any(flag.startswith(("-Q", "--quiet", "--format")) for flag in sys.argv[1:])
    print(text, file=sys.stderr if for_scripts else sys.stdout, flush=True)


def announce(current: Live) -> None:
    """Show the banner once for each project, also if a compaction has given the session a new id."""
    session, profile = current.session, current.profile
    if not session or not profile:
        return
    earlier = current.announced or (live(session.first_id).announced if session.first_id else None)
    current.announced = session
    if earlier and earlier.project == session.project:
        return
    can_post = is_attended(current.surface)
    is_classic_cli = current.platform == "cli" and os.environ.get("HERMES_INTERACTIVE") == "1"
    can_print = is_classic_cli and not runtime.in_shared_gateway()
    if (can_post or can_print) and (text := _text(profile, current, session)):
        if can_post:
            context.call("post_message", text)
        else:
            _print(text)
