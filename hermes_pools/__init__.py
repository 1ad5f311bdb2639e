"""A memory pool for each project in Hermes Agent. The Python modules are internal."""

from __future__ import annotations

from .base.version import __version__

TYPE_CHECKING = False  # Importing `typing` here would slow every start.
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from .hermes.api import PluginContext

__all__ = ["__version__", "register"]


def register(ctx: PluginContext) -> None:
    """Hermes' entry point. The real work is imported when it is first needed."""
    from .hermes.plugin import attach

    attach(ctx)
    ctx.register_cli_command("pools", "Project memory pools and their git bridge", _build_parser, _dispatch)


def _build_parser(parser: ArgumentParser) -> None:
    from .cli.commands import build

    build(parser)


def _dispatch(args: Namespace) -> None:
    from .cli.main import dispatch

    # Hermes 0.19 discards what a subcommand returns.
    raise SystemExit(dispatch(args))
