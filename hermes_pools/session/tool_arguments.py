"""The `memory` tool's arguments, in every form that some version of Hermes or some provider gives them."""

import json
from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field, JsonValue, ValidationError

from ..base.errors import Refused
from ..base.models import Model, fault
from ..base.strings import excerpt, one_line
from ..pools.audiences import AUDIENCES, Audience
from ..pools.entries import RECALL_KEYS
from ..pools.names import GLOBAL, USER
from ..pools.operations import Operation, Verb, checked_keys, naming_operation

Arguments = dict[str, JsonValue]
MAX_OPERATIONS = 200
MAX_TEXT_CHARS = 100_000
SHARED_TARGETS = {"memory": GLOBAL, "user": USER}
ONE_TARGET = "One call writes to one target. Make a call for each; nothing was written."
AUDIENCE_FIELDS = ("audience", "private")
VERBS: tuple[Verb, ...] = ("add", "replace", "patch", "remove", "archive", "restore", "confirm")


def _word(value: JsonValue) -> str:
    """A value that should be one word, such as an action, in lower case."""
    if value is None:
        return ""
    return excerpt(str(value), 40).lower()


def _text_or_empty(value: JsonValue) -> JsonValue:
    """The value, with "" for the null that strict providers send for what is absent."""
    return "" if value is None else value


_Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), BeforeValidator(_text_or_empty)]


def _is_filler(value: JsonValue) -> bool:
    """Whether this is what a model writes into a field that it has no use for."""
    return _word(value) in ("", "null", "none", "false")


def _is_given(value: JsonValue) -> bool:
    """Whether `topic`, `when`, `stop` or `until` has a value. Here "none" is one, since it clears the key."""
    return value not in (None, False, [], ["null"]) and _word(value) not in ("", "null")


def _decoded(value: JsonValue) -> JsonValue:
    """The list or object that some models write as a string of JSON. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            decoded: JsonValue = json.loads(value)
            return decoded
    return value


def _as_list(value: JsonValue) -> list[JsonValue]:
    """The value as a list. One item by itself stands for a list of one."""
    value = _decoded(value)
    if isinstance(value, list):
        return value
    if value:
        return [value]
    return []


def _patterns(value: JsonValue) -> list[JsonValue]:
    """The value as a list of patterns or cues. One such as "[12]" only looks like JSON."""
    items = _as_list(value)
    if isinstance(value, str) and not all(isinstance(item, str) for item in items):
        return [value]
    return items


def _paths(value: JsonValue) -> list[JsonValue]:
    return [each for each in _patterns(value) if not _is_filler(each)]


def _switch(value: JsonValue) -> JsonValue:
    if not value or _is_filler(value):
        return False
    return value


def _batch(value: JsonValue) -> list[JsonValue]:
    return list(map(_decoded, _as_list(value)))


def batch_of(arguments: Arguments) -> list[JsonValue]:
    """The call's operations, unchecked, in whichever form it gives them."""
    return _batch(arguments.get("operations"))


def _audience(value: JsonValue) -> str | None:
    if _is_filler(value):
        return None
    if _word(value) not in AUDIENCES:
        raise ValueError('expected "team", "me" or "private"')
    return _word(value)


class _Change(Model):
    """One operation of a batch, or the one that a call has at its top."""

    action: Annotated[str, BeforeValidator(_word)] = ""
    content: _Text = ""
    new_text: _Text = ""  # Another name for `content`.
    old_text: _Text = ""
    archive: Annotated[bool, BeforeValidator(_switch)] = False
    paths: Annotated[list[str], BeforeValidator(_paths)] = Field(default_factory=list)
    topic: JsonValue = None
    when: Annotated[list[JsonValue], BeforeValidator(_patterns)] = Field(default_factory=list)
    stop: Annotated[list[JsonValue], BeforeValidator(_patterns)] = Field(default_factory=list)
    until: JsonValue = None
    audience: Annotated[Audience | None, BeforeValidator(_audience)] = None
    private: Annotated[bool, BeforeValidator(_switch)] = False

    @property
    def asked_audience(self) -> Audience | None:
        return "private" if self.private else self.audience

    @property
    def text(self) -> str:
        return self.content or self.new_text

    @property
    def keys(self) -> dict[str, JsonValue]:
        given = {"topic": self.topic, "when": self.when, "stop": self.stop, "until": self.until}
        return checked_keys(**{key: value for key, value in given.items() if _is_given(value)})

    def as_operation(self, call: "_Change") -> Operation:
        """The change as an operation. An add also takes what is at the call's top, and any change its audience."""
        audience = self.asked_audience or call.asked_audience
        if self.action == "add":
            return Operation(
                "add",
                self.text,
                audience=audience,
                archive=self.archive or call.archive,
                paths=self.paths or call.paths,
                keys=call.keys | self.keys,
            )
        if self.archive and self.action in ("replace", "patch"):
            raise Refused("archive=true goes only with add. To archive this entry, use action='archive' afterwards.")
        if self.paths and self.action != "archive":
            raise Refused("paths goes only with add or archive. To give an entry paths, archive it with them.")
        keys = {}
        if self.action in VERBS and self.action != "remove":
            keys = self.keys
        if self.action == "replace" and audience and not (self.text or keys):
            return Operation("audience", old_text=self.old_text, audience=audience)
        for verb in VERBS:
            if verb == self.action:
                return Operation(verb, self.text, self.old_text, audience, paths=self.paths, keys=keys)
        raise Refused(
            f"Unknown action '{self.action}'. Use add, replace, patch, remove, archive, restore or confirm, "
            "or list, search, tidy or learn by itself."
        )


