"""The result of one health check."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

Status = Literal["ok", "info", "skipped", "warning", "critical"]


class Finding(NamedTuple):
    status: Status
    message: str
    remedy: str = ""
    repair: Callable[[], bool | None] | None = None


class Check(NamedTuple):
    name: str
    finding: Finding


def or_else(findings: Iterable[Finding], otherwise: Finding) -> list[Finding]:
    return list(findings) or [otherwise]
