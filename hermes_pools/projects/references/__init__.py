"""The files, folders, make targets and package scripts that a text names, and whether a project has them."""

from .commands import commands_in
from .contents import Contents
from .paths import paths_in
from .reference import Kind, Reference

__all__ = ["Contents", "Kind", "Reference", "references_in"]


def references_in(text: str) -> list[Reference]:
    """Whatever may name something in a project, in the order of the text.

    Only a project can tell "src/tax" from "and/or", so both are here. Spans may overlap: `docs/My Notes.md` is either
    one path or a command with two words. The longer span comes first.
    """
    return sorted({*paths_in(text), *commands_in(text)}, key=lambda each: (each.start, -each.end, each.kind))