class _Call(_Change):
    operations: Annotated[list[_Change], BeforeValidator(_batch)] = Field(default_factory=list)


def _parsed(arguments: Arguments) -> _Call:
    try:
        return _Call.model_validate(arguments)
    except ValidationError as error:
        raise Refused(
            f"{fault(error)}. Give action, and content or old_text as strings; operations is a list of such objects."
        ) from None


def operations(arguments: Arguments) -> list[Operation]:
    """The operations that a call asks for."""
    call = _parsed(arguments)
    if len(call.operations) > MAX_OPERATIONS:
        raise Refused(f"A batch holds {MAX_OPERATIONS} operations at most.")
    if call.operations and call.text.strip() and all(call.text != each.text for each in call.operations):
        raise Refused("Give either operations or a single change, not both. Put every change into operations.")
    parsed = []
    for number, each in enumerate(call.operations or [call], 1):
        with naming_operation(number, each.action, len(call.operations)):
            parsed.append(each.as_operation(call))
    return parsed


def _hermes_operation(change: JsonValue, top: Arguments) -> Operation:
    if not isinstance(change, dict):
        change = {}
    action = _word(change.get("action"))
    used: Arguments = {"action": action}
    if action != "remove":
        used["content"] = change.get("content") or change.get("new_text")
    if action != "add":
        used["old_text"] = change.get("old_text")
    used |= {key: change.get(key) for key in AUDIENCE_FIELDS}
    used_at_top = {key: top.get(key) for key in AUDIENCE_FIELDS}
    return _parsed(used).as_operation(_parsed(used_at_top))


def hermes_operations(arguments: Arguments) -> list[Operation]:
    """A call for `memory` or `user` as Hermes reads it, which passes over every field that the action does not use."""
    return [_hermes_operation(change, arguments) for change in batch_of(arguments) or [arguments]]


class Target(NamedTuple):
    """Where a call is meant to go."""

    kind: str  # As the call gives it. "" stands for the default.
    project: str = ""


def _project_name(value: JsonValue) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value.strip()
    return excerpt(str(value))


def _target(given: Arguments, default: Target) -> Target:
    kind = _word(given.get("target")) or default.kind
    name = _project_name(given.get("project"))
    if kind in SHARED_TARGETS and _is_filler(given.get("project")):
        name = ""
    name = name or default.project
    if not name:
        return Target(kind)
    if kind not in ("", "project"):
        raise Refused(
            f"project goes only with target='project', not with '{kind}'. Leave one out; nothing was written."
        )
    return Target("project", name)


def targets(arguments: Arguments) -> set[Target]:
    """Every target that the call names, at its top or inside a batch.

    This also reads a malformed call, which must still not reach the wrong pool.
    """
    top = _target(arguments, Target(""))
    inner = {_target(item, top) for item in batch_of(arguments) if isinstance(item, dict)}
    inner_kinds = {target.kind for target in inner}
    if inner and not top.project and (not top.kind or top.kind in inner_kinds):
        return inner  # The top only repeats what the operations say.
    return inner | {top}


def topic_of(arguments: Arguments) -> str:
    """The topic that a listing or a search is about, if any."""
    topic = arguments.get("topic")
    if not _is_given(topic):
        return ""
    return one_line(str(topic))


def reading_action(arguments: Arguments) -> str:
    """The action of a call that only reads: "list", "search" or "tidy". Empty for any other call."""
    action = _word(arguments.get("action"))
    if action in ("list", "search", "tidy") and not batch_of(arguments):
        return action
    return ""


def is_learning(arguments: Arguments) -> bool:
    return _word(arguments.get("action")) == "learn"


def token_and_facts(arguments: Arguments) -> tuple[str, list[Operation]]:
    """What a call with action="learn" gives: the token of the page that it has read, if any, and that page's facts."""
    if any(target.kind in SHARED_TARGETS for target in targets(arguments)):
        raise Refused("Nothing was done: learn is for a project's memory. Leave target out.")
    token = ""
    if not _is_filler(arguments.get("after")):
        token = _word(arguments["after"])
    if batch_of(arguments):
        return token, operations(arguments)
    if _parsed(arguments).text.strip():
        raise Refused("Nothing was done: with learn, give each fact as an add in operations, and leave content out.")
    return token, []


def question(arguments: Arguments) -> str:
    """The words that a search looks for."""
    if words := _parsed(arguments).text.strip():
        return words
    raise Refused("A search needs the words to look for, in content.")


def _values(arguments: Arguments, *keys: str) -> list[JsonValue]:
    """The values of these keys, at the call's top and in its batch. The call may be one that only Hermes accepts."""
    values: list[JsonValue] = []
    for change in (arguments, *batch_of(arguments)):
        if isinstance(change, dict):
            values += [change.get(key) for key in keys]
    return values


def uses_archive(arguments: Arguments) -> bool:
    return (
        any(_word(value) in ("true", "1") for value in _values(arguments, "archive"))
        or any(_paths(value) for value in _values(arguments, "paths"))
        or any(_word(value) in ("archive", "restore") for value in _values(arguments, "action"))
    )


def names_an_audience(arguments: Arguments) -> bool:
    return any(not _is_filler(value) for value in _values(arguments, *AUDIENCE_FIELDS))


def names_recall_keys(arguments: Arguments) -> bool:
    return any(_is_given(value) and not _is_filler(value) for value in _values(arguments, *RECALL_KEYS))
