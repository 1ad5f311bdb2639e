"""Seeded histories of every command that changes memory, and what must hold after every step.

My laptop has a team's repository and my personal hub, my server has only the hub, and a teammate has only the team's.

1. Once I have synced, no text that I have taken back is in a file that too many can read, or the sync has named it.
2. A text that was never meant for a repository is in none of its commits.
3. A fact that nobody removed is never gone.
4. A removed fact never returns unasked.

Some steps are episodes, in which two machines meet on one fact. They add these rules:

5. No order of decisions on a conflict leaves the fact in neither text, and it is listed until somebody decides it.
6. Undoing something that has published nothing withdraws nothing.
7. A rejection, and another machine's removal, outlast `delete` and `undo`.
8. What one of my machines has narrowed is not published by another, reworded or adopted.
"""

import argparse
import json
import random
import re
import time
from collections import defaultdict
from itertools import count
from unittest import mock

import pytest

from hermes_pools.cli.commands import build
from tests.agents.callers import Tools
from tests.faults.sizes import HISTORIES
from tests.harness import transcripts
from tests.harness.team import BASICS, Hub, Team

# Each step with its weight, and the commands that it runs.
STEPS = {
    "add": (14, ["add"]),
    "add_as_an_agent": (2, ["mcp"]),
    "learn": (1, ["learn"]),
    "replace": (4, ["replace"]),
    "remove": (5, ["remove"]),
    "edit": (1, ["edit"]),
    "move": (2, ["move"]),
    "set_audience": (8, ["audience", "private"]),
    "archive_or_restore": (7, ["archive", "restore"]),
    "confirm": (1, ["confirm"]),
    "decide": (10, ["approve", "reject"]),
    "undo": (4, ["undo"]),
    "import_a_topic": (2, ["import"]),
    "triage": (1, ["triage"]),
    "rename": (1, ["rename"]),
    "delete": (1, ["delete"]),
    "relink": (1, ["init", "link", "unlink"]),
    "isolate": (1, ["config"]),
    "repair": (1, ["check", "doctor", "bridge quality"]),
    "sync": (34, ["bridge sync", "bridge drift", "bridge withdraw", "bridge allow"]),
    "export": (1, ["bridge export"]),
    "set_up_again": (2, ["bridge init", "bridge remove"]),
    "adopt_or_retire": (1, ["bridge adopt", "bridge retire"]),
    "let_the_clock_jump": (2, []),
}
EPISODES = {
    "disagree": ["conflicts", "resolve"],
    "import_twice": [],
    "delete_and_undo": [],
    "narrow_and_reword": [],
    "adopt_what_is_narrowed": [],
}
CHANGE_NO_MEMORY = {
    *("setup", "list", "show", "search", "why", "status", "pending", "log", "connect", "chat", "validate", "hook"),
    *("bridge list", "bridge schedule", "bridge bootstrap"),
}
LENGTH = 90
WIDTH = {"team": 2, "me": 1, "private": 0}


def words_of(text):
    return set(re.findall(r"zq\d+x", text))


