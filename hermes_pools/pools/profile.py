"""One Hermes profile: where its files are, and the rules in force there."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .names import GLOBAL, USER
from .settings import parse_settings

Scan = Callable[[str], list[str] | None]
"""The names of the threat patterns that a text matches, or None if no scan is at hand."""
SCAN_SKIPPED = "Hermes' threat scan was skipped, as no Hermes was found. Sessions still scan what they load."


class Profile:
    """Never kept in a global: one process serves many profiles, and their configs change."""

    def __init__(self, home: Path, config: Mapping[str, Any], scan: Scan) -> None:
        self.home = home
        self.config = config
        self.scan = scan
        self.settings, self.problems = parse_settings(config)
        self.memories = home / "memories"
        self.ledger = self.memories / "pools"
        # `hermes profile export` leaves this folder out, as it should: it describes this machine.
        self.machine = home / "plugin-data" / "hermes-pools"

    @property
    def config_path(self) -> Path:
        return self.home / "config.yaml"

    def limit(self, pool: str) -> int:
        if pool == GLOBAL:
            return self.settings.global_limit
        if pool == USER:
            return self.settings.user_char_limit
        project = self.settings.project(pool)
        return (project and project.max_chars) or self.settings.project_max_chars
