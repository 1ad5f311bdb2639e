"""Expected failures. Each message names the cause and the next step."""

from .shells import to_paste

# Loaded from Hermes' plugins folder, the package has another name, and comes without the `hermes-pools` program.
IS_PLUGIN_FOLDER = not __name__.startswith("hermes_pools.")
PROGRAM = "hermes pools" if IS_PLUGIN_FOLDER else "hermes-pools"


class PoolsError(Exception):
    status = 2


class Refused(PoolsError):
    """A well-formed change that was not made."""

    status = 1


class NothingToUndo(Refused):
    """Its message names no pool and no path, so anyone may read it."""


class Unreadable(PoolsError):
    """A file that must be left alone until a person has mended it."""


def command(*words: str | int) -> str:
    """A command line that the user can paste."""
    return f"{PROGRAM} {to_paste([str(word) for word in words])}"
