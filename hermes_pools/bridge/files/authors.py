"""Who committed a change to a pool file or a page."""

from collections.abc import Callable, Collection
from contextlib import suppress

from ...base.errors import Unreadable
from ...base.files import MAX_ARCHIVE_BYTES, decode
from ...base.strings import digest
from .pool_files import parse_pool
from .snapshots import Committed

_COMMITS_AT_ONCE = 25


def edit_key(file: str, content: str, *, is_there: bool) -> str:
    """Names a content's arrival in a pool file, or its removal."""
    return ("+" if is_there else "-") + digest(file, content)[:12]


def _entries(text: str) -> set[str]:
    return {entry.in_full for entry in parse_pool(text, "").entries}


def authors_of(
    base: Committed, path: str, contents: Collection[str], contents_of: Callable[[str], set[str]] = _entries
) -> dict[str, str]:
    """The author of the last commit that added or removed each content. One that git cannot tell is left out."""

    def read(data: bytes | None) -> set[str]:
        with suppress(Unreadable):
            if data and len(data) <= MAX_ARCHIVE_BYTES:
                return contents_of(decode(data, ""))
        return set()

    git, wanted = base.git, set(contents)
    found: dict[str, str] = {}
    log = git.ask("log", "--format=%H%x00%P%x00%aN <%aE>", base.commit or "HEAD", "--", f":(literal){path}") or ""
    commits = [line.split("\0") for line in log.split("\n") if line]
    if commits and not commits[-1][1] and git.is_shallow():
        commits.pop()  # A shallow clone's first commit seems to have written everything.
    while commits and wanted:
        batch, commits = commits[:_COMMITS_AT_ONCE], commits[_COMMITS_AT_ONCE:]
        blobs = git.blobs([f"{commit}{side}:{path}" for commit, _, _ in batch for side in ("", "^")])
        for (_, _, author), after, before in zip(batch, blobs[::2], blobs[1::2], strict=True):
            changed = wanted & (read(after) ^ read(before))
            found |= dict.fromkeys(changed, author)
            wanted -= changed
    return found
