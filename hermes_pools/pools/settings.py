"""The `memory:` section of Hermes' config.yaml."""

import os
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from ..base.models import Typed, fault, plain_key
from ..base.paths import FolderKey, expand, folder_key, is_same_folder, true_path
from ..base.state_files import SETTING_PREFIXES
from ..base.strings import excerpt
from .audiences import Audience
from .names import name_key, valid_name

DEFAULT_BUDGET = 2_500
ROOMY_BUDGET = 8_000  # Enough for most rules of a real project. `setup` offers it.


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number of characters")
    return value


_PROJECT_KEYS = "path, paths, max_chars, aliases, also, isolated, audience, stops and learn_from_agents"
_OUR_KEYS = (
    "global_max_chars, project_max_chars, auto_detect_projects, follow, when_full, audience, show_recall, stops "
    "and projects"
)
Limit = Annotated[int, Field(gt=0, lt=10**9), BeforeValidator(_not_a_switch)]


_ONE_OR_MORE = BeforeValidator(
    lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]
)
Names = Annotated[list[Annotated[str, AfterValidator(valid_name)]], _ONE_OR_MORE]


TypedAudience = Annotated[Audience, BeforeValidator(plain_key)]


class ProjectSettings(Typed):
    """A project's folders and budget. A bare path or list of paths is short for {"paths": [...]}."""

    path: str | None = None
    paths: Annotated[list[str], _ONE_OR_MORE] = Field(default_factory=list, description="Its folders.")
    max_chars: Limit | None = Field(default=None, description="Its budget. Unset: project_max_chars.")
    aliases: Names = Field(default_factory=list, description="Other names that it answers to.")
    also: Names = Field(default_factory=list, description="Pools that load beside this one.")
    isolated: bool = Field(default=False, description="True hides it from other sessions, and from --pools all.")
    audience: TypedAudience | None = Field(default=None, description="Who its new facts are for. Unset: as for all.")
    stops: bool | None = Field(default=None, description="Whether its facts stop calls. Unset: as for all.")
    learn_from_agents: bool | None = Field(
        default=None, description="Whether Hermes may read the other agents' conversations. Unset: `learn` asks."
    )

    @classmethod
    def long_form(cls, data: object) -> object:
        if isinstance(data, str | list):
            return {"paths": data}
        return data or {}

    @property
    def typed_paths(self) -> list[str]:
        return [self.path, *self.paths] if self.path else self.paths

    @cached_property
    def folders(self) -> list[Path]:
        paths = map(expand, self.typed_paths)
        return [true_path(path) for path in paths if _is_absolute(path)]


class Settings(Typed):
    """The `memory:` section of Hermes' config.yaml."""

    global_max_chars: Limit | None = Field(default=None, description="The global budget. Unset: memory_char_limit.")
    project_max_chars: Limit = Field(
        default=DEFAULT_BUDGET, description="The budget of a project that has none of its own."
    )
    auto_detect_projects: bool = Field(default=True, description="False ignores .hermes-project markers.")
    follow: bool = Field(default=True, description="False: no project's facts arrive unasked, and no names are listed.")
    when_full: Annotated[Literal["refuse", "archive"], BeforeValidator(plain_key)] = Field(
        default="refuse", description="archive: a new entry that does not fit goes to its project's archive."
    )
    audience: TypedAudience = Field(default="team", description="Who a new fact is for: team, me or private.")
    show_recall: bool = Field(default=True, description="False: no line in the terminal says which facts came back.")
    stops: bool = Field(default=True, description="False: no fact stops a command or an edit.")
    projects: dict[str, ProjectSettings] = Field(default_factory=dict)
    memory_char_limit: Limit = Field(default=2200, description="Hermes' own limit for MEMORY.md.")
    user_char_limit: Limit = Field(default=1375, description="Hermes' own limit for USER.md.")
    memory_enabled: bool = Field(default=True, description="Hermes' own switch, which project pools follow.")

    @property
    def global_limit(self) -> int:
        return self.global_max_chars or self.memory_char_limit

    @cached_property
    def project_names(self) -> dict[str, str]:
        return {name_key(name): name for name in self.projects}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The project that each alias stands for, by the alias's key."""
        return {name_key(alias): name for name, project in self.projects.items() for alias in project.aliases}

    @cached_property
    def project_by_folder(self) -> dict[Path, str]:
        """The project of each listed folder. Of several that list one, the first has it."""
        projects: dict[Path, str] = {}
        for name, project in self.projects.items():
            for folder in project.folders:
                projects.setdefault(folder, name)
        return projects

    @cached_property
    def _listed_folders(self) -> dict[FolderKey, Path]:
        return {folder_key(folder): folder for folder in self.project_by_folder}

    def project_listing(self, folder: Path) -> str | None:
        """The project that lists this very folder, under any of its paths."""
        if not self.project_by_folder:
            return None
        if name := self.project_by_folder.get(folder):
            return name
        listed = self._listed_folders.get(folder_key(folder))
        if listed and is_same_folder(listed, folder):  # By now, a new folder may have a deleted one's key.
            return self.project_by_folder[listed]
        return None

    def is_isolated(self, name: str) -> bool:
        project = self.project(name)
        return project is not None and project.isolated

    def project(self, name: str) -> ProjectSettings | None:
        return self.projects.get(self.project_names.get(name_key(name), ""))


