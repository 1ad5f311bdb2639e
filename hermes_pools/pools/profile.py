"""One Hermes profile: where its files are, and the rules in force there."""

from collections.abc import Callable, Mapping
from copy import copy
from pathlib import Path

from ..base.errors import command
from ..base.state_files import StateFiles
from ..text.joiners import without_needed_joiners
from .audiences import Audience
from .names import BUILT_IN, GLOBAL, USER
from .settings import parse_settings

Scan = Callable[[str], list[str] | None]
"""The names of the threat patterns that a text matches, or None if no scan is at hand."""
SCAN_SKIPPED = "Hermes' threat scan was skipped, as no Hermes was found. Sessions still scan what they load."


def turns_in_codex() -> str:
    return (
        "Hermes hands OpenAI's models to Codex (codex_app_server in config.yaml), so they get no project memory from "
        f"Hermes. To give it to Codex itself, run: {command('connect', 'codex')}"
    )


class Profile:
    """A home and its settings. Never keep one in a global: one process serves many, and their settings change."""

    def __init__(self, home: Path, config: Mapping[str, object], scan: Scan) -> None:
        self.home = home
        self.config = config
        self.scan_as_hermes = scan
        self.settings, self.problems = parse_settings(config)
        self.files = StateFiles(home)
        self.unclaimed: dict[str, str] = {}  # The file of each pool that `with_unclaimed` has added.
        self.folder: Path | None = None  # Where the caller works, if anywhere. It picks among a project's checkouts.

    def scan(self, text: str) -> list[str] | None:
        """Hermes' threat scan, except that a joiner which a script or an emoji needs is not taken for hidden text."""
        return self.scan_as_hermes(without_needed_joiners(text))

    def threats_in(self, pool: str, text: str) -> list[str] | None:
        """The scan that this pool's entries get. Hermes loads its own two itself, with no exception for joiners."""
        return self.scan_as_hermes(text) if pool in BUILT_IN else self.scan(text)

    def with_unclaimed(self, pool: str, file: str) -> "Profile":
        """A copy in which a pool that nobody has claimed yet can be listed and read as if it were there."""
        view = copy(self)
        view.unclaimed = {pool: file}
        return view

    def working_in(self, folder: Path | None) -> "Profile":
        """A copy for a session or a command in this folder. The process's own folder may be another session's."""
        view = copy(self)
        view.folder = folder
        return view

    def section(self, name: str) -> Mapping[str, object]:
        """A top-level section of config.yaml, empty if it is missing or malformed."""
        section = self.config.get(name)
        return section if isinstance(section, Mapping) else {}

    @property
    def asks_for_approval(self) -> bool:
        """Whether memory.write_approval is on, in any spelling that Hermes accepts."""
        value = str(self.section("memory").get("write_approval"))
        return value.strip().lower() in ("on", "true", "yes", "1", "approve", "enabled")

    @property
    def runs_turns_in_codex(self) -> bool:
        """Whether Hermes hands its turns to Codex's app server, where no plugin takes part in a request."""
        model = self.section("model")
        return any(str(model.get(key)).strip().lower() == "codex_app_server" for key in ("openai_runtime", "api_mode"))

    def limit(self, pool: str) -> int:
        if pool == GLOBAL:
            return self.settings.global_limit
        if pool == USER:
            return self.settings.user_char_limit
        project = self.settings.project(pool)
        return (project and project.max_chars) or self.settings.project_max_chars

    def has_stops(self, pool: str) -> bool:
        """Whether the pool's facts may stop calls."""
        project = self.settings.project(pool)
        if project and project.stops is not None:
            return project.stops
        return self.settings.stops

    def default_audience(self, pool: str) -> Audience:
        project = self.settings.project(pool)
        return (project and project.audience) or self.settings.audience
