"""A bare remote, and machines that each have a clone of it."""

import re

from .machine import Machine, write

# Long enough that the quality score does not mind.
BASICS = (
    "The laptop runs Debian with zsh and tmux. " + "Editors and shells are set up from dotfiles. " * 4 + "That is all."
)


class Member(Machine):
    repo = hub = None

    def bridge(self, *arguments, **options):
        return self.pools("bridge", *arguments, **{"cwd": self.repo, **options})

    def sync(self, *flags, status=0):
        return self.bridge("sync", *flags, status=status)

    def do(self, *arguments, **options):
        return self.pools(*arguments, cwd=self.repo, **options)

    def facts(self):
        return [entry["text"] for entry in self.do("show", "--json").json["entries"]]

    def in_repo(self, *arguments, **options):
        return self.git(self.repo, *arguments, **options)

    def settings(self, **lists):
        path = self.state / "bridges.toml"
        text = path.read_text()
        for key, values in lists.items():
            text = re.sub(rf"(?ms)^{key} = \[.*?\]$", f"{key} = {values!r}", text)
        write(path, text)

    def auto_memory(self, files):
        folder = self.home / ".claude/projects" / re.sub("[^a-zA-Z0-9]", "-", str(self.repo)) / "memory"
        for name, text in files.items():
            write(folder / name, text)
        return folder

    def hook(self, name, script, git_folder=None):
        path = write((git_folder or self.repo / ".git") / "hooks" / name, f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path


class Team:
    def __init__(self, folder, files=None):
        self.folder, self.remote = folder, folder / "shop.git"
        self.outsider = Member(folder / "outsider")  # Has git, and nothing of ours.
        self.outsider.git(folder, "init", "-q", "--bare", self.remote)
        self.outsider.repo = self.outsider.repository("shop", self.remote, files)
        self.outsider.in_repo("push", "-q", "-u", "origin", "main")

    def member(self, name, *flags, project=True, model=None):
        member = Member(self.folder / name, model)
        member.repo = member.clone(self.remote, "shop")
        member.write_global(BASICS)
        if project:
            member.do("init", "--no-marker", *(["--name", project] if project is not True else []))
        member.bridge("init", *flags)
        return member

    def push(self, files):
        self.outsider.in_repo("pull", "-q", "--rebase")
        self.outsider.commit(self.outsider.repo, files)
        self.outsider.in_repo("push", "-q")

    def at_remote(self, *arguments, **options):
        return self.outsider.git(self.remote, *arguments, **options)

    def tip(self):
        return self.at_remote("rev-parse", "main")

    def published(self, path="agents.md", branch="main"):
        return self.at_remote("show", f"{branch}:.claude/memory/{path}")

    def files(self):
        return self.at_remote("ls-tree", "-r", "--name-only", "main").split("\n")

    def files_with(self, text):
        """Those at the tip that have the text, by their path below .claude/memory."""
        found = self.at_remote("grep", "-lF", text, "main", status=None)
        return [line.removeprefix("main:.claude/memory/") for line in found.splitlines()]

    def ever_had(self, text):
        return text in self.at_remote("log", "--all", "-p")


class Hub(Team):
    """One person's repository for all of their projects, beside a team's."""

    def __init__(self, team):
        (team.folder / "hub").mkdir()
        super().__init__(team.folder / "hub")

    def set_up(self, member, *flags):
        return member.pools("bridge", "init", "--pools", "all", *flags, cwd=member.hub)

    def join(self, member, *flags):
        member.hub = member.clone(self.remote, "hub")
        self.set_up(member, *flags)
        return member

    def machine(self, name, *flags):
        """One that has no clone of the team's repository."""
        member = Member(self.folder / name)
        member.write_global(BASICS)
        return self.join(member, *flags)
