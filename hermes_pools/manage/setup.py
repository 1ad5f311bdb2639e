"""Installing the plugin in a profile: its copy there, and its line in config.yaml."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import PoolsError
from ..base.files import give_to_owner_of, make_folder, read_text, unreadable, writing
from ..base.models import plain_key
from ..base.paths import short_path
from ..base.yaml_files import edit_config, section_of
from ..bridge.schedule.runs import read_schedule
from ..pools.catalog import project_names
from ..pools.profile import Profile

NAME = "hermes-pools"
PACKAGE = Path(__file__).resolve().parent.parent
_PLUGIN_FILES = ("*.py", "*.txt", "*.js", "*.d.ts", "*.css", "*.md", "plugin.yaml", "manifest.json")


def plugin_folder(profile: Profile) -> Path:
    return profile.home / "plugins" / NAME


def _content(folder: Path) -> dict[Path, bytes]:
    files = (path for pattern in _PLUGIN_FILES for path in folder.rglob(pattern))
    return {path.relative_to(folder): path.read_bytes().replace(b"\r\n", b"\n") for path in files}


def is_current(profile: Profile) -> bool:
    """Whether the profile's copy of the plugin is the same as this program."""
    return _content(plugin_folder(profile)) == _content(PACKAGE)


def _discard(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)


def _check_is_this_plugin(folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()) and f"name: {NAME}" not in (read_text(folder / "plugin.yaml") or ""):
        raise PoolsError(f"{short_path(folder)} holds something other than this plugin. Move it away, then try again.")


def install(profile: Profile) -> bool:
    """Copy the plugin into the profile, which works in any Python environment. Returns whether anything changed."""
    folder = plugin_folder(profile)
    if is_current(profile):
        return False
    _check_is_this_plugin(folder)
    fresh, old = profile.files.machine / "plugin.new", profile.files.machine / "plugin.old"
    with writing(folder):
        _discard(fresh)
        _discard(old)
        for path, data in _content(PACKAGE).items():
            make_folder((fresh / path).parent)
            (fresh / path).write_bytes(data)
            give_to_owner_of(fresh / path, fresh)
        make_folder(folder.parent)
        if os.path.lexists(folder):
            shutil.move(folder, old)
        shutil.move(fresh, folder)
        _discard(old)
    return True


def uninstall(profile: Profile) -> bool:
    """Returns whether the plugin was there."""
    folder = plugin_folder(profile)
    _check_is_this_plugin(folder)
    was_there = os.path.lexists(folder)
    with writing(folder):
        _discard(folder)
    return was_there


def is_listed(profile: Profile, key: str) -> bool:
    """Whether config.yaml has this plugin in `plugins.enabled` or `plugins.disabled`, as `key` says."""
    names = profile.section("plugins").get(key)
    return isinstance(names, list) and NAME in names


def set_enabled(profile: Profile, enabled: bool) -> bool:
    def edit(config: dict[str, Any]) -> None:
        if not enabled and not is_listed(profile, "enabled"):
            return
        plugins = section_of(config, "plugins")
        if plugins.get("enabled") is None:
            plugins["enabled"] = []
        if not isinstance(plugins["enabled"], list):
            raise unreadable(profile.files.config, "plugins.enabled should be a list")
        names = plugins.get("disabled" if enabled else "enabled")
        while isinstance(names, list) and NAME in names:
            names.remove(NAME)
        if enabled and NAME not in plugins["enabled"]:
            plugins["enabled"].append(NAME)

    return edit_config(profile.files.config, edit)


def set_up(profile: Profile) -> bool:
    """Install and enable the plugin. Returns whether anything changed."""
    return any([install(profile), set_enabled(profile, True)])


def take_down(profile: Profile) -> bool:
    """Disable and remove the plugin, and leave the memory. Returns whether anything changed."""
    return any([set_enabled(profile, False), uninstall(profile)])


def has_daily_sync(profile: Profile) -> bool:
    return read_schedule(profile) is not None


def limit_mismatch(profile: Profile) -> str | None:
    ours, hermes = profile.settings.global_limit, profile.settings.memory_char_limit
    if ours == hermes:
        return None
    return f"global_max_chars is {ours:,}, but Hermes' memory_char_limit is {hermes:,}"


def align_limits(profile: Profile) -> None:
    limit = profile.settings.global_limit
    edit_config(profile.files.config, lambda config: section_of(config, "memory").update(memory_char_limit=limit))


def has_not_chosen_when_full(profile: Profile) -> bool:
    return "when_full" not in map(plain_key, profile.section("memory"))


def has_not_chosen_a_budget(profile: Profile) -> bool:
    return "project_max_chars" not in map(plain_key, profile.section("memory"))


def is_first_time(profile: Profile) -> bool:
    """Call this before `set_up`. A plugin that an installer has enabled, and nobody has used yet, counts as new."""
    if not is_listed(profile, "enabled"):
        return True
    with suppress(PoolsError):  # A broken file of ours shows that the plugin has been in use.
        return has_not_chosen_when_full(profile) and not project_names(profile)
    return False
