"""Which Hermes home a command is about."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.installation import find_home, suggest_commands_for

if TYPE_CHECKING:
    from argparse import Namespace


def home_of(args: "Namespace") -> Path:
    if "hermes_cli.main" in sys.modules:  # Hermes has taken -p for itself, and acted on it.
        from ..hermes import runtime

        home = runtime.home()
    else:
        home = find_home(getattr(args, "profile", None))
    suggest_commands_for(home)
    return home
