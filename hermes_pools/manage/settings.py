"""Reading and changing the settings under `memory` in config.yaml."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import JsonValue, ValidationError

from ..base.errors import PoolsError
from ..base.models import fault, plain_key
from ..base.paths import real_path, short_path
from ..base.strings import excerpt
from ..base.yaml_files import edit_config, read_config, section_of
from ..pools.actor import Actor
from ..pools.catalog import existing_project, find_project, locate
from ..pools.names import name_key
from ..pools.profile import Profile
from ..pools.settings import ProjectSettings, Settings


class Setting(NamedTuple):
    key: str
    value: JsonValue
    is_set: bool
    meaning: str


def _model(profile: Profile, project: str | None) -> Settings | ProjectSettings:
    if project is None:
        return profile.settings
    found = profile.settings.project(project) or ProjectSettings()
    return found.with_changes(paths=found.typed_paths) if found.path else found


def list_settings(profile: Profile, actor: Actor, project: str | None) -> list[Setting]:
    """The general settings, or one project's."""
    actor.check_is_owner()
    model = _model(profile, project)
    return [
        Setting(
            key,
            getattr(model, key),
            getattr(model, key) != field.get_default(call_default_factory=True),
            field.description or "",
        )
        for key, field in type(model).model_fields.items()
        if key not in ("projects", "path")
    ]


def get_setting(profile: Profile, actor: Actor, project: str | None, typed: str) -> Setting:
    key = plain_key(typed).removeprefix("memory.")
    settings = {each.key: each for each in list_settings(profile, actor, project)}
    if found := settings.get("paths" if key == "path" else key):
        return found
    if project is None and key in ProjectSettings.model_fields:
        raise PoolsError(f"{key} is a project's setting. Add --project NAME.")
    raise PoolsError(f'There is no setting "{excerpt(typed)}" here. The settings are: {", ".join(settings)}')


def _check_aliases_are_free(profile: Profile, project: str | None, aliases: list[str]) -> None:
    for alias in aliases:
        if find_project(profile, alias) not in (None, project):
            raise PoolsError(f'"{excerpt(alias)}" names another project already. Choose another alias.')


def _parsed(profile: Profile, project: str | None, setting: Setting, typed: str) -> JsonValue:
    """The value as it should stand in the file. None restores the default."""
    if not typed.strip():
        return None
    given: JsonValue = typed.strip()
    if isinstance(setting.value, list):
        items = [item.strip().strip("\"'") for item in typed.strip().removeprefix("[").removesuffix("]").split(",")]
        items = [item for item in items if item]
        if setting.key == "paths":
            items = [short_path(real_path(item)) for item in items]
        elif setting.key == "also":
            items = [existing_project(profile, item) for item in items]
        else:
            _check_aliases_are_free(profile, project, items)
        given = [*items]
    try:
        value: JsonValue = getattr(type(_model(profile, project)).model_validate({setting.key: given}), setting.key)
    except ValidationError as error:
        raise PoolsError(f"{fault(error)}. Nothing was changed.") from None
    return value


def _spelling(section: dict[str, Any], key: str, same: Callable[[str], str] = plain_key) -> str:
    """The key as the file has it."""
    return next((each for each in section if same(str(each).strip()) == same(key)), key)


def _put(section: dict[str, Any], key: str, value: object) -> None:
    if value is None:
        section.pop(_spelling(section, key), None)
    else:
        section[_spelling(section, key)] = value


def set_setting(profile: Profile, actor: Actor, project: str | None, typed_key: str, typed: str) -> Setting:
    """Change one setting, and keep the rest of the file with its comments."""
    setting = get_setting(profile, actor, project, typed_key)
    value = _parsed(profile, project, setting, typed)

    def edit(config: dict[str, Any]) -> None:
        memory = section_of(config, "memory")
        if project is None:
            _put(memory, setting.key, value)
            return
        projects = section_of(memory, _spelling(memory, "projects"))
        name = _spelling(projects, project, name_key)
        if not isinstance(projects.get(name), dict):  # Missing, or the short form that has only its folders.
            projects[name] = {"paths": projects[name]} if projects.get(name) else {}
        if setting.key == "paths":
            _put(projects[name], "path", None)
        _put(projects[name], setting.key, value)
        if not projects[name] and locate(profile, project).exists:
            del projects[name]

    if value is not None or setting.is_set:
        edit_config(profile.files.config, edit)
    changed = Profile(profile.home, read_config(profile.files.config), profile.scan_as_hermes)
    return get_setting(changed, actor, project, setting.key)
