"""`config`."""

import json
from argparse import Namespace

from pydantic import JsonValue

from ..actions import settings
from ..base.errors import command
from ..base.paths import short_path
from ..pools.catalog import existing_project
from .context import USER_AT_TERMINAL, open_profile
from .output import say, say_json, warn


def _shown(value: JsonValue) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def _name_hubs(args: Namespace, project: str) -> None:
    from ..actions.bridged_pools import hubs_that_synced

    for hub in hubs_that_synced(open_profile(args, quietly=True), USER_AT_TERMINAL, project):
        warn(
            f'If the hub {short_path(hub.root)} has facts of "{project}", they stay there. '
            f"To see how to take them back, run in it: {command('bridge', 'drift')}"
        )


def run(args: Namespace) -> None:
    profile = open_profile(args)
    project = None if args.project is None else existing_project(profile, args.project)
    if args.key is None:
        found = settings.list_settings(profile, USER_AT_TERMINAL, project)
    elif args.value is None:
        found = [settings.get_setting(profile, USER_AT_TERMINAL, project, args.key)]
    else:
        found = [settings.set_setting(profile, USER_AT_TERMINAL, project, args.key, args.value)]
        if project and found[0].key == "isolated":
            _name_hubs(args, project)
    if args.json:
        say_json({"project": project, "settings": {each.key: each.value for each in found}})
    elif args.key is None:
        say(*(f"{each.key + ':':22}{_shown(each.value) or '-':10}  {each.meaning}" for each in found))
    elif args.value is None:
        say(_shown(found[0].value))
    else:
        say(f"{found[0].key}{f' of {project}' if project else ''} is now {_shown(found[0].value) or 'not set'}.")
