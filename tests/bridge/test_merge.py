"""The merge by itself, on three replicas with random histories."""

import random

import pytest

from hermes_pools.base.errors import Refused
from hermes_pools.bridge.files.pool_files import SharedPool
from hermes_pools.bridge.merging.links import accept_proposed, apply_verdicts
from hermes_pools.bridge.merging.merge import SendMode, merge
from hermes_pools.bridge.state import content_digest, version_of
from hermes_pools.bridge.verdicts import Ticket, Verdict, with_ticket
from hermes_pools.pools.entries import new_entry
from hermes_pools.pools.operations import Operation
from hermes_pools.pools.pending import PendingEdit
from tests.harness.entries import apply, approve


class Replica:
    def __init__(self):
        self.entries, self.links, self.proposed, self.offers = [], [], [], []

    @property
    def texts(self):
        return [entry.text for entry in self.entries]

    def sync(self, upstream, outcome="done"):
        """The outcomes are those of a real run: it ends, its push is refused, or it dies before or after it."""
        reached = {*map(version_of, upstream.entries), *upstream.removed}
        links, _ = accept_proposed(self.links, self.proposed, reached)
        merged = merge(self.entries, upstream, links, lambda _: False)
        sent = {entry.id for entry in merged.pool.entries if entry not in upstream.entries}
        self.proposed += [link for link in merged.links if link.upstream_id in sent and link.published_here]
        if outcome == "done":
            self.links, self.offers, self.proposed = merged.links, merged.incoming, []
        elif outcome == "refused":
            links, self.proposed = accept_proposed(self.links, self.proposed, reached)
            _, self.links, self.offers = merge(self.entries, upstream, links, lambda _: False, SendMode.NOTHING)
        return merged.pool if outcome in ("done", "died after") else upstream

    def approve(self, offer):
        after = offer.after and new_entry(offer.after).with_changes(id=offer.upstream_id)
        ticket = Ticket("", "", offer.upstream_id, content_digest(offer.before), content_digest(offer.after))
        try:
            self.entries = approve(self.entries, with_ticket(PendingEdit(before=offer.before, after=after), ticket))
        except Refused:
            return
        entry_id = next((entry.id for entry in self.entries if entry.content == offer.after), "")
        self.links = apply_verdicts(self.links, [Verdict(ticket=ticket, approved=True, entry=entry_id)])
        self.offers.remove(offer)


def play(seed, next_text, outcomes):
    """Returns the texts that were written, those that someone removed or replaced, and the end state."""
    chance, upstream = random.Random(seed), SharedPool(entries=[])
    replicas, written, gone = [Replica() for _ in range(3)], set(), set()
    for step in range(60):
        replica = chance.choice(replicas)
        action = chance.choice(["add", "replace", "remove", "sync", "sync", "approve", "approve"])
        if action == "sync":
            upstream = replica.sync(upstream, chance.choice(outcomes))
        elif action == "approve":
            for offer in chance.sample(replica.offers, chance.randint(0, len(replica.offers))):
                replica.approve(offer)
        elif action == "add" or replica.entries:
            new = next_text(chance, step) if action != "remove" else ""
            old = chance.choice(replica.texts) if action != "add" else ""
            replica.entries = apply(replica.entries, [Operation(action, new, old)])
            written.add(new)
            gone.add(old)
    for replica in replicas * 3:
        upstream = replica.sync(upstream)
        for offer in list(replica.offers):
            replica.approve(offer)
    final = sorted(entry.text for entry in upstream.entries)
    assert [sorted(replica.texts) for replica in replicas] == [final] * 3
    assert [replica.sync(upstream) for replica in replicas] == [upstream] * 3
    return written - {""}, gone, set(final)


SEEDS = [*range(200), 821, 905, 1318]  # In the last three, an incoming entry takes the id of a removed one.
OUTCOMES = {"clean runs": ["done"], "failing runs": ["done", "done", "refused", "died before", "died after"]}


@pytest.mark.parametrize("outcomes", OUTCOMES.values(), ids=OUTCOMES)
@pytest.mark.slow
def test_replicas_converge_and_no_fact_is_lost_or_brought_back(outcomes):
    for seed in SEEDS:
        written, gone, final = play(seed, lambda _, step: f"fact {step}", outcomes)
        assert final == written - gone, seed


@pytest.mark.parametrize("outcomes", OUTCOMES.values(), ids=OUTCOMES)
@pytest.mark.slow
def test_replicas_converge_when_they_write_the_same_texts(outcomes):
    for seed in SEEDS:
        written, gone, final = play(seed, lambda chance, _: f"fact {chance.randrange(8)}", outcomes)
        assert written - gone <= final <= written, seed
