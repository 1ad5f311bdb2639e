"""Expected failures. Each message names the cause and the next step."""

import shlex

# Loaded from Hermes' plugins folder, the package comes without the `hermes-pools` program.
PROGRAM = "hermes pools" if __name__.startswith("hermes_plugins.") else "hermes-pools"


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
    return f"{PROGRAM} {shlex.join(map(str, words))}"


def missing_library(package: str) -> PoolsError:
    return PoolsError(
        f"This command needs the Python package {package}, which Hermes does not ship. "
        f"Install it in Hermes' environment (pip install {package}), "
        "or install the hermes-pools program as its README shows and run that."
    )
