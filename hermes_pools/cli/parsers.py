"""What all commands share in how they are parsed, and in their --help."""

import argparse
from collections.abc import Callable
from typing import Any

from ..base.errors import PROGRAM

Parser = argparse.ArgumentParser


AddCommand = Callable[..., Parser]


class _Once(argparse.Action):
    """Stores a value. Given twice with two values, argparse's own would let the last one win silently."""

    def __call__(self, parser: Parser, namespace: argparse.Namespace, value: object, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("pools_given", {})
        if flag and given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice. Give it once.")
        setattr(namespace, self.dest, value)


class _CommandParser(Parser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, unknown = super().parse_known_args(args, namespace)
        if self.get_default("pools_handler") != "setup:chat":
            return parsed, unknown
        parsed.hermes_arguments = unknown
        return parsed, []


class _LeftOut(Parser):
    """Stands in for a command that is not the one being run. Building all their parsers would slow every start."""

    def __init__(self) -> None:
        pass

    def add_argument(self, *names: str, **options: Any) -> Any:
        pass

    def add_mutually_exclusive_group(self, **options: Any) -> Any:
        return self


def profile_option(parser: Parser) -> None:
    parser.add_argument("-p", "--profile", metavar="NAME", default=argparse.SUPPRESS, help="the Hermes profile")


def _overview(title: str, tasks: dict[str, str], summaries: dict[str, str]) -> str:
    lines = [title]
    for task, names in tasks.items():
        lines += ["", f"{task}:", *(f"  {name:11}{summaries.get(name)}" for name in names.split())]
    return "\n".join(lines)


def command_in(words: list[str], tasks: dict[str, str]) -> tuple[str | None, list[str]]:
    """The command that these words plainly start with, if any, and the words after it."""
    while words[:1] in (["-p"], ["--profile"]):
        words = words[2:]
    is_command = bool(words) and any(words[0] in names.split() for names in tasks.values())
    return (words[0], words[1:]) if is_command else (None, [])


def command_group(parser: Parser, prefix: str, tasks: dict[str, str], only: str | None) -> AddCommand:
    """The result adds a command. `tasks` names the commands under each heading of --help, in their order.

    Given `only`, every other command is left out.
    """
    group = parser.add_subparsers(metavar="COMMAND", help="one of those above", parser_class=_CommandParser)
    title, summaries = parser.description or "", dict[str, str]()
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.set_defaults(pools_handler="", pools_help=parser.format_help)

    def add(name: str, handler: str, summary: str, example: str, *, pool: str = "", json: bool = False) -> Parser:
        if only not in (None, name):
            return _LeftOut()
        command = group.add_parser(
            name,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  {PROGRAM} {prefix}{name} {example}".rstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        summaries[name] = summary
        parser.description = _overview(title, tasks, summaries)
        command.register("action", None, _Once)
        command.set_defaults(pools_handler=handler)
        profile_option(command)
        if pool:
            choice = command.add_mutually_exclusive_group()
            choice.add_argument("--project", metavar="NAME", help=f'a project, or "user" (default: {pool})')
            choice.add_argument(
                "--global", dest="project", action="store_const", const="global", help="the global pool"
            )
        if json:
            switch(command, "--json", "print JSON")
        return command

    return add


def switch(parser: Parser, flag: str, text: str) -> None:
    parser.add_argument(flag, action="store_true", help=text)
