"""The routes that show and find entries."""

from collections.abc import Mapping, Sequence

from ..manage import attention
from ..manage.attention import Trouble
from ..manage.readings import Reading, reading
from ..manage.reports import narrowed_by, why_narrowed
from ..pools.catalog import existing_pool, existing_project, exists
from ..pools.entries import Entry, topic_key
from ..pools.history import Change
from ..pools.names import BUILT_IN
from ..pools.profile import Profile
from ..pools.search.archives import Topic, by_size
from ..pools.search.find import Match, search
from ..pools.search.similar import Pair
from ..pools.store import NoArchive, catch_up
from ..stale.check import check
from ..stale.engine import reasons
from .context import PAGE_SIZE, USER_AT_DASHBOARD, Chosen, Json, Offset, new_router, page_of
from .differences import sides_json

router = new_router()


def entry_json(pool: str, entry: Entry) -> Json:
    return {
        **entry.model_dump(include={"id", "text", "updated"}),
        "pool": pool,
        "archived": entry.is_archived,
        "paths": entry.patterns,
        "topic": entry.topic_name,
        "when": entry.cues,
        "stop": entry.stops,
        "until": str(entry.last_day or ""),
        "expired": entry.is_expired,
        "audience": entry.audience,
        "seen": entry.fingerprint,
    }


def with_remarks(profile: Profile, pool: str, entries: Sequence[Entry]) -> list[Json]:
    found = attention.remarks(profile, USER_AT_DASHBOARD, pool, entries)
    return [
        {**entry_json(pool, entry), **about._asdict(), "remarks": [each._asdict() for each in about.remarks]}
        for entry, about in zip(entries, found, strict=True)
    ]


def one_entry_json(profile: Profile, pool: str, entry: Entry | None) -> Json:
    return {"entry": with_remarks(profile, pool, [entry])[0] if entry else None}


def _read(profile: Profile, pool: str) -> Reading:
    name = existing_pool(profile, pool)
    catch_up(profile)
    return reading(profile, USER_AT_DASHBOARD, name)


@router.get("/entries")
def list_entries(
    profile: Chosen,
    pool: str,
    archived: bool = False,
    offset: Offset = 0,
    topic: str = "",
    trouble: Trouble | None = None,
    around: str = "",
) -> Json:
    """One page: of a pool in the model's order, of an archive newest first, or of both where they have some `trouble`.

    With the id of an entry as `around`, it is the page that has that entry.
    """
    read = _read(profile, pool)
    if archived and read.name in BUILT_IN:
        raise NoArchive(read.name)
    if trouble:
        entries = attention.troubled(read, attention.readable_bridges(profile, USER_AT_DASHBOARD), trouble)
    else:
        entries = read.pool.archived[::-1] if archived else read.pool.loaded
    topics = by_size(Topic(entry.topic_name, 1) for entry in entries)
    if topic:
        entries = [entry for entry in entries if topic_key(entry.topic_name) == topic_key(topic)]
    place = next((at for at, entry in enumerate(entries) if entry.id == around), None) if around else None
    page, where = page_of(entries, offset if place is None else place - place % PAGE_SIZE)
    return {"entries": with_remarks(profile, read.name, page), **where, "topics": [each._asdict() for each in topics]}


@router.get("/entry")
def one_entry(profile: Chosen, pool: str, id: str) -> Json:
    """An entry as it is now, whether loaded or archived. Null if it has gone."""
    read = _read(profile, pool)
    entry = next((each for each in read.pool.loaded if each.id == id), None)
    if entry is None:  # Only now, since a broken archive must not keep a loaded entry from being shown.
        entry = next((each for each in read.pool.archived if each.id == id), None)
    return one_entry_json(profile, read.name, entry)


@router.get("/search")
def find_entries(profile: Chosen, text: str) -> Json:
    matches, errors = search(profile, USER_AT_DASHBOARD, text, None, limit=PAGE_SIZE)
    shown: dict[tuple[str, str], Json] = {}
    for pool in {match.pool for match in matches}:
        entries = [match.entry for match in matches if match.pool == pool]
        shown |= {(pool, each["text"]): each for each in with_remarks(profile, pool, entries)}
    return {"entries": [shown[match.pool, match.entry.text] for match in matches], "errors": errors}


def _removed_json(profile: Profile, match: Match) -> Json:
    return {
        **entry_json(match.pool, match.entry),
        "change": match.removed_by,
        "has_pool": match.pool in BUILT_IN or exists(profile, match.pool),
        "successor": match.successor and entry_json(match.pool, match.successor),
    }


@router.get("/removed")
def find_removed(profile: Chosen, text: str) -> Json:
    matches, _ = search(profile, USER_AT_DASHBOARD, text, None, removed=True, limit=PAGE_SIZE)
    return {"entries": [_removed_json(profile, match) for match in matches]}


@router.get("/corrections")
def corrections(profile: Chosen, pool: str) -> Json:
    """What `check` can mend from the project's git history. An expired entry is left out, as it would be archived."""
    [report] = check(profile, USER_AT_DASHBOARD, [existing_project(profile, pool)])
    return {
        "corrections": [
            {"pool": each.pool, "seen": each.entry.fingerprint, "reasons": reasons(each.entry, each.stale)}
            for each in report.findings
            if (each.corrected or each.corrected_paths) and not each.entry.is_expired
        ]
    }


def narrowed_json(*changes: Change) -> list[str]:
    """Why the changes have kept texts from the team, for the notice that follows them."""
    return [why_narrowed(entry) for change in changes for _, entry in narrowed_by(change)]


def _pair_json(pair: Pair, shown: Mapping[str, Json]) -> Json:
    """`shown` has each entry's JSON, by its text."""
    sides = sides_json(pair.older, pair.newer)
    return {"entries": [{**shown[entry.text], "side": side} for entry, side in zip(pair, sides, strict=True)]}


@router.get("/pairs")
def pairs(profile: Chosen, pool: str, offset: Offset = 0) -> Json:
    """The similar entries, apart from those that are in conflict with each other."""
    read = _read(profile, pool)
    conflicts = attention.conflicts(read, attention.readable_bridges(profile, USER_AT_DASHBOARD))
    rivals = [{version.entry.text for version in conflict.versions} for conflict in conflicts]
    page, where = page_of([pair for pair in read.pairs if {pair.older.text, pair.newer.text} not in rivals], offset)
    entries = [entry for pair in page for entry in pair]
    shown = {each["text"]: each for each in with_remarks(profile, read.name, entries)}
    return {"pairs": [_pair_json(pair, shown) for pair in page], **where}
