"""The `memory` tool's arguments, in every form that some version of Hermes or some provider gives them."""

from typing import Any, cast

from ..pools.errors import Refused
from ..pools.operations import Action, Operation
from ..pools.text import excerpt

MAX_OPERATIONS = 200
MAX_TEXT_CHARS = 100_000


def _word(value: object) -> str:
    return "" if value is None else excerpt(str(value), 40).lower()


def targets(args: dict[str, Any]) -> set[str]:
    """Every target that the call names, at its top or inside a batch."""
    batch = args.get("operations")
    items = [args, *(batch if isinstance(batch, list) else [])]
    return {_word(item.get("target")) for item in items if isinstance(item, dict)} - {""}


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
        raise Refused("Each of the operations must be an object with action, and content or old_text.")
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
    return [_operation(item) for item in batch]
