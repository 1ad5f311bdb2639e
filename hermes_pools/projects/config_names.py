"""Renaming a project in config.yaml: its own entry, and wherever another lists it under `also`."""

from typing import Any

from ..base.models import plain_key
from ..pools.names import name_key
from ..pools.profile import Profile


def _rename_in_also(project: object, old: str, new: str) -> None:
    def is_old(name: object) -> bool:
        return name_key(str(name)) == name_key(old)

    if not isinstance(project, dict):
        return
    for key in [key for key in project if plain_key(key) == "also"]:
        if isinstance(names := project[key], list):
            for at in [at for at, name in enumerate(names) if is_old(name)]:
                names[at] = new  # In place, so that the list keeps its comments.
        elif is_old(names):
            project[key] = new


def rename_in_config(profile: Profile, old: str, new: str) -> None:
    from ..base.yaml_files import edit_config

    def edit(config: dict[str, Any]) -> None:
        projects = next(value for key, value in config["memory"].items() if str(key).lower() == "projects")
        for project in projects.values():
            _rename_in_also(project, old, new)
        keys = list(projects)
        typed = next((key for key in keys if name_key(str(key).strip()) == name_key(old)), None)
        if typed is None:
            return
        for key in keys[keys.index(typed) :]:  # Each goes to the end in turn, so that the order stays.
            projects[new if key == typed else key] = projects.pop(key)
        comments = getattr(getattr(projects, "ca", None), "items", {})
        if typed in comments:
            comments[new] = comments.pop(typed)

    if profile.settings.projects:
        edit_config(profile.config_path, edit)
