"""The part of Claude Code's index that may be published. An item there sums its topic up, and is as private."""

import re
from urllib.parse import unquote

# Each is bounded, so that a long line costs no more than its length.
_POINTER = re.compile(
    r"\]\(<([^<>\n]{1,300})>|\]\(([^()\s]{1,300})|\[\[([^\[\]|#\n]{1,300})|\*\*([^*\n]{1,300}\.md)\*\*", re.IGNORECASE
)
_REFERENCE = re.compile(r"\]\[[^\[\]\n]{0,100}\]")  # A link whose target stands elsewhere.
_WORD = re.compile(r"[^：，。；、（）「」【】\s()\[\]<>`*\"',;:|]+")
_EMPHASISED = re.compile(r"(?:\*\*|`)([^*`\n]{1,300})(?:\*\*|`)")


def _file(target: str) -> str:
    name = unquote(target).partition("#")[0].strip().removeprefix("./")
    return name if name.lower().endswith(".md") else f"{name}.md"


class _Judge:
    def __init__(self, mirrored: set[str], others: set[str]) -> None:
        self.mirrored, self.others = mirrored, others
        self.others_with_spaces = [name for name in others if " " in name]

    def may_publish(self, text: str, *, is_item: bool) -> bool:
        """An item must point to a mirrored topic. No block may point to any other, even one that was deleted."""
        targets = ("".join(groups) for groups in _POINTER.findall(text))
        pointers = {_file(target) for target in targets if "://" not in target and not target.startswith("#")}
        words = (word.rstrip(".!?").strip("_") for word in _WORD.findall(text) if not word.startswith("//"))
        named = {_file(word) for word in words if word.lower().endswith(".md")}
        hinted = named | set(map(_file, _EMPHASISED.findall(text)))
        # In a script without spaces, a file's name runs on from the words before it.
        is_in_a_word = any(
            name[at:] in self.others
            for name in named
            for at in range(max(0, len(name) - 255), len(name))
            if not name[:at].isascii()
        )
        if pointers - self.mirrored or hinted & self.others or is_in_a_word or _REFERENCE.search(text):
            return False
        if any(name in text for name in self.others_with_spaces):
            return False
        # Beside a pointer, an unknown name such as README.md is a file of the project's.
        return bool((pointers | hinted) & self.mirrored) or not (is_item or named)


def publishable_index(text: str, mirrored: set[str], others: set[str]) -> str:
    """`others` are the topic files that are not mirrored."""
    from markdown_it import MarkdownIt

    lines, judge = text.split("\n"), _Judge(mirrored, others)
    kept = {number for number, line in enumerate(lines) if not line.strip()}
    heading: range | None = range(0)  # The heading that waits for something to stand under it, or None if it is unsafe.
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or (token.level == 0 and not token.type.endswith("list_open"))):
            continue
        block = range(*token.map)
        is_safe = judge.may_publish("\n".join(lines[block.start : block.stop]), is_item=is_item)
        if token.type == "heading_open":
            kept.update(block if is_safe and block.start == 0 else ())  # The title.
            heading = block if is_safe else None
        elif is_safe and (heading is not None or is_item):
            kept.update(block, heading or ())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line for number, line in enumerate(lines) if number in kept))
