"""The results that several adapters give as JSON. These keys are part of the public interface."""

from ..pools.history import Change
from ..pools.names import is_archive, kind_of, project_of
from ..pools.pending import PendingWrite
from .look import PoolSummary


def if_archived(archived: bool) -> dict[str, bool]:
    """The JSON key that only an edit to an archive has."""
    return {"archived": True} if archived else {}


def pool_json(row: PoolSummary) -> dict[str, object]:
    return {
        "name": row.name,
        "kind": kind_of(row.name),
        "chars": row.budget.chars,
        "limit": row.budget.limit,
        "entries": row.entries,
        "archived": row.archived,
        "active": row.active,
        "path": str(row.path),
        **({"error": row.error} if row.error else {}),
        **({"archive_error": row.archive_error} if row.archive_error else {}),
    }


def change_json(change: Change) -> dict[str, object]:
    edits = [
        {
            "pool": project_of(edit.pool),
            **if_archived(is_archive(edit.pool)),
            "before": edit.before and edit.before.text,
            "after": edit.after and edit.after.text,
        }
        for edit in change.edits
    ]
    facts = change.model_dump(mode="json", include={"id", "time", "source", "action", "undoes", "renamed"})
    return {**facts, "interrupted": change.interrupted, "pools": change.pools, "edits": edits}


def pending_json(write: PendingWrite) -> dict[str, object]:
    edits = [
        {
            "before": edit.before and edit.before.text,
            "after": edit.after and edit.after.text,
            **if_archived(edit.archived),
        }
        for edit in write.edits
    ]
    return {**write.model_dump(mode="json", include={"id", "pool", "source", "time", "note", "author"}), "edits": edits}
