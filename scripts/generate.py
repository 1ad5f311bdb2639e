"""Rewrites the files that are generated from the code: schemas/ and docs/commands.md."""

import argparse
import json
from pathlib import Path

from hermes_pools.cli.commands import build
from hermes_pools.doctor.validation import MODELS, schema

ROOT = Path(__file__).resolve().parent.parent
INTRODUCTION = """\
# Commands

Generated from `--help` by `scripts/generate.py`. Inside Hermes' own program, each is `hermes pools …`.
`hermes-pools --help` shows the eight commands to start with, and `hermes-pools --commands` shows the list below.

| Exit status | Meaning |
|---|---|
| 0 | Done. Advice may be printed. |
| 1 | Needs attention: drift, something newly held back, a refused write, a warning. |
| 2 | Failed, blocked or wrong usage. |

Nothing prompts without a terminal. Put `--` before a text that starts with a dash.
The [JSON output](formats.md#json-output) and [`/pools`](concepts.md#in-a-session) are described elsewhere.
"""


def commands(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from commands(command)


def reference():
    parser = argparse.ArgumentParser(prog="hermes-pools")
    build(parser)
    parser.description = next(action.const for action in parser._actions if action.dest == "commands")
    parts = [INTRODUCTION]
    for command in list(commands(parser)):
        command.formatter_class = lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=110)
        parts.append(f"## {command.prog}\n\n```\n{command.format_help()}```\n")
    return "\n".join(parts)


def schemas():
    return {
        ROOT / f"schemas/{kind}.schema.json": json.dumps(schema(kind), indent=2, ensure_ascii=False) + "\n"
        for kind in MODELS
    }


if __name__ == "__main__":
    for path, text in {**schemas(), ROOT / "docs/commands.md": reference()}.items():
        path.write_text(text, encoding="utf-8")
