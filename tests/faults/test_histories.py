"""Seeded histories of two or three machines, with real git, and what must hold after every step.

1. Private text is never in any commit.
2. A fact that nobody removed is never gone.
3. A removed fact never returns unasked.
4. An idle sync makes no commit.
5. Opposite decisions on a conflict leave the fact published.
"""

import json
import random
import shutil
from dataclasses import dataclass, field
from itertools import count

import pytest

from tests.faults.sizes import HISTORIES
from tests.harness.machine import files_in
from tests.harness.team import BASICS, Team

STEPS = {
    "add": 8,
    "add_private": 2,
    "edit": 4,
    "merge_entries": 3,
    "mark_private": 2,
    "remove": 4,
    "purge": 1,
    "sync": 16,
    "approve": 7,
    "reject": 2,
    "undo": 3,
    "back_up": 3,
    "restore_memories": 2,
    "restore_home": 1,
    "copy_home": 1,
    "squash": 1,
    "force_push": 2,
    "go_shallow": 1,
}
LENGTH = 60


@dataclass
class Computer:
    name: str
    knows_gone: set = field(default_factory=set)  # The removals that it has made or seen.
    in_step: set = field(default_factory=set)  # What its pool and upstream both had after its last sync.
    must_withdraw: set = field(default_factory=set)
    in_conflict: set = field(default_factory=set)  # The texts that were in one after its last sync.
    backups: list = field(default_factory=list)


