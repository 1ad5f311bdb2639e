"""Where all state lives in a profile. This imports nothing of ours, so the cheapest start can look at it."""

from pathlib import Path

MARKER = ".hermes-project"
PROJECT_VARIABLE = "HERMES_PROJECT"
# How our keys under `memory` start.
SETTING_PREFIXES = ("global", "project", "auto_detect", "follow", "when", "audience", "show_recall", "stops")


class StateFiles:
    def __init__(self, home: Path) -> None:
        self.config = home / "config.yaml"
        self.hermes_sessions = home / "state.db"
        self.hermes_projects = home / "projects.db"
        self.hermes_projects_log = home / "projects.db-wal"

        # The memory, which a backup of Hermes' `memories` folder has whole.
        self.memories = home / "memories"
        self.pools = self.memories / "projects"
        self.pools_of_old_scripts = home / "memory" / "projects"
        self.archives = self.pools / "archive"
        self.ledger = self.memories / "pools"  # The history, and our records of `global` and `user`.
        self.file_names = self.ledger / "files.json"
        self.origins = self.ledger / "origins"
        self.pending = self.ledger / "pending"
        self.decisions = self.ledger / "decisions"
        self.write_lock = self.ledger / "write.lock"
        self.global_limit_lock = self.ledger / "limit.lock"

        # The rest describes this machine. An export of a named profile has it all the same: see bridge/consent.py.
        self.machine = machine = home / "plugin-data" / "hermes-pools"
        self.private_texts = machine / "private.jsonl"
        self.indexes = machine / "search"
        self.drafts = machine / "drafts"
        self.stale = machine / "stale"
        self.sources = machine / "sources"
        self.learning = machine / "learning.json"
        self.learning_lock = machine / "learning.lock"

        self.bindings = machine / "bindings"
        self.bindings_lock = machine / "bindings.lock"
        self.claims = machine / "claims"
        self.deleted = machine / "deleted"
        self.project_words = machine / "terms.json"
        self.last_used = machine / "used"

        self.sessions = machine / "sessions"
        self.sessions_pruned = machine / "sessions.pruned"
        self.idle_sessions = machine / "idle"
        self.deliveries = machine / "deliveries"
        self.reminders = machine / "stops"
        self.reminders_lock = machine / "stops.lock"
        self.choices = machine / "choices"
        self.direct_chats = machine / "direct-chats"
        self.launches = machine / "launches"
        self.launches_lock = machine / "launches.lock"

        self.connections = machine / "connections"
        self.launcher = machine / "launcher"
        self.hooks = machine / "hooks"
        self.hooks_lock = machine / "hooks.lock"

        self.bridge_settings = machine / "bridges.toml"
        self.bridge_settings_lock = machine / "bridges.lock"
        self.bridge_states = machine / "bridges"
        self.deny_lists = machine / "deny-lists"
        self.machine_id = machine / "machine.json"
        self.installation_mark = machine / "installation"
        self.replaced = machine / "replaced"
        self.schedule = machine / "schedule.json"
        self.scheduled_runs = machine / "runs"
        self.scheduled_script = machine / "sync.cmd"
        self.cron_script = machine / "sync.sh"
        self.launchd_log = machine / "sync.log"


def root_and_name(home: Path) -> tuple[Path, str]:
    """The default profile's home, which holds the named ones, and this home's profile."""
    if home.parent.name == "profiles":
        return home.parent.parent, home.name
    return home, "default"


def other_homes(home: Path) -> list[Path]:
    """The homes of the other profiles of this installation."""
    root = root_and_name(home)[0]
    return [each for each in (root, *sorted(root.glob("profiles/*"))) if each != home]
