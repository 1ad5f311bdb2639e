"""A memory pool for each project in Hermes Agent. The Python modules are internal."""

from __future__ import annotations

TYPE_CHECKING = False  # Importing `typing` here would slow every start.
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

__version__ = "0.1.0"


def register(ctx: Any) -> None:
    """Hermes' entry point. The real work is imported when it is first needed."""
    from .host.plugin import attach

    attach(ctx)
    ctx.register_cli_command("pools", "Project memory pools and their git bridge", _build_parser, _dispatch)


def _build_parser(parser: ArgumentParser) -> None:
    from .cli.main import build

    build(parser)


def _dispatch(args: Namespace) -> None:
    from .cli.main import dispatch

    # Hermes 0.19 discards what a subcommand returns.
    raise SystemExit(dispatch(args))