class World:
    """All computers have their home at one path, as copies have. Those that are not in use are parked."""

    def __init__(self, folder, seed):
        self.chance, self.team, self.numbers, self.log = random.Random(seed), Team(folder), count(), []
        self.computers = [Computer("first"), Computer("second")]
        for computer, flags in zip(self.computers, (["--accept"], []), strict=True):
            self.member = self.team.member("home", *flags, project=computer.name)
            self.member.configure(memory={"project_max_chars": 10**5, "memory_char_limit": 10**5})
            self.member.home.rename(folder / computer.name)
        self.secrets = set()  # Words that were private before they could leave.
        self.removable = set()  # Texts that somebody removed, replaced or made private.
        self.asked_back = set()
        self.gone_at = {self.team.tip(): set()}  # For each commit, the removals that it carries.

    def on(self, computer, step):
        self.computer = computer
        self.log.append(f"{computer.name}: {step}")
        # Made again within a second, a commit would have the same id, and git takes a shallow clone's first for a root.
        self.member.environment["GIT_COMMITTER_DATE"] = f"{1_800_000_000 + len(self.log)} +0000"
        (self.team.folder / computer.name).rename(self.member.home)
        getattr(self, step)()
        self.member.home.rename(self.team.folder / computer.name)

    def do(self, *arguments, status=0):
        outcome = self.member.do(*arguments, status=status)
        self.log.append(f"    {' '.join(arguments)} -> {outcome.text.strip()}")
        return outcome

    def entries(self, *pool):
        return [each for each in self.member.do("show", "--json", *pool).json["entries"] if each["text"] != BASICS]

    def texts(self):
        return {entry["text"] for pool in ([], ["--global"]) for entry in self.entries(*pool)}

    def pool_files(self):
        paths = [path for path in self.team.files() if "/pools/" in path]
        return [json.loads(self.team.at_remote("show", f"main:{path}")) for path in paths]

    def upstream(self):
        """The texts in the project's file, and those in any file."""
        files = self.pool_files()
        project = {entry["text"] for file in files if "folder" in file for entry in file["entries"]}
        return project, {entry["text"] for file in files for entry in file["entries"]}

    def new_text(self):
        """Its first word is in no other text, unless that was merged with it."""
        return f"zq{next(self.numbers)}x is a fact."

    def any_pool(self):
        return ["--global"] if self.chance.random() < 0.25 else []

    def pick(self, number=1):
        pool = self.any_pool()
        entries = self.entries(*pool)
        return pool, self.chance.sample(entries, number) if len(entries) >= number else []

    def take_back(self, entry, pool):
        self.removable.add(entry["text"])
        if not pool and entry["text"] in self.computer.in_step:
            self.computer.must_withdraw.add(entry["text"])

    def add(self):
        self.do("add", self.new_text(), *self.any_pool())

    def add_private(self):
        text = self.new_text()
        self.do("add", "--private", text, *self.any_pool())
        self.secrets.add(text.split()[0])

    def edit(self):
        pool, entries = self.pick()
        for entry in entries:
            self.do("replace", entry["id"], self.new_text(), *pool)
            self.removable.add(entry["text"])

    def merge_entries(self):
        pool, entries = self.pick(2)
        if entries:
            kept, dropped = entries
            merged = f"{self.new_text()} {kept['text']} {dropped['text']}"
            for arguments in self.chance.sample([["replace", kept["id"], merged], ["remove", dropped["id"]]], 2):
                self.do(*arguments, *pool)
            self.removable.update((kept["text"], dropped["text"]))

    def mark_private(self):
        pool, entries = self.pick()
        for entry in entries:
            word = entry["text"].split()[0]
            # A copy or a backup of the whole home that has the word has no record of this, and may publish it.
            others = [*(each.name for each in self.computers), "backups"]
            files = (item for name in others for item in files_in(self.team.folder / name).items())
            is_unshared = not any(word.encode() in data for _, data in files) and not self.ever_had(word)
            if is_unshared and sum(each.count(word) for each in self.texts()) == 1:
                self.secrets.add(word)
            self.do("private", entry["id"], *pool)
            self.take_back(entry, pool)

    def remove(self, *flags):
        pool, entries = self.pick()
        for entry in entries:
            self.do("remove", *flags, entry["id"], *pool)
            self.take_back(entry, pool)

    def purge(self):
        self.remove("--purge")

    def ever_had(self, word):
        """Also in the commits that a force-push has cut off."""
        return word in self.team.at_remote("log", "-p", *self.gone_at)

    def sync(self):
        computer, gone = self.computer, self.gone_at[self.team.tip()]
        here, (project_before, all_before) = self.texts(), self.upstream()
        outcome = self.do("bridge", "sync", "--force", status=None)
        if "is not the repository" in outcome.err:  # A new clone, after a squash that left no trace of the old one.
            assert not any("manifest" in path for path in self.team.files())
            self.do("bridge", "init")
            outcome = self.do("bridge", "sync", "--force", status=None)
        assert outcome.status < 2
        project, everything = self.upstream()

        assert all_before - everything <= self.removable, "upstream has lost a fact"
        assert here - self.texts() <= self.removable, "this machine has lost a fact"
        in_conflict = {each["text"] for file in self.pool_files() for each in file["entries"] if each.get("conflict")}
        self.asked_back |= here & computer.in_conflict & in_conflict  # It has kept the side that another has dropped.
        computer.in_conflict = in_conflict
        computer.knows_gone |= gone | (project_before - project)
        assert not project & (computer.knows_gone | computer.must_withdraw) - self.asked_back, "a removed fact is there"
        self.gone_at[self.team.tip()] = set(computer.knows_gone)
        computer.in_step, computer.must_withdraw = project & {entry["text"] for entry in self.entries()}, set()
        if self.chance.random() < 0.4:
            self.check_idle()

    def check_idle(self):
        tip = self.team.tip()
        self.do("bridge", "sync", "--force", status=None)
        assert self.team.tip() == tip, "an idle sync has made a commit"

    def approve(self):
        before = self.texts()
        self.do("approve", "all", status=None)
        assert before - self.texts() <= self.removable, "an approval has lost a fact"

    def reject(self):
        self.do("reject", "all")

    def undo(self):
        if self.do("undo", status=None).status:
            return
        undo, *earlier = self.member.do("log", "--json", "--limit", "0").json["changes"]
        action = next(change["action"] for change in earlier if change["id"] == undo["undoes"])
        for edit in undo["edits"]:
            self.computer.in_step -= {edit["before"], edit["after"]}
            self.computer.must_withdraw.discard(edit["after"])
            if action != "approve":  # Undoing an approval is a rejection: it removes nothing, and asks nothing back.
                self.removable.add(edit["before"])
                self.asked_back.add(edit["after"])
            if action == "private":
                self.secrets -= set(edit["after"].split())

    def back_up(self):
        copy = shutil.copytree(self.member.hermes_home, self.team.folder / "backups" / str(next(self.numbers)))
        self.computer.backups.append((copy, set(self.computer.knows_gone)))

    def restore(self, part):
        computer = self.computer
        backup, knew = self.chance.choice(computer.backups)
        self.log.append(f"    from {backup.name}")
        shutil.rmtree(self.member.hermes_home / part)
        shutil.copytree(backup / part, self.member.hermes_home / part)
        computer.in_step, computer.must_withdraw = set(), set()
        return knew

    def restore_memories(self):
        if self.computer.backups:
            self.restore("memories")

    def restore_home(self):
        if self.computer.backups:
            self.computer.knows_gone = set(self.restore("."))

    def copy_home(self):
        if len(self.computers) < 3:
            shutil.copytree(self.member.home, self.team.folder / "copy", symlinks=True)
            self.computers.append(Computer("copy", set(self.computer.knows_gone)))

    def squash(self):
        commit = self.team.at_remote("commit-tree", "main^{tree}", "-m", f"squash {next(self.numbers)}")
        self.gone_at[commit] = self.gone_at[self.team.tip()]
        self.team.at_remote("update-ref", "refs/heads/main", commit)

    def force_push(self):
        commit = self.chance.choice(self.team.at_remote("rev-list", "--max-count=5", "main").split())
        self.log.append(f"    to {commit[:8]}")
        self.team.at_remote("update-ref", "refs/heads/main", commit)

    def go_shallow(self):
        shutil.rmtree(self.member.repo)
        self.member.git(self.member.home, "clone", "-q", "--depth=1", f"file://{self.team.remote}", self.member.repo)

    def check_published(self):
        public = {each["text"] for pool in ([], ["--global"]) for each in self.entries(*pool) if not each["private"]}
        assert public - self.removable <= self.upstream()[1], "a fact was never published"

    def add_disputed(self):
        self.disputed = [self.new_text()]
        self.do("add", self.disputed[0])

    def edit_disputed(self):
        self.disputed.append(self.new_text())
        self.do("replace", self.disputed[0], self.disputed[-1])
        self.removable.update(self.disputed)
        self.asked_back.update(self.disputed[1:])

    def drop_one_side(self):
        self.do("remove", self.disputed.pop())

    def disagree(self):
        """Two computers edit one fact, and each then removes another of the two texts."""
        first, second = self.chance.sample(self.computers, 2)
        for computer, step in ((first, "add_disputed"), (first, "sync"), (second, "sync"), (second, "approve")):
            self.on(computer, step)
        for step in ("edit_disputed", "sync", "sync", "approve"):
            self.on(first, step)
            self.on(second, step)
        sides = set(self.disputed[1:])
        for step in ("drop_one_side", "sync"):
            for computer in self.chance.sample([first, second], 2):
                self.on(computer, step)
        assert sides & self.upstream()[0], "both texts of a conflict are gone"

    def play(self):
        disagreement = self.chance.randrange(LENGTH)
        for number, step in enumerate(self.chance.choices(list(STEPS), STEPS.values(), k=LENGTH)):
            if number == disagreement:
                self.disagree()
            self.on(self.chance.choice(self.computers), step)
        for steps in (["sync", "approve"], ["sync", "approve"], ["sync"], ["check_idle", "check_published"]):
            for computer in self.computers:
                for step in steps:
                    self.on(computer, step)
        assert not [word for word in self.secrets if self.ever_had(word)], "a private text is in a commit"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(HISTORIES))
def test_nothing_leaks_nothing_is_lost_and_nothing_returns(tmp_path, seed):
    world = World(tmp_path, seed)
    try:
        world.play()
    finally:
        print("\n".join(world.log))  # pytest shows this if the test fails.
