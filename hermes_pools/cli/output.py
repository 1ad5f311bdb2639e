"""All printing goes through here, so that nobody's text can drive the terminal."""

import json
import os
import sys

from ..base.strings import CONTROL, printable


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def warn(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def say_json(data: object) -> None:
    text = json.dumps(data, indent=2, ensure_ascii="utf" not in (sys.stdout.encoding or "").lower())
    print(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def is_fancy() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def ask(question: str) -> str:
    return input(printable(question) + " ").strip()


def confirm(question: str, *, default: bool = False) -> bool:
    """Without a terminal, the answer is no."""
    if not can_ask():
        return False
    answer = ask(f"{question} {'[Y/n]' if default else '[y/N]'}").lower()
    return answer in ("y", "yes") if answer else default