def _is_absolute(path: str) -> bool:
    return os.path.isabs(path) and "\0" not in path


# Whoever typed a bad value for these wanted something other than the default, which shares more.
_SAFE_VALUES = {"isolated": True, "audience": "me"}


def _ignored(problem: str) -> str:
    return f"{problem}. It is ignored until you correct it."


def _lenient(model: type[Typed], data: object, place: str, problems: list[str]) -> dict[str, Any]:
    """Validate key by key, so that one bad value does not cost the user all the others."""
    good: dict[str, Any] = {}
    data = model.long_form(data)
    if not isinstance(data, Mapping):
        problems.append(_ignored(f"{place} should hold keys and values"))
        return good
    for key, value in data.items():
        try:
            one = model.model_validate({key: value})
        except ValidationError as error:
            problem = f"{place}.{fault(error)}"
            if (field := plain_key(key)) in _SAFE_VALUES:
                good[field] = _SAFE_VALUES[field]
                problems.append(f"{problem}. It counts as {str(good[field]).lower()} until you correct it.")
            else:
                problems.append(_ignored(problem))
            continue
        for field in one.model_fields_set & model.model_fields.keys():
            good[field] = getattr(one, field)
        if one.model_extra and model is ProjectSettings:
            problems.append(_ignored(f"{place}.{excerpt(str(key))} is none of {_PROJECT_KEYS}"))
        elif one.model_extra and str(key).lower().startswith(SETTING_PREFIXES):
            problems.append(_ignored(f"{place}.{excerpt(str(key))} is none of {_OUR_KEYS}"))
    return good


def _without_clashing_aliases(projects: dict[str, ProjectSettings], problems: list[str]) -> dict[str, ProjectSettings]:
    """The projects without the aliases that could mean two of them."""
    uses: Counter[str] = Counter()
    for name, project in projects.items():
        uses.update({name_key(each) for each in (name, *project.aliases)})
    result = {}
    for name, project in projects.items():
        clashing = [alias for alias in project.aliases if uses[name_key(alias)] > 1]
        for alias in clashing:
            problems.append(_ignored(f'memory.projects.{name}.aliases: "{alias}" also names another project'))
        result[name] = project.with_changes(aliases=[alias for alias in project.aliases if alias not in clashing])
    return result


def _projects(section: object, problems: list[str]) -> dict[str, ProjectSettings]:
    if not isinstance(section, Mapping):
        problems.append(_ignored("memory.projects should map each name to a folder"))
        return {}
    projects: dict[str, ProjectSettings] = {}
    keys = set()
    for typed, value in section.items():
        place = f"memory.projects.{excerpt(str(typed))}"
        try:
            name = valid_name(str(typed))
        except ValueError as error:
            problems.append(_ignored(f"{place}: {error}"))
            continue
        if name_key(name) in keys:
            problems.append(_ignored(f"{place} differs from another name only in case or Unicode form"))
            continue
        keys.add(name_key(name))
        projects[name] = ProjectSettings(**_lenient(ProjectSettings, value, place, problems))
        for path in projects[name].typed_paths:
            if not _is_absolute(expand(path)):
                problems.append(_ignored(f'{place}: "{excerpt(path)}" should be an absolute path or start with ~'))
    return _without_clashing_aliases(projects, problems)


def parse_settings(config: Mapping[str, object]) -> tuple[Settings, list[str]]:
    """The usable settings, and a message for each one that is not."""
    problems: list[str] = []
    section = config.get("memory") or {}
    projects: object = {}
    if isinstance(section, Mapping):
        section = dict(section)
        for key in [key for key in section if str(key).lower() == "projects"]:
            projects = section.pop(key) or {}
    values = _lenient(Settings, section, "memory", problems)
    settings = Settings(**values, projects=_projects(projects, problems))
    return settings, [f"config.yaml: {problem}" for problem in problems]
