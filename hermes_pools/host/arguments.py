"""The `memory` tool's arguments, in every form that some version of Hermes or some provider gives them."""

from typing import Any, cast

from ..pools.errors import Refused
from ..pools.operations import Action, Operation
from ..pools.text import excerpt

MAX_OPERATIONS = 200
MAX_TEXT_CHARS = 100_000
_NO_OBJECT = "Each of the operations must be an object with action, and content or old_text."


def _word(value: object) -> str:
    return "" if value is None else excerpt(str(value), 40).lower()


def targets(args: dict[str, Any]) -> set[str]:
    """Every target that the call names, at its top or inside a batch. "" stands for the default."""
    top, batch = _word(args.get("target")), args.get("operations")
    items = [item for item in batch if isinstance(item, dict)] if isinstance(batch, list) else []
    return {_word(item.get("target")) or top for item in items} | ({top} if top or not items else set())


def check_texts(args: dict[str, Any]) -> None:
    """Hermes' own tool fails on these with a Python error, which tells a model nothing."""
    batch = args.get("operations")
    for item in [args, *(batch if isinstance(batch, list) else [])]:
        if not isinstance(item, dict):
            raise Refused(_NO_OBJECT)
        for key in ("content", "new_text", "old_text"):
            _text(item, key)


def is_listing(args: dict[str, Any]) -> bool:
    return _word(args.get("action")) == "list" and not args.get("operations")


def _text(item: dict[str, Any], key: str) -> str:
    value = item.get(key)
    if not isinstance(value, str | None):
        raise Refused(f"{key} must be a string.")
    if len(value or "") > MAX_TEXT_CHARS:
        raise Refused(f"{key} is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
    return value or ""


def _operation(item: object) -> Operation:
    if not isinstance(item, dict):
        raise Refused(_NO_OBJECT)
    action = _word(item.get("action"))
    if action not in ("add", "replace", "patch", "remove"):
        raise Refused(f"Unknown action '{action}'. Use add, replace, patch or remove, or list by itself.")
    return Operation(cast(Action, action), _text(item, "content") or _text(item, "new_text"), _text(item, "old_text"))


def operations(args: dict[str, Any]) -> list[Operation]:
    batch = args.get("operations")
    if batch is None or batch in ([], ""):
        return [_operation(args)]
    if not isinstance(batch, list):
        raise Refused("operations must be a list of objects, each with action, and content or old_text.")
    if len(batch) > MAX_OPERATIONS:
        raise Refused(f"A batch holds {MAX_OPERATIONS} operations at most.")
    parsed = [_operation(item) for item in batch]
    beside = _text(args, "content") or _text(args, "new_text")
    if beside.strip() and all(beside != each.content for each in parsed):
        raise Refused("Give either operations or a single change, not both. Put every change into operations.")
    return parsed