class World:
    def __init__(self, folder, seed):
        self.chance, self.numbers, self.log = random.Random(seed), count(), []
        self.team = Team(folder)
        self.hub = Hub(self.team)
        self.laptop = self.hub.join(self.team.member("laptop"), "--personal", "--accept")
        self.server = self.hub.machine("server", "--personal", *self.chance.choice([["--accept"], []]))
        self.mate = self.team.member("mate", "--accept")
        self.machines = [self.laptop, self.server, self.mate]
        for name in ("garden", "vaultco", "vaultco/inner"):
            self.laptop.pools("init", "--no-marker", self.laptop.folder(f"code/{name}"))
        self.laptop.pools("config", "isolated", "true", "--project", "vaultco")
        for machine in self.machines:
            machine.pools("config", "project_max_chars", "100000")
            machine.pools("config", "global_max_chars", "100000")
        self.clock = defaultdict(int)  # How many seconds each machine's is off.
        self.never_in = {self.team: set(), self.hub: set()}  # Words.
        self.taken_back = defaultdict(dict)  # For each machine, the texts that were narrowed or purged there.
        self.removed = defaultdict(set)  # For each machine, the texts that were removed there.
        self.may_lose = defaultdict(set)  # For each machine, the texts that somebody has taken from it.
        self.asked_back = set()
        self.memory = {machine: {} for machine in self.machines}

    def do(self, *arguments, cwd=None, **options):
        outcome = self.machine.pools(*arguments, cwd=cwd, **{"status": None, **options})
        self.log.append(f"    {' '.join(map(str, arguments))} -> {outcome.status} {outcome.text.strip()}")
        return outcome

    def read_memory(self):
        """Each entry of this machine, by its pool and its text."""
        pools = self.machine.pools("show", "--all", "--json").json["pools"]
        return {
            (pool["name"], entry["text"]): {**entry, "pool": pool["name"], "archived": key == "archive"}
            for pool in pools
            for key in ("entries", "archive")
            for entry in pool.get(key, [])
            if entry["text"] != BASICS
        }

    def play_step(self, machine, step, *arguments):
        self.machine = machine
        self.log.append(f"{machine.home.name}: {step}")
        off, seconds, nanoseconds = self.clock[machine], time.time, time.time_ns
        with (
            mock.patch("time.time", lambda: seconds() + off),
            mock.patch("time.time_ns", lambda: nanoseconds() + off * 10**9),
        ):
            getattr(self, step)(*arguments)
        before, self.memory[machine] = self.memory[machine], self.read_memory()
        for (_, text), entry in self.memory[self.laptop].items():
            if entry["private"]:  # Its rewording takes the audience that the server has chosen meanwhile.
                self.let_go(text, [self.mate])
        was, now = ({text for _, text in memory} for memory in (before, self.memory[machine]))
        lost, returned = was - now - self.may_lose[machine], (now - was) & self.removed[machine] - self.asked_back
        assert not lost, f"this machine has lost {lost}"
        if returned:  # To remove one text of a conflict decides it. If another machine disagrees, that text is back.
            conflicts = self.machine.pools("conflicts", "--json", status=None).out
            returned = {text for text in returned if json.dumps(text) not in conflicts}
        assert not returned, f"{returned} has returned"

    def new_text(self):
        return f"zq{next(self.numbers)}x is a fact."

    def projects(self):
        names = [pool["name"] for pool in self.machine.pools("list", "--json").json["pools"]]
        return [name for name in names if name not in ("global", "user")]

    def any_pool(self):
        projects = self.projects()
        return self.chance.choice(["global", *projects, *[name for name in projects if "shop" in name] * 5])

    def is_isolated(self, pool):
        return self.machine is self.laptop and pool.startswith(("vaultco", "inner"))

    def pick(self):
        """One entry or, if there are none, none. Newer ones are likelier, so that machines meet on them."""
        entries = sorted(self.memory[self.machine].values(), key=lambda each: int(max(words_of(each["text"]))[2:-1]))
        return [self.chance.choice(entries[self.chance.choice([0, -4]) :])] if entries else []

    def on_entry(self, entry, command, *more):
        return self.do(*command.split(), entry["id"], *more, "--project", entry["pool"]).status == 0

    def let_go(self, text, machines=None):
        for machine in machines or self.machines:
            self.may_lose[machine].add(text)

    def wordings_of(self, entry):
        """The entry's text on each machine that has it."""
        stored = (each for memory in self.memory.values() for each in memory.values())
        return {entry["text"], *(each["text"] for each in stored if each["id"] == entry["id"])}

    def note_removal(self, text):
        self.let_go(text)
        self.removed[self.machine].add(text)

    def note_new(self, text, pool, audience):
        if audience != "team" or self.is_isolated(pool):
            self.never_in[self.team] |= words_of(text)
        if audience == "private" or self.is_isolated(pool):
            self.never_in[self.hub] |= words_of(text)

    def release(self, text):
        """Somebody has asked for the text where it was not."""
        self.asked_back.add(text)
        for words in self.never_in.values():
            words -= words_of(text)
        self.taken_back[self.machine].pop(text, None)

    def add(self):
        text, pool = self.new_text(), self.any_pool()
        audience = self.chance.choice(["team", "team", "team", "me", "private"])
        place = [] if pool == "global" else self.chance.choice([[], [], ["--archive"], ["--path", "src/**"]])
        self.do("add", text, "--audience", audience, "--project", pool, *place, status=0)
        self.note_new(text, pool, audience)

    def add_as_an_agent(self):
        text, audience = self.new_text(), self.chance.choice(["team", "me"])
        if self.machine.repo and Tools(self.machine, self.machine.repo).add(text, audience=audience)["success"]:
            self.note_new(text, "shop", audience)

    def learn(self):
        if not self.machine.repo:
            return
        text, tools = self.new_text(), Tools(self.machine, self.machine.repo)
        transcripts.claude(self.machine.home, self.machine.repo, str(next(self.numbers)), [("A rule.", "Fine.")])
        token = tools.write(action="learn").get("after")
        if tools.write(action="learn", after=token, operations=[{"action": "add", "content": text}])["success"]:
            self.note_new(text, "shop", "me")
        if self.chance.random() < 0.5:
            shared = self.do("learn", "--share", "--yes", "--json", cwd=self.machine.repo)
            for fact in shared.json["facts"] if shared.out else ():
                self.release(fact["text"])

    def replace(self):
        for entry in self.pick():
            text = self.chance.choice([self.new_text(), f"{entry['text']} {self.new_text()}"])
            if self.on_entry(entry, "replace", text):
                self.note_removal(entry["text"])

    def remove(self):
        for entry in self.pick():
            command = self.chance.choice(["remove", "remove --purge"])
            if self.on_entry(entry, command):
                self.note_removal(entry["text"])
                if "purge" in command:  # It also erases a rewording that waits here.
                    for text in self.wordings_of(entry):
                        self.let_go(text)
                if "purge" in command and sum(text == entry["text"] for _, text in self.memory[self.machine]) == 1:
                    self.taken_back[self.machine][entry["text"]] = "purged"

    def edit(self):
        for entry in self.pick():
            script = f"s/{re.escape(entry['text'])}$/{entry['text']} {self.new_text()}/"
            archive = ["--archive"] if entry["archived"] else []
            self.do("edit", "--project", entry["pool"], *archive, EDITOR=f"sed -i '{script}'")
            self.let_go(entry["text"])

    def move(self):
        for entry in self.pick():
            if self.on_entry(entry, "move", "--to", self.any_pool()):
                self.let_go(entry["text"], [each for each in self.machines if each is not self.machine])
                self.asked_back.add(entry["text"])
                if not entry["private"] or self.is_isolated(entry["pool"]):
                    self.release(entry["text"])

    def set_audience(self):
        for entry in self.pick():
            audience = self.chance.choice(["team", "me", "me", "private", "private"])
            released = {"team": "private --off", "private": "private"}.get(audience)
            if not self.on_entry(entry, self.chance.choice([f"audience {audience}", released or "audience me"])):
                continue
            self.asked_back.add(entry["text"])  # Beside a removal elsewhere, this is an edit.
            if WIDTH[audience] > WIDTH[entry.get("audience", "team")]:
                self.release(entry["text"])
            if audience != "team":
                self.taken_back[self.machine][entry["text"]] = audience
                others = [each for each in self.machines if each is not self.machine]
                mine_keep_it = audience == "me" and self.machine is not self.mate
                for text in self.wordings_of(entry):
                    self.let_go(text, [self.mate] if mine_keep_it else others)

    def archive_or_restore(self):
        for entry in self.pick():
            self.on_entry(entry, "restore" if entry["archived"] else "archive")

    def confirm(self):
        for entry in self.pick():
            self.on_entry(entry, "confirm")

    def approve_all(self):
        widened = [text for text in self.taken_back[self.machine] if self.widening_waits(text)]
        self.do("approve", "all", "--all-pools")
        for text in widened:
            self.release(text)

    def decide(self):
        if self.chance.choice(["approve", "approve", "approve", "reject"]) == "approve":
            self.approve_all()
        else:
            self.do("reject", "all", "--all-pools")

    def undo(self):
        if self.do("undo").status:
            return
        undo, *earlier = self.machine.pools("log", "--json", "--limit", "0").json["changes"]
        action = next(change["action"] for change in earlier if change["id"] == undo["undoes"])
        for edit in undo["edits"]:
            # Undoing an approval is a rejection. It takes from others only what the laptop has passed on to the hub.
            rejecting = [self.machine, self.server] if self.machine is self.laptop else [self.machine]
            self.let_go(edit["before"], rejecting if action == "approve" else None)
            if edit["after"]:
                self.asked_back.add(edit["after"])
            if edit["after"] and action in ("audience", "private", "public"):
                self.release(edit["after"])

    def import_a_topic(self):
        """Its file is mirrored too."""
        if self.machine.repo:
            self.machine.auto_memory({f"feedback_{next(self.numbers)}.md": f"{self.new_text()}\n"})
            self.do("import", "claude", "--apply", cwd=self.machine.repo)
            for _, text in self.read_memory().keys() - self.memory[self.machine].keys():
                self.release(text)

    def triage(self):
        for project in self.chance.sample(self.projects(), min(1, len(self.projects()))):
            self.do("add", "--global", text := f"In {project}, {self.new_text()}")
            self.note_new(text, project, "team")
        if self.chance.random() < 0.5:
            self.do("triage", "--apply")
            self.asked_back.update(text for pool, text in self.memory[self.machine] if pool == "global")

    def rename(self):
        for project in self.chance.sample(self.projects(), min(1, len(self.projects()))):
            self.do("rename", project, f"{project}-{next(self.numbers)}")

    def delete(self):
        for project in [name for name in self.projects() if name.startswith("garden")][:1]:
            self.do("reject", "all", "--project", project)
            deletion = self.do("delete", project, status=0).text
            undo = re.search(r"undo (\w+)", deletion)[1]
            texts = [text for pool, text in self.memory[self.machine] if pool == project]
            self.sync()
            assert project not in self.projects() or "config.yaml still" in deletion, "a deleted project has returned"
            if self.chance.random() < 0.7:
                self.do("undo", undo, status=0)
                self.asked_back.update(texts)
            else:
                for text in texts:
                    self.let_go(text, [self.machine])

    def relink(self):
        if self.machine.repo and (project := self.machine.project_at(self.machine.repo)):
            self.do("unlink", cwd=self.machine.repo, status=0)
            self.do("link", project, cwd=self.machine.repo, status=0)
            self.do("init", "--no-marker", cwd=self.machine.repo)

    def isolate(self):
        for project in [name for name in self.projects() if name.startswith("garden")][:1]:
            self.do("config", "isolated", self.chance.choice(["true", "false"]), "--project", project)

    def repair(self):
        self.do("check", "--fix")
        self.do("doctor", "--fix", PATH="/usr/bin:/bin")
        self.do("bridge", "quality", "--fix", cwd=self.any_bridge()[1])

    def bridges(self):
        both = ((self.team, self.machine.repo), (self.hub, self.machine.hub))
        return [(repository, folder) for repository, folder in both if folder]

    def any_bridge(self):
        return self.chance.choice(self.bridges())

    def exposed_files(self, repository):
        """Those at the tip that have a text which this machine has taken back from their readers."""
        for text, audience in self.taken_back[self.machine].items():
            for path in repository.files_with(f'"{text}"') + [
                each for each in repository.files_with(text) if each.startswith("topics/")
            ]:
                may_stay = path.startswith("personal/") or (repository is self.hub and self.widening_waits(text))
                if not (audience == "me" and may_stay):
                    yield path, text

    def widening_waits(self, text):
        """Whether my other machine has made it a fact for the team, and this one asks me about that."""
        waiting = self.machine.pools("pending", "--json").json["pending"]
        return any("would be for the team" in json.dumps(write) and text in json.dumps(write) for write in waiting)

    def sync(self, bridge=None):
        repository, folder = bridge or self.any_bridge()
        outcome = self.do("bridge", "sync", "--force", cwd=folder)
        assert outcome.status < 2
        for path, text in self.exposed_files(repository):
            assert outcome.status == 1 and path in outcome.out, f"{path} has {text!r}, and the sync has not named it"
        named = re.findall(r"Not withdrawn: .* bridge withdraw (\w+) .* bridge allow (\w+)", outcome.out)
        for withdraw, _ in named[:1] if self.chance.random() < 0.5 else ():
            assert self.do("bridge", "drift", cwd=folder).status == 1
            before = self.texts_in(repository)
            assert self.do("bridge", "withdraw", withdraw, cwd=folder).status < 2
            for text in before - self.texts_in(repository):
                self.let_go(text)

    def texts_in(self, repository):
        paths = [path for path in repository.files() if re.search(r"/(pools|archive)/", path)]
        files = (json.loads(repository.at_remote("show", f"main:{path}")) for path in paths)
        return {entry["text"] for file in files for entry in file["entries"]}

    def export(self):
        self.do("bridge", "export", "--force", cwd=self.any_bridge()[1])

    def set_up_again(self):
        repository, folder = self.any_bridge()
        if repository is self.team:
            self.do("bridge", "init", "--pools", self.chance.choice(["global", "global,project"]), cwd=folder)
        else:
            self.do("bridge", "remove", cwd=folder, status=0)
            self.do("bridge", "init", "--pools", "all", "--personal", "--accept", cwd=folder, status=0)

    def adopt_or_retire(self):
        repository, folder = self.any_bridge()
        machines = sorted(set(re.findall(r"global\.(\w+)\.json", " ".join(repository.files()))))
        for machine in self.chance.sample(machines, min(1, len(machines))):
            verb = self.chance.choice(["adopt", "adopt", "retire"])
            if verb == "adopt":
                self.asked_back |= self.texts_in(repository) & self.removed[self.machine]
            self.do("bridge", verb, machine, cwd=folder)

    def let_the_clock_jump(self):
        self.clock[self.machine] = self.chance.choice([0, 3600, -3600, 400 * 86400])

    def sync_all(self):
        for bridge in self.bridges():
            self.sync(bridge)
        self.approve_all()

    def entry_with(self, machine, text):
        return next((entry for entry in self.memory[machine].values() if entry["text"] == text), None)

    def texts_on(self, machine):
        return {text for _, text in self.memory[machine]}

    def change_fact(self, machine, text, command, *more):
        """Run a command on the entry with this text, if the machine has it."""
        if entry := self.entry_with(machine, text):
            self.play_step(machine, "on_entry", entry, command, *more)

    def sync_in(self, repository, *machines, approve=False):
        for machine in machines:
            folder = machine.repo if repository is self.team else machine.hub
            self.play_step(machine, "sync", (repository, folder))
            if approve:
                self.play_step(machine, "do", "approve", "all", "--all-pools")

    def open_fact(self):
        """A new text that an episode may take away and bring back. The episode checks what becomes of it."""
        text = self.new_text()
        self.let_go(text)
        self.asked_back.add(text)
        return text

    def shared_fact(self, repository, *flags):
        """A fact of the shop that both machines of this repository have. Returns its text and those machines."""
        machines = [self.laptop, self.mate if repository is self.team else self.server]
        for machine in machines if repository is self.team else ():
            machine.bridge("init", "--pools", "global,project", self.chance.choice(["--accept", "--no-accept"]))
        text = self.open_fact()
        self.play_step(self.laptop, "do", "add", text, "--project", self.laptop.project_at(self.laptop.repo), *flags)
        self.sync_in(repository, *machines, approve=True)
        return text, self.chance.sample(machines, 2)

    def listed_conflict(self, machine, text):
        listed = machine.pools("conflicts", "--json").json["conflicts"]
        return next((each for each in listed if text in json.dumps(each)), None)

    def decide_conflict(self, machine, mine, theirs):
        way = self.chance.choice(["mine", "theirs", "both", "remove mine", "remove theirs", "reject", "confirm"])
        if way in ("mine", "theirs", "both"):
            if conflict := self.listed_conflict(machine, mine):
                self.play_step(machine, "do", "resolve", conflict["id"], way)
        elif way == "reject":
            was_listed = bool(self.listed_conflict(machine, mine))
            self.play_step(machine, "do", "reject", "all", "--all-pools")
            assert self.listed_conflict(machine, mine) or not was_listed, "a rejection has hidden a conflict"
        elif way == "confirm":
            self.change_fact(machine, mine, "confirm")
        else:
            self.play_step(machine, "do", "approve", "all", "--all-pools")
            if {mine, theirs} <= self.texts_on(machine):
                self.change_fact(machine, mine if way == "remove mine" else theirs, "remove")

    def disagree(self):
        repository = self.chance.choice([self.team, self.hub])
        text, (first, second) = self.shared_fact(repository, *self.chance.choice([[], ["--archive"]]))
        one, other = self.open_fact(), self.open_fact()
        self.change_fact(first, text, "replace", one)
        self.change_fact(second, text, "replace", other)
        self.sync_in(repository, first, second, first)
        self.decide_conflict(first, one, other)
        self.sync_in(repository, *self.chance.choice([[], [], [first], [first, second]]))
        self.decide_conflict(second, other, one)
        self.sync_in(repository, *self.chance.sample([first, second], 2) * 2, approve=True)
        for texts in (self.texts_in(repository), self.texts_on(first), self.texts_on(second)):
            assert texts & {one, other}, "both texts of a conflict are gone"

    def import_twice(self):
        _, (first, second) = self.shared_fact(self.team)
        text = self.open_fact()
        for machine in (first, second):
            source = machine.home / f"notes-{next(self.numbers)}.md"
            source.write_text(f"- {text}\n")
            pool = machine.project_at(machine.repo)
            self.play_step(machine, "do", "import", source, "--apply", "--project", pool)
        change = second.pools("log", "--json").json["changes"][0]["id"]
        self.sync_in(self.team, first, second)
        self.play_step(second, "do", "undo", change)
        self.sync_in(self.team, second)
        assert text in self.texts_in(self.team), "undoing an import has withdrawn another machine's fact"

    def delete_and_undo(self):
        removed, _ = self.shared_fact(self.team)
        rejected, pool = self.open_fact(), self.mate.project_at(self.mate.repo)
        self.play_step(self.laptop, "do", "add", rejected, "--project", self.laptop.project_at(self.laptop.repo))
        self.mate.bridge("init", "--no-accept")
        self.sync_in(self.team, self.laptop, self.mate)
        self.play_step(self.mate, "do", "reject", "all", "--all-pools")
        self.sync_in(self.team, *self.chance.choice([[], [self.mate]]))
        self.change_fact(self.laptop, removed, "remove")
        self.sync_in(self.team, self.laptop)
        deletion = re.search(r"undo (\w+)", self.mate.pools("delete", pool).text)[1]
        if self.chance.random() < 0.5:
            self.mate.sync("--force", status=None)
        self.play_step(self.mate, "do", "undo", deletion)
        self.sync_in(self.team, self.mate, approve=True)
        assert rejected not in self.texts_on(self.mate), "a rejected fact is back"
        assert removed not in self.texts_in(self.team), "a removed fact is published again"

    def narrow_and_reword(self):
        text, (first, second) = self.shared_fact(self.hub)
        reworded, audience = self.open_fact(), self.chance.choice(["me", "private"])
        self.change_fact(first, text, f"audience {audience}")
        self.change_fact(second, text, "replace", reworded)
        for machine, its_text in self.chance.sample([(first, text), (second, reworded)], self.chance.randint(0, 1)):
            self.change_fact(machine, its_text, "archive")
        self.sync_in(self.hub, *self.chance.sample([first, second], 2) * 2, approve=True)
        self.sync_in(self.team, self.laptop)
        assert not self.team.ever_had(reworded), "the rewording of a narrowed fact has reached the team"
        assert self.entry_with(second, reworded)["audience"] == audience

    def adopt_what_is_narrowed(self):
        text = self.open_fact()
        self.play_step(self.server, "do", "add", "--global", text)
        self.sync_in(self.hub, self.server)
        [path] = [each for each in self.hub.files_with(text) if each.startswith("pools/")]
        self.asked_back |= self.texts_in(self.hub)
        self.laptop.pools("bridge", "adopt", path.split(".")[1], cwd=self.laptop.hub)
        self.change_fact(self.server, text, f"audience {self.chance.choice(['me', 'private'])}")
        self.sync_in(self.hub, self.server, self.laptop, self.laptop, approve=True)
        assert set(self.hub.files_with(text)) <= {f"personal/{path}"}, "an adopted entry is published again"

    def play(self):
        self.play_step(self.laptop, "add")
        weights = [weight for weight, _ in STEPS.values()]
        steps = self.chance.choices(list(STEPS), weights, k=LENGTH)
        for episode in ("disagree", self.chance.choice(list(EPISODES))):
            steps.insert(self.chance.randrange(LENGTH), episode)
        for step in steps:
            if step in EPISODES:
                getattr(self, step)()
            else:
                self.play_step(self.chance.choice([self.laptop, *self.machines]), step)
        for machine in self.machines * 2:
            self.play_step(machine, "sync_all")
        for repository, words in self.never_in.items():
            leaked = words & words_of(repository.at_remote("log", "--all", "-p"))
            assert not leaked, f"a commit of {repository.folder.name} has {leaked}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(HISTORIES))
def test_nothing_stays_exposed_nothing_is_lost_and_nothing_returns(tmp_path, seed):
    world = World(tmp_path, seed)
    try:
        world.play()
    finally:
        print("\n".join(world.log))  # pytest shows this if the test fails.


def commands_of(parser, prefix=""):
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    for name, command in groups[0].choices.items() if groups else ():
        yield from list(commands_of(command, f"{name} ")) or [prefix + name]


def test_the_histories_know_every_command():
    build(parser := argparse.ArgumentParser())
    known = CHANGE_NO_MEMORY.union(*EPISODES.values(), *(commands for _, commands in STEPS.values()))
    assert set(commands_of(parser)) == known
