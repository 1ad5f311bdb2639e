"""Changes from the repository, put where they wait for approval."""

from ..pools import pending
from ..pools.catalog import selector
from ..pools.entries import new_entry
from ..pools.errors import command
from ..pools.files import remove
from ..pools.pending import Held, Step
from ..pools.profile import Profile
from ..pools.store import locked
from ..pools.text import counted, digest
from .config import Bridge
from .merge import Offer, text_mark
from .plan import Plan
from .recall import ticket
from .report import Report
from .state import State


def _held(bridge: Bridge, pool: str, prefix: list[str], offer: Offer) -> Held:
    # With the id that it has upstream, a copy of this pool can later tell what was removed there.
    after = None if offer.after is None else new_entry(offer.after).but(id=offer.shared)
    return Held(
        id=digest(*prefix, offer.shared, offer.before or "", offer.after or "")[:8],
        pool=pool,
        source="bridge",
        steps=[Step(before=offer.before, after=after)],
        note=bridge.upstream + (f"; conflict: {offer.conflict[:80]}" if offer.conflict else ""),
        ticket=[*prefix, offer.shared, text_mark(offer.before), text_mark(offer.after)],
    )


def _queue(profile: Profile, pool: str, prefix: list[str], wanted: list[Held]) -> list[Held]:
    queue, ids = pending.queue(profile, pool), {held.id for held in wanted}
    with locked(profile):
        for path, held in queue.items():
            if held.ticket[:2] == prefix and held.id not in ids:
                remove(path)
        # The user may have decided some while this sync was pushing.
        decided = [verdict.ticket for _, verdict in pending.verdicts(profile, pool).items()]
        waiting = [held for held in wanted if held.ticket not in decided]
        for held in waiting:
            if not queue.path(held.id).exists():
                queue.put(held.id, held)
    return waiting


def receive(profile: Profile, bridge: Bridge, state: State, plan: Plan, report: Report) -> None:
    """Call this once the state that takes in the plan's verdicts is saved."""
    for file in plan.verdicts:
        remove(file)
    for path, offers in plan.offers.items():
        pool, prefix = plan.settled[path].pool, ticket(state, path)
        waiting = _queue(profile, pool, prefix, [_held(bridge, pool, prefix, offer) for offer in offers])
        left, reason = len(waiting), ""
        if bridge.accept and waiting:
            refused = pending.decide_all(profile, waiting, approve=True)
            left, reason = len(refused), next((f" {error}" for error in refused.values()), "")
            if left < len(waiting):
                report.say(f'Took {counted(len(waiting) - left, "change")} into "{pool}".')
        if left:
            report.say(
                f'{counted(left, "incoming change")} for "{pool}" waiting for approval.{reason} '
                f"Review with: {command('pending', *selector(pool))}"
            )
