"""Users' text, made safe to show and easy to compare."""

import hashlib
import re
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

# Controls, line and paragraph separators, direction overrides and lone surrogates.
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def is_one_plain_line(text: str) -> bool:
    return "\n" not in text and not CONTROL.search(text)


def printable(text: str) -> str:
    """Spell out whatever could drive a terminal or hide a line break."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def excerpt(text: str, width: int = 70) -> str:
    line = one_line(printable(text))
    return line if len(line) <= width else line[: width - 3] + "..."


def hanging(prefix: str, text: str) -> str:
    """The text after a prefix, with further lines indented so that they cannot pose as the next item."""
    return prefix + printable(text).replace("\n", "\n" + " " * len(prefix))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def newline_of(text: str) -> str:
    """The line end to write into a file that has this text."""
    return "\r\n" if "\r\n" in text else "\n"


def one_line(text: str) -> str:
    """The text with each run of whitespace as one space."""
    return " ".join(text.split())


def counted(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:24]


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.fromtimestamp(time.time() if seconds is None else seconds, UTC)
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def hours_since(text: str) -> float:
    return (datetime.now(UTC) - parse_time(text)).total_seconds() / 3600


def utf8_bytes(text: str) -> int:
    return len(text.encode())


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


class Room(NamedTuple):
    """How much text a host passes on whole, and how it counts."""

    most: int = sys.maxsize
    length: Callable[[str], int] = len
