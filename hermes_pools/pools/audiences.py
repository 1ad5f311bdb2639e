"""The three audiences, and the keys with which a file may give one."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import ValidationError

from ..base.models import Typed, fault, plain_key

Audience = Literal["team", "me", "private"]
AUDIENCES: tuple[Audience, ...] = get_args(Audience)  # The widest first.
AudienceOrigin = Literal["choice", "setting", "words"]


def is_narrower(one: Audience, other: Audience) -> bool:
    return AUDIENCES.index(one) > AUDIENCES.index(other)


def narrowest(audiences: Iterable[Audience]) -> Audience:
    return max(audiences, key=AUDIENCES.index, default="team")


class _Flags(Typed):
    """The flags that stand for an audience in version 1 of the pool format. People may still type `private`."""

    private: bool = False
    for_me: bool = False
    private_by_inference: bool = False
    audience_by_default: bool = False

    @property
    def audience(self) -> Audience:
        if not self.private:
            return "team"
        return "me" if self.for_me else "private"

    @property
    def origin(self) -> AudienceOrigin:
        if not self.private_by_inference:
            return "choice"
        return "setting" if self.audience_by_default else "words"


AUDIENCE_KEYS = frozenset({"audience", "audience_origin", *_Flags.model_fields})


def with_one_audience(typed: dict[str, object]) -> dict[str, object]:
    """An entry as it was stored or typed, with `audience` and `audience_origin` in place of all that says who gets it.

    Where the keys disagree, the narrower audience holds. An `audience` that is none of the three may be a slip or a
    key of the user's own. Its value is kept under `audience_note`, and the entry is kept from the team.
    """
    marks = {plain_key(key): value for key, value in typed.items() if plain_key(key) in AUDIENCE_KEYS}
    entry = {key: value for key, value in typed.items() if plain_key(key) not in AUDIENCE_KEYS}
    audience = plain_key(marks.get("audience") or "team")
    origin = marks.get("audience_origin")
    if audience != "team" and audience in AUDIENCES and origin:
        return {**entry, "audience": audience, "audience_origin": origin}
    if audience not in AUDIENCES:
        entry["audience_note"] = marks["audience"]
        audience = "me"
        origin = "setting"
    try:
        flags = _Flags.model_validate(marks)
    except ValidationError as error:
        raise ValueError(fault(error)) from None
    if AUDIENCES.index(flags.audience) >= AUDIENCES.index(audience):
        audience = flags.audience
        origin = flags.origin
    if audience == "team":
        return entry
    return {**entry, "audience": audience, "audience_origin": origin or "choice"}
