"""The JSON Schemas in schemas/, generated from the models that read the files."""

from typing import Any

from ..base.models import Model
from ..bridge.files.pool_files import SharedPool
from ..bridge.settings import Bridges
from ..pools.entries import PoolFile
from ..pools.settings import Settings
from ..projects.marker import Marker

Schema = dict[str, Any]
_STRING = {"type": "string"}
_SHORT_FORMS: dict[str, list[Schema]] = {
    "Entry": [_STRING],
    "SharedEntry": [_STRING],
    "ProjectSettings": [_STRING, {"type": "array", "items": _STRING}, {"type": "null"}],
}
MODELS: dict[str, type[Model]] = {
    "marker": Marker,
    "pool": PoolFile,
    "settings": Settings,
    "bridges": Bridges,
    "shared-pool": SharedPool,
}


def schema(kind: str) -> Schema:
    body = MODELS[kind].model_json_schema()
    definitions = {
        name: {"anyOf": [each, *_SHORT_FORMS[name]]} if name in _SHORT_FORMS else each
        for name, each in body.pop("$defs", {}).items()
    }
    if kind == "pool":
        body = {"anyOf": [body, body["properties"]["entries"]]}
    elif kind == "settings":
        body = {"title": "Hermes' config.yaml", "type": "object", "properties": {"memory": body}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **body,
        **({"$defs": definitions} if definitions else {}),
    }
