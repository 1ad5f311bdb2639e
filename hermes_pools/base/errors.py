"""Expected failures. Each message names the cause and the next step."""

from contextvars import ContextVar

from .shells import to_paste

# Loaded from Hermes' plugins folder, the package has another name, and comes without the `hermes-pools` program.
IS_PLUGIN_FOLDER = not __name__.startswith("hermes_pools.")
PROGRAM = "hermes pools" if IS_PLUGIN_FOLDER else "hermes-pools"
# The profile that suggested commands must name, if any. See `suggest_commands_for`.
SUGGESTED_PROFILE = ContextVar("suggested_profile", default="")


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


def command_of(program: str, *words: str | int) -> str:
    """A command line that the user can paste, for the profile that they are working on."""
    flags = []
    if profile := SUGGESTED_PROFILE.get():
        flags = ["-p", profile]
    return to_paste([program, *flags, *map(str, words)])


def command(*words: str | int) -> str:
    """One of our own commands, to paste."""
    program, *subcommand = PROGRAM.split()
    return command_of(program, *subcommand, *words)
