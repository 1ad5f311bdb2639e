"""The `memory` tool's arguments, in every form that some version of Hermes or some provider gives them."""

from typing import Annotated

from pydantic import BeforeValidator, Field, JsonValue, ValidationError

from ...base.errors import Refused
from ...base.models import Model, fault
from ...base.text import excerpt
from ...pools.operations import Operation, Verb

Arguments = dict[str, JsonValue]
MAX_OPERATIONS = 200
MAX_TEXT_CHARS = 100_000
_VERBS: tuple[Verb, ...] = ("add", "replace", "patch", "remove")


def _word(value: JsonValue) -> str:
    return "" if value is None else excerpt(str(value), 40).lower()


# Strict providers send null for what is absent.
_Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), BeforeValidator(lambda text: "" if text is None else text)]


class _Change(Model):
    action: Annotated[str, BeforeValidator(_word)] = ""
    content: _Text = ""
    new_text: _Text = ""  # Another name for `content`.
    old_text: _Text = ""

    @property
    def text(self) -> str:
        return self.content or self.new_text

    def as_operation(self) -> Operation:
        for verb in _VERBS:
            if verb == self.action:
                return Operation(verb, self.text, self.old_text)
        raise Refused(f"Unknown action '{self.action}'. Use add, replace, patch or remove, or list by itself.")


class _Call(_Change):
    operations: Annotated[list[_Change], BeforeValidator(lambda batch: batch or [])] = Field(default_factory=list)


def check_types(arguments: Arguments) -> _Call:
    try:
        return _Call.model_validate(arguments)
    except ValidationError as error:
        raise Refused(
            f"{fault(error)}. Give action, and content or old_text as strings; operations is a list of such objects."
        ) from None


def operations(arguments: Arguments) -> list[Operation]:
    call = check_types(arguments)
    if len(call.operations) > MAX_OPERATIONS:
        raise Refused(f"A batch holds {MAX_OPERATIONS} operations at most.")
    if call.operations and call.text.strip() and all(call.text != each.text for each in call.operations):
        raise Refused("Give either operations or a single change, not both. Put every change into operations.")
    return [each.as_operation() for each in call.operations or [call]]


def targets(arguments: Arguments) -> set[str]:
    """Every target that the call names, at its top or inside a batch. "" stands for the default.

    This also reads a malformed call, which must still not reach the wrong pool.
    """
    top, batch = _word(arguments.get("target")), arguments.get("operations")
    items = [item for item in batch if isinstance(item, dict)] if isinstance(batch, list) else []
    return {_word(item.get("target")) or top for item in items} | ({top} if top or not items else set())


def is_listing(arguments: Arguments) -> bool:
    return _word(arguments.get("action")) == "list" and not arguments.get("operations")
