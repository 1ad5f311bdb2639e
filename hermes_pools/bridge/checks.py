"""The result of one health check."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from ..pools.errors import PoolsError

Status = Literal["ok", "info", "skipped", "warning", "critical"]


class Finding(NamedTuple):
    status: Status
    message: str
    remedy: str = ""
    repair: Callable[[], object] | None = None


class Check(NamedTuple):
    name: str
    finding: Finding


def run_checks(checks: Iterable[tuple[str, Callable[[], Iterable[Finding]]]]) -> Iterator[Check]:
    """One check that cannot run does not stop the others."""
    for name, check in checks:
        try:
            for finding in check():
                yield Check(name, finding)
        except (PoolsError, OSError) as error:
            yield Check(name, Finding("critical", str(error), "Put that right, then run this again."))
