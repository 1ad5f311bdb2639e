"""The short marks on what we add to a conversation. Those that it still has say what a compaction has left."""

import re
from collections.abc import Iterable
from typing import Literal

from ..base.text import digest
from ..pools.names import name_key

_TAG = re.compile(r"\[pools ref [0-9a-f]{10}\]")


def tag_for(kind: Literal["facts", "pointer", "entry"], project: str, *texts: str) -> str:
    return f"[pools ref {digest(kind, name_key(project), *texts)[:10]}]"


def tags_in(texts: Iterable[str]) -> set[str]:
    return {tag for text in texts for tag in _TAG.findall(text)}
