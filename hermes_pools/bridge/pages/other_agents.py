"""What Codex, Gemini CLI and opencode need in the user's own files. Once it is there, every sync keeps it current."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from ...base.errors import PoolsError, Unreadable
from ...base.files import unreadable
from ...base.git import Git
from ...base.strings import excerpt
from .. import layout
from ..files import opencode
from ..files.blocks import FACTS
from ..files.markdown import wording
from ..files.page import missing_lines
from ..files.snapshots import Committed, Snapshot
from .writer import PageWriter

_GEMINI_IMPORT = f"To change the shared facts, edit their bullets in `{layout.AGENTS_PAGE}`.\n\n{layout.GEMINI_IMPORT}"


def requested(typed: str) -> dict[str, bool]:
    """For each agent, whether `--for` names it."""
    names = set(typed.lower().replace(",", " ").split())
    if not names or not (names <= {*layout.AGENT_FILES, "claude"} or names == {"none"}):
        known = ", ".join(layout.AGENT_FILES)
        raise PoolsError(f'--for takes some of {known}, joined by commas, or none, not "{excerpt(typed)}".')
    return {agent: agent in names for agent in layout.AGENT_FILES}


def _text(snapshot: Snapshot, path: str) -> str:
    try:
        text = (snapshot.read(path) or b"").decode()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise unreadable(snapshot.label(path), "it is not UTF-8", "Save it as that")
    return text


def _has_our_part(snapshot: Snapshot, path: str) -> bool:
    """Whether it has our block or key, even if we can no longer write the file. Its facts must not linger unseen."""
    with suppress(Unreadable):
        data = (snapshot.read(path) or b"").replace(b"\0", b"")  # UTF-16 has a zero beside each of our letters.
        text = data.decode("ascii", errors="ignore")
        if path in layout.AGENT_FILES["opencode"]:
            return opencode.has_item(text, path)
        return any(line.rstrip() in (FACTS.start, FACTS.end) for line in text.splitlines())
    return False


def users_part(snapshot: Snapshot, path: str) -> str:
    text, where = _text(snapshot, path), snapshot.label(path)
    is_settings = path in layout.AGENT_FILES["opencode"]
    return opencode.without_item(text, where) if is_settings else FACTS.put(text, None, where)


def only_ours_differs(git: Git, old: str, new: str, path: str) -> bool:
    """Whether two commits have the same file apart from our block or key."""
    with suppress(PoolsError):
        if layout.is_agent_file(path):
            before, after = Committed(git, old, old), Committed(git, new, new)
            is_plain = path not in before.links | after.links
            has_our_part = _has_our_part(before, path) or _has_our_part(after, path)
            return is_plain and has_our_part and users_part(before, path) == users_part(after, path)
    return False


def _obstacle(writer: PageWriter, path: str, *, is_new: bool) -> str | None:
    base, checkout = writer.base, writer.checkout
    if path in base.links | writer.frame.links or (is_new and path in checkout.links):
        return "It is a symbolic link or a folder. Replace it with a plain file."
    if writer.rules.ignored([path]):
        return "Git ignores it. Stop ignoring it."
    if writer.rules.filtered([path]):
        return "It goes through a git filter, which a sync would bypass. Exempt it in .gitattributes."
    if is_new and writer.frame is base and path not in base.paths and users_part(checkout, path):
        return f"Your checkout has one that {base.where} lacks. Commit and push it, then sync again."
    return None


def _rewritten(writer: PageWriter, path: str, text: str, *, wanted: bool) -> str:
    where = writer.frame.label(path)
    if path == layout.CODEX_FILE:
        return writer.with_facts(path, text, wanted=wanted)
    if path != layout.GEMINI_FILE:
        return (opencode.with_item if wanted else opencode.without_item)(text, where)
    old = FACTS.read(text, where) or ""
    if wording(old) != wording(_GEMINI_IMPORT):
        writer.lose(path, missing_lines(old, _GEMINI_IMPORT))
    elif wanted:
        return text
    return FACTS.put(text, _GEMINI_IMPORT if wanted else None, where)


def _plan_file(writer: PageWriter, path: str, *, wanted: bool, is_new: bool) -> bool:
    """Returns whether the file will be as it should."""
    try:
        old = _text(writer.frame, path)
        new = _rewritten(writer, path, old, wanted=wanted)
        obstacle = _obstacle(writer, path, is_new=is_new) if new != old else None
    except Unreadable as error:
        obstacle = str(error)
    if obstacle:
        writer.lost_lines.pop(path, None)
        writer.leave(path, obstacle)
        return False
    writer.files[path] = new.encode() or None
    writer.keeps_edits.add(path)
    if path == layout.CODEX_FILE and wanted and len(new.encode()) > layout.CODEX_MOST_BYTES:
        writer.problems.append(
            f"{path} is over the {layout.CODEX_MOST_BYTES // 1024} KiB that Codex reads, so it misses the end. "
            "Archive some entries, or raise project_doc_max_bytes in Codex's config.toml."
        )
    return True


def plan_other_agents(writer: PageWriter, request: Mapping[str, bool]) -> dict[str, bool]:
    """Plan each agent's file, and return the part of the request that could not be met."""
    unmet, frame = {}, writer.frame
    for agent, paths in layout.AGENT_FILES.items():
        set_up = [path for path in paths if _has_our_part(frame, path)]
        wanted = request.get(agent, bool(set_up))
        there = [path for each in (frame, writer.checkout) for path in paths if path in each.paths | each.links]
        for path in set_up or ([*there, paths[0]][:1] if wanted else []):
            if not _plan_file(writer, path, wanted=wanted, is_new=not set_up) and agent in request:
                unmet[agent] = wanted
    return unmet


def consequences(upstream: Snapshot, request: Mapping[str, bool], *, has_claude_md: bool) -> Iterator[str]:
    """What a request changes, for the agents that it names and for the others."""
    for agent, wanted in request.items():
        set_up = [path for path in layout.AGENT_FILES[agent] if _has_our_part(upstream, path)]
        if set_up and not wanted:
            yield f"the next sync takes what {agent} needs out of {set_up[0]}, for everyone who uses this repository."
    if request.get("gemini"):
        yield f"{layout.GEMINI_FILE} gets a marked block that imports the facts. Only Gemini CLI reads it."
    if request.get("opencode"):
        yield "opencode.json, or opencode.jsonc, gets one item under instructions. Only opencode reads it."
    if request.get("codex"):
        yield (
            f"{layout.CODEX_FILE} gets a marked block with the facts. Hermes, opencode and Claude Code may read that "
            "file too, and then see the facts twice. Hermes sees teammates' facts there unapproved."
        )
        if has_claude_md and layout.CODEX_FILE not in upstream.paths | upstream.links:
            yield f"a new {layout.CODEX_FILE} hides CLAUDE.md from opencode and Hermes. Copy over what they need."
