"""`hermes-pools` alone in a terminal: this project's memory, and the next step."""

from argparse import Namespace
from contextlib import suppress

from ..base.errors import PoolsError, command
from ..doctor.next_step import next_step
from ..manage import listing
from ..manage.reports import describe_entry
from ..projects.resolve import resolve_current, working_folder
from ..projects.selection import as_if_claimed
from ..session.banner import describe_choice, status
from .context import USER_AT_TERMINAL, open_profile
from .output import say


def run(args: Namespace) -> None:
    profile = open_profile(args, quietly=True)
    here = resolve_current(profile, working_folder())
    headers = status(profile, USER_AT_TERMINAL, here).headers
    if here.project:
        say(*headers[:2])
        with suppress(PoolsError):  # The next step says what is broken.
            say(*map(describe_entry, listing.show(as_if_claimed(profile, here), USER_AT_TERMINAL, here.project).loaded))
        say(*headers[2:])
    else:
        say(*headers, describe_choice(None, here.reason))
    if step := next_step(profile, USER_AT_TERMINAL, here):
        say("", step.reason)
        if step.command:
            say(f"Next: {step.command}")
        if step.then:
            say(f"Then: {step.then}")
    else:
        say("", f"Nothing needs your attention. To see the commands: {command('--help')}")
