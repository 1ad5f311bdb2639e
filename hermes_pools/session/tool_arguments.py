"""The `memory` tool's arguments, in every form that some version of Hermes or some provider gives them."""

import json
from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, Field, JsonValue, ValidationError

from ..base.errors import Refused
from ..base.models import Model, fault
from ..base.strings import excerpt, one_line
from ..pools.entries import AUDIENCES, RECALL_KEYS, Audience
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
    return "" if value is None else excerpt(str(value), 40).lower()


# Strict providers send null for what is absent.
_Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS), BeforeValidator(lambda text: "" if text is None else text)]


def _is_filler(value: JsonValue) -> bool:
    """What a model writes into a field that it has no use for."""
    return _word(value) in ("", "null", "none", "false")


def _is_given(value: JsonValue) -> bool:
    """For a key whose value "none" has a meaning."""
    return value not in (None, False, [], ["null"]) and _word(value) not in ("", "null")


def _decoded(value: JsonValue) -> JsonValue:
    """Some models write a list or an object as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            decoded: JsonValue = json.loads(value)
            return decoded
    return value


def _as_list(value: JsonValue) -> list[JsonValue]:
    """One item by itself stands for a list of one."""
    value = _decoded(value)
    return value if isinstance(value, list) else [value] if value else []


def _patterns(value: JsonValue) -> list[JsonValue]:
    """A pattern or a cue such as "[12]" only looks like JSON."""
    items = _as_list(value)
    return [value] if isinstance(value, str) and not all(isinstance(each, str) for each in items) else items


def _paths(value: JsonValue) -> list[JsonValue]:
    return [each for each in _patterns(value) if not _is_filler(each)]


def _switch(value: JsonValue) -> JsonValue:
    return False if _is_filler(value) else value or False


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
    action: Annotated[str, BeforeValidator(_word)] = ""
    content: _Text = ""
    new_text: _Text = ""  # Another name for `content`.
    old_text: _Text = ""
    archive: Annotated[bool, BeforeValidator(_switch)] = False
    paths: Annotated[list[str], BeforeValidator(_paths)] = Field(default_factory=list)
    topic: JsonValue = None
    when: Annotated[list[JsonValue], BeforeValidator(_patterns)] = Field(default_factory=list)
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
        given = {"topic": self.topic, "when": self.when, "until": self.until}
        return checked_keys(**{key: value for key, value in given.items() if _is_given(value)})

    def as_operation(self, call: "_Change") -> Operation:
        """What stands at the top of a batch is for each `add`, and its `audience` is for each change."""
        audience = self.asked_audience or call.asked_audience
        if self.action == "add":
            archive, paths = self.archive or call.archive, self.paths or call.paths
            return Operation(
                "add", self.text, audience=audience, archive=archive, paths=paths, keys=call.keys | self.keys
            )
        if self.archive and self.action in ("replace", "patch"):
            raise Refused("archive=true goes only with add. To archive this entry, use action='archive' afterwards.")
        if self.paths and self.action != "archive":
            raise Refused("paths goes only with add or archive. To give an entry paths, archive it with them.")
        keys = self.keys if self.action in ("replace", "patch", "archive", "restore", "confirm") else {}
        if self.action == "replace" and audience and not (self.text or keys):
            return Operation("audience", old_text=self.old_text, audience=audience)
        for verb in VERBS:
            if verb == self.action:
                return Operation(verb, self.text, self.old_text, audience, paths=self.paths, keys=keys)
        raise Refused(
            f"Unknown action '{self.action}'. Use add, replace, patch, remove, archive, restore or confirm, "
            "or list, search or tidy by itself."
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
    given = change if isinstance(change, dict) else {}
    action = _word(given.get("action"))
    used = {"add": ["content"], "remove": ["old_text"]}.get(action, ["content", "old_text"])
    given = {**given, "content": given.get("content") or given.get("new_text")}
    call = _parsed({"action": action, **{key: given.get(key) for key in (*used, *AUDIENCE_FIELDS)}})
    return call.as_operation(_parsed({key: top.get(key) for key in AUDIENCE_FIELDS}))


def hermes_operations(arguments: Arguments) -> list[Operation]:
    """A call for `memory` or `user` as Hermes reads it, which passes over every field that the action does not use."""
    return [_hermes_operation(change, arguments) for change in batch_of(arguments) or [arguments]]


class Target(NamedTuple):
    kind: str  # As the call gives it. "" stands for the default.
    project: str = ""


def _target(given: Arguments, default: Target) -> Target:
    project = given.get("project")
    name = project.strip() if isinstance(project, str) else "" if project is None else excerpt(str(project))
    kind = _word(given.get("target")) or default.kind
    if kind in SHARED_TARGETS and _is_filler(project):
        name = ""
    if (name or default.project) and kind not in ("", "project"):
        raise Refused(
            f"project goes only with target='project', not with '{kind}'. Leave one out; nothing was written."
        )
    return Target("project", name or default.project) if name or default.project else Target(kind)


def targets(arguments: Arguments) -> set[Target]:
    """Every target that the call names, at its top or inside a batch.

    This also reads a malformed call, which must still not reach the wrong pool.
    """
    top = _target(arguments, Target(""))
    inner = {_target(item, top) for item in batch_of(arguments) if isinstance(item, dict)}
    top_adds_nothing = inner and not top.project and top.kind in ("", *(each.kind for each in inner))
    return inner if top_adds_nothing else inner | {top}


def topic_of(arguments: Arguments) -> str:
    """The topic that a listing or a search is about, if any."""
    topic = arguments.get("topic")
    return one_line(str(topic)) if _is_given(topic) else ""


def reading_action(arguments: Arguments) -> str:
    """The action of a call that only reads: "list", "search" or "tidy". Empty for any other call."""
    action = _word(arguments.get("action"))
    return action if action in ("list", "search", "tidy") and not batch_of(arguments) else ""


def question(arguments: Arguments) -> str:
    if words := _parsed(arguments).text.strip():
        return words
    raise Refused("A search needs the words to look for, in content.")


def _changes(arguments: Arguments) -> list[Arguments]:
    return [each for each in (arguments, *batch_of(arguments)) if isinstance(each, dict)]


def uses_archive(arguments: Arguments) -> bool:
    """This also reads a malformed call, which Hermes may still accept."""
    return any(
        _word(each.get("archive")) in ("true", "1")
        or _paths(each.get("paths"))
        or _word(each.get("action")) in ("archive", "restore")
        for each in _changes(arguments)
    )


def names_an_audience(arguments: Arguments) -> bool:
    """This also reads a malformed call."""
    return not all(_is_filler(each.get(key)) for each in _changes(arguments) for key in AUDIENCE_FIELDS)


def names_recall_keys(arguments: Arguments) -> bool:
    """This also reads a malformed call."""
    values = (each.get(key) for each in _changes(arguments) for key in RECALL_KEYS)
    return any(_is_given(value) and not _is_filler(value) for value in values)
