"""Which Hermes home a command is about."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.installation import find_home

if TYPE_CHECKING:
    from argparse import Namespace


def home_of(args: "Namespace") -> Path:
    if "hermes_cli.main" in sys.modules:  # Hermes has taken -p for itself, and acted on it.
        from ..hermes import runtime

        return runtime.home()
    return find_home(getattr(args, "profile", None))
