"""The user's own words in a message. Hermes adds files, quotes and notices to it, and those trigger nothing."""

import re

from .lookup import lookup
from .request_shapes import texts_of

_ATTACHED = re.compile(r"\n\n--- (?:Attached Context|Context Warnings) ---\n")
_FILE = re.compile(r"^\[Content of .*\]:$", re.MULTILINE)
_NOTICE = ("[IMPORTANT:", "[SYSTEM", "[ASYNC", "[CONTEXT COMPACTION", "[Continuing ")
_LEAD_IN = re.compile(r"\[(?:Replying to|The user |Triggering message|Image attached)")


def own_words(message: object) -> str:
    text = "\n".join(texts_of(message))
    if text.startswith(_NOTICE):
        typed_with_skill = lookup("extract_user_instruction_from_skill_message")
        typed = typed_with_skill(text) if typed_with_skill else None
        text = typed if isinstance(typed, str) and typed != text else ""
    # Nothing marks where such a file ends and its caption begins.
    text = _FILE.split(_ATTACHED.split(text)[0])[0]
    text = text.rpartition("\n\n[New message]\n")[2]
    if _LEAD_IN.match(text):
        _, end_of_lead_in, typed = text.rpartition("]\n\n")
        return str(typed) if end_of_lead_in else ""
    return text
