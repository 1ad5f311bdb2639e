"""Which Hermes home a command is about."""

from argparse import Namespace
from pathlib import Path

from ..base.hermes_modules import is_loaded
from ..base.installation import find_home


def home_of(args: Namespace) -> Path:
    if is_loaded("hermes_cli.main"):  # Hermes has taken -p for itself, and acted on it.
        from ..hermes import runtime

        return runtime.home()
    return find_home(getattr(args, "profile", None))
