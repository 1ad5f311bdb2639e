"""Expected failures. Each message names the cause and the next step."""

from .shells import to_paste

# Loaded from Hermes' plugins folder, the package has another name, and comes without the `hermes-pools` program.
IS_PLUGIN_FOLDER = not __name__.startswith("hermes_pools.")
PROGRAM = "hermes pools" if IS_PLUGIN_FOLDER else "hermes-pools"


class PoolsError(Exception):
    """Where the next step is a command, give it apart, as `remedy`. The dashboard puts a button in its place.

    `see` says what the user has to look at for that step: "history", "waiting", "pools", or the "loaded" or "archive"
    entries of `pool`.
    """

    status = 2

    def __init__(self, fact: str, remedy: str = "", *, see: str = "", pool: str = "") -> None:
        super().__init__(f"{fact} {remedy}" if remedy else fact)
        self.fact, self.see, self.pool = fact, see, pool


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
