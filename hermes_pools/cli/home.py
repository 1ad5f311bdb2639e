"""Which Hermes home a command is about."""

import sys
from argparse import Namespace
from pathlib import Path

from ..base.installation import find_home


def home_of(args: Namespace) -> Path:
    if "hermes_cli.main" in sys.modules:  # Hermes has taken -p for itself, and acted on it.
        from ..hermes import runtime

        return runtime.home()
    return find_home(getattr(args, "profile", None))
