"""Every command with its flags and an example.

A handler is "module:function" in this package, and is imported only when its command runs.
"""

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from ..base.errors import PROGRAM
from ..base.version import __version__

Parser = argparse.ArgumentParser


AddCommand = Callable[..., Parser]


class _Once(argparse.Action):
    """Stores a value. Given twice with two values, argparse's own would let the last one win silently."""

    def __call__(self, parser: Parser, namespace: argparse.Namespace, value: object, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("pools_given", {})
        if flag and given.setdefault(self.dest, value) != value:
            parser.error(f"{flag} is given twice. Give it once.")
        setattr(namespace, self.dest, value)


class _AllCommands(argparse.Action):
    """Prints the help, with `const` in place of its short list."""

    def __call__(self, parser: Parser, namespace: argparse.Namespace, value: object, flag: str | None = None) -> None:
        parser.description = self.const
        parser.print_help()
        parser.exit()


class _CommandParser(Parser):
    """Collects the arguments that `chat` does not know, for Hermes. For any other command they are an error."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        parsed, unknown = super().parse_known_args(args, namespace)
        if self.get_default("pools_handler") != "setup:chat":
            return parsed, unknown
        parsed.hermes_arguments = unknown
        return parsed, []


class _LeftOut(Parser):
    """Stands in for a command that is not the one being run. Building all their parsers would slow every start."""

    def __init__(self) -> None:
        pass

    def add_argument(self, *names: str, **options: Any) -> Any:
        return argparse.Namespace()

    def add_mutually_exclusive_group(self, **options: Any) -> Any:
        return self


def profile_option(parser: Parser) -> None:
    parser.add_argument("-p", "--profile", metavar="NAME", default=argparse.SUPPRESS, help="the Hermes profile")


def _overview(title: str, tasks: dict[str, str], summaries: dict[str, str]) -> str:
    lines = [title]
    for task, names in tasks.items():
        lines += ["", f"{task}:", *(f"  {name:11}{summaries.get(name)}" for name in names.split())]
    return "\n".join(lines)


def _names(tasks: dict[str, str]) -> list[str]:
    return " ".join(tasks.values()).split()


def _suggest_for_typos(parser: Parser, commands: list[str], listing: str) -> None:
    """Argparse would name every command. Inside Hermes the parser is of Hermes' class, so a subclass cannot do this."""
    fail = parser.error

    def error(message: str) -> NoReturn:
        from difflib import get_close_matches

        if typed := re.match(r"""argument COMMAND: invalid choice: (['"])(.*?)\1""", message):
            by_last_word = {each.split()[-1]: each for each in reversed(commands)}
            close = get_close_matches(typed[2].lower(), by_last_word, n=1, cutoff=0.7)
            guess = f' Did you mean "{by_last_word[close[0]]}"?' if close else ""
            message = f'There is no command "{typed[2]}".{guess} To list them all, run: {PROGRAM} {listing}'
        fail(message)

    parser.error = error  # type: ignore[method-assign]


def command_in(words: list[str], tasks: dict[str, str]) -> tuple[str | None, list[str]]:
    """The command that these words plainly start with, if any, and the words after it."""
    while words[:1] in (["-p"], ["--profile"]):
        words = words[2:]
    is_command = bool(words) and words[0] in _names(tasks)
    return (words[0], words[1:]) if is_command else (None, [])


def command_group(parser: Parser, prefix: str, summaries: dict[str, str], only: str | None) -> AddCommand:
    """A function that adds a command to the parser, and puts its summary among the `summaries`.

    Its `pool` says which pool is meant without --project and --global; if that is empty, the command has neither flag.
    Given `only`, every other command is left out.
    """
    group = parser.add_subparsers(metavar="COMMAND", help="one of those above", parser_class=_CommandParser)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.set_defaults(pools_handler="", pools_help=parser.format_help)

    def add(name: str, handler: str, summary: str, example: str, *, pool: str = "", json: bool = False) -> Parser:
        if only not in (None, name):
            return _LeftOut()
        command = group.add_parser(
            name,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  {PROGRAM} {prefix}{name} {example}".rstrip(),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        summaries[name] = summary
        command.register("action", None, _Once)
        command.set_defaults(pools_handler=handler)
        profile_option(command)
        if pool:
            choice = command.add_mutually_exclusive_group()
            choice.add_argument("--project", metavar="NAME", help=f'a project, or "user" (default: {pool})')
            choice.add_argument(
                "--global", dest="project", action="store_const", const="global", help="the global pool"
            )
        if json:
            switch(command, "--json", "print JSON")
        return command

    return add


def switch(parser: argparse._ActionsContainer, flag: str, text: str) -> None:
    parser.add_argument(flag, action="store_true", help=text)


_OLD = "a part of the entry that only it has, or its id"
_CURRENT, _EVERY = "the current project", "every pool"
_AGENTS = "claude, codex, gemini or opencode"
_AUDIENCE: dict[str, Any] = {
    "metavar": "WHO",
    "type": str.lower,
    "choices": ("team", "me", "private"),
    "help": "team; me, for your other agents and personal bridges; or private, for Hermes on this machine",
}
# The headings of the help, each with its commands.
_TASKS = {
    "start here": "setup init triage connect",
    "find and check facts": "list show search why check status",
    "change facts": "add replace remove edit move audience private confirm",
    "make room": "archive restore",
    "review and take back": "pending approve reject conflicts resolve log undo",
    "share and bring in": "bridge import learn",
    "manage projects": "chat link unlink rename delete config",
    "when something is wrong": "doctor validate",
    "run by other agents": "mcp hook",
}
_FIRST_TASKS = {"start here": _TASKS["start here"], "every day": "show add edit undo"}
_BRIDGE_TASKS = {
    "start here": "init sync schedule",
    "look": "list drift quality",
    "several machines": "adopt retire",
    "decide what is published": "allow withdraw remove",
    "other ways to use it": "export bootstrap",
}


def _set_up(add: AddCommand) -> None:
    setup = add("setup", "setup:run_setup", "install and enable the plugin in a Hermes profile", "-p work")
    switch(setup, "--remove", "disable and remove the plugin; the memory stays")
    init = add("init", "folders:init", "make folders into projects", "--scan ~/code")
    init.add_argument("folders", nargs="*", metavar="DIR", help="default: the working folder")
    init.add_argument("--name", metavar="NAME", help="the pool's name (default: the folder's)")
    switch(init, "--no-marker", "write nothing into the folder")
    switch(init, "--no-folder", "with --name: start a project that has no folder, such as a trip")
    switch(init, "--scan", "register the projects found below DIR")
    switch(init, "--yes", "do not ask before registering them")
    link = add("link", "folders:link", "let this folder use a pool that exists", "shop")
    link.add_argument("name", metavar="NAME")
    add("unlink", "folders:unlink", "leave this folder without a project; the pool stays", "")
    config = add(
        "config", "setup:run_config", "show or change a setting", "aliases storefront --project shop", json=True
    )
    config.add_argument("key", nargs="?", metavar="KEY", help="without it, show every setting")
    config.add_argument("value", nargs="?", metavar="VALUE", help='a list is joined by commas; "" restores the default')
    config.add_argument("--project", metavar="NAME", help="this project's settings, and not the general ones")
    connect = add("connect", "connect:run", "give your other coding agents each project's memory", "claude codex")
    connect.add_argument("agents", nargs="*", metavar="AGENT", help=f"{_AGENTS} (default: those that are installed)")
    connect.add_argument("--global", dest="with_global", action="store_true", help="also share global and user memory")
    switch(connect, "--remove", "take back what `connect` has added")
    chat = add(
        "chat", "setup:chat", "start Hermes in a project; other arguments go to Hermes", '--project shop -q "Deploy it"'
    )
    chat.add_argument("--project", metavar="NAME", required=True, help='the project, or "none"')


def _look(add: AddCommand) -> None:
    add("list", "listing:run_list", "show every pool with its budget", "--json", json=True)
    status = add(
        "status", "listing:run_status", "show the budgets in force here, and why this project was chosen", "", json=True
    )
    status.add_argument("--project", metavar="NAME", help="show this project instead")
    show = add("show", "show:run", "show a pool's entries", "shop --all --markdown", pool=_CURRENT, json=True)
    show.add_argument("name", nargs="?", metavar="NAME", help="the same as --project NAME")
    part = show.add_mutually_exclusive_group()
    switch(part, "--all", "with its archive; outside a project, every pool")
    switch(part, "--archive", "its archive alone")
    show.add_argument("--topic", metavar="T", help='only its entries, loaded or archived; "none" for those without one')
    switch(show, "--markdown", "print Markdown, which `import` reads back")
    search = add(
        "search",
        "listing:run_search",
        "search all pools and archives, best first",
        '"how do we deploy"',
        pool=_EVERY,
        json=True,
    )
    search.add_argument("text", metavar="TEXT", help="words, or a plain question")
    search.add_argument("--limit", type=int, metavar="N", help="how many matches at most")
    switch(search, "--removed", "search the texts that only the history still holds")
    why = add(
        "why",
        "show:why",
        "show which facts and stops the last session got, or would get",
        '"drop the old API"',
        json=True,
    )
    why.add_argument("text", nargs="?", metavar="TEXT", help="a message to try")
    why.add_argument("--command", metavar="CMD", help="a shell command to try; it is not run")
    why.add_argument("--error", metavar="TEXT", help="the output of a failed command to try")
    why.add_argument("--file", metavar="PATH", help="a file to try, as if it were changed")
    why.add_argument("--fact", metavar="OLD", help="say why this entry would not come")
    why.add_argument("--project", metavar="NAME", help="default: the current project")
    log = add(
        "log", "changes:log", "show the history of changes, newest first", "--project shop", pool=_EVERY, json=True
    )
    log.add_argument(
        "-n", "--limit", type=int, default=20, metavar="N", help="how many changes; 0 for all (default: 20)"
    )
    check = add("check", "check:run", "find facts that are out of date, or repeat each other", "--fix", json=True)
    check.add_argument("--project", metavar="NAME", help="default: the current project, or else every project")
    switch(check, "--fix", "correct the entries whose files were renamed, and archive the expired ones")
    validate = add("validate", "doctor:run_validate", "check markers, pools and settings", ".hermes-project", json=True)
    validate.add_argument("files", nargs="*", metavar="FILE", help="default: all that are in use")
    doctor = add("doctor", "doctor:run_doctor", "check the plugin, the pools, the bridges and their schedule", "--fix")
    switch(doctor, "--fix", "make the safe repairs")
    switch(doctor, "--verbose", "also show the checks that passed or were skipped")
    form = doctor.add_mutually_exclusive_group()
    switch(form, "--json", "print JSON")
    switch(form, "--markdown", "print a Markdown table")


def _change(add: AddCommand) -> None:
    def on_entry(name: str, summary: str, example: str, *, several: bool = False) -> Parser:
        command = add(name, f"entries:{name}", summary, example, pool=_CURRENT)
        command.add_argument("old", nargs="+" if several else None, metavar="OLD", help=_OLD)
        return command

    new = add("add", "entries:add", "add an entry", '"Deploy with make ship"', pool=_CURRENT)
    new.add_argument("text", metavar="TEXT")
    whom = new.add_mutually_exclusive_group()
    whom.add_argument("--audience", **_AUDIENCE)
    switch(whom, "--private", "short for --audience private")
    switch(new, "--archive", "put it into the archive, where it costs no budget")
    new.add_argument(
        "--path", action="append", metavar="PATTERN", help="archive it, and recall it for these files; may be repeated"
    )
    replace = on_entry("replace", "replace a whole entry", '"make ship" "Deploy with make release"')
    # With nargs="?", argparse would no longer find NEW after a flag that follows OLD.
    replace.add_argument("text", metavar="[NEW]", help="without it, only the keys below change").required = False
    for command in (new, replace):
        command.add_argument("--topic", metavar="T", help='groups it with related facts; "none" clears it')
        command.add_argument(
            "--when",
            action="append",
            metavar="PHRASE",
            help="a task, command or error that brings it back; may be repeated",
        )
        command.add_argument(
            "--stop",
            action="append",
            metavar="PATTERN",
            help='a wrong action that it stops: "run: CMD", "edit: PATH" or "write: TEXT"; may be repeated',
        )
        command.add_argument("--until", metavar="DATE", help="the last day on which it holds, such as 2027-01-31")
    switch(replace, "--part", "replace only OLD, and keep the rest of the entry")
    remove = on_entry("remove", "remove entries", '"make ship"', several=True)
    switch(remove, "--purge", "erase it from the history too; this cannot be undone")
    on_entry("archive", "take entries out of the prompt, and keep them for recall", '"old API"', several=True)
    restore = add(
        "restore", "entries:restore", "bring archived entries back into the prompt", '"old API"', pool=_CURRENT
    )
    restore.add_argument("old", nargs="*", metavar="OLD", help=_OLD)
    switch(
        restore, "--all", "as many as fit, except those that are expired, have paths or are in a file that Hermes reads"
    )
    on_entry("confirm", "say that an entry still holds", '"make ship"')
    edit = add("edit", "edit:run", "edit a pool as plain text in $EDITOR", "--global", pool=_CURRENT)
    switch(edit, "--archive", "edit its archive")
    bring = add(
        "import",
        "importing:run",
        "take in another agent's memory, or a file",
        "CLAUDE.md --apply",
        pool=_CURRENT,
        json=True,
    )
    bring.add_argument("source", metavar="SOURCE", help="claude, codex, gemini, a file, or a folder of rules")
    bring.add_argument(
        "--from", dest="earlier", metavar="DIR", help="where the project was when the agent worked on it"
    )
    switch(bring, "--archive", "put all of it into the archive")
    bring.add_argument("--audience", **_AUDIENCE)
    switch(bring, "--apply", "import it, and do not only show what would be")
    audience = add("audience", "entries:audience", "say who entries are for", 'me "asked for a raise"', pool=_CURRENT)
    audience.add_argument("audience", **_AUDIENCE)
    audience.add_argument("old", nargs="+", metavar="OLD", help=_OLD)
    private = on_entry("private", "short for `audience private`", '"staging host" --global')
    switch(private, "--off", "short for `audience team`")
    move = on_entry("move", "move an entry to another pool", '"make ship" --global --to shop')
    move.add_argument("--to", metavar="NAME", required=True, help='a project, "global" or "user"')
    triage = add("triage", "triage:run", "move facts out of global memory, to their projects", "--apply", json=True)
    triage.add_argument("--project", metavar="NAME", help="look for other projects' facts in this one, not in global")
    switch(triage, "--apply", "make the sure moves without asking")
    learn = add("learn", "learn:run", "have Hermes' model save facts from your past conversations", "--yes", json=True)
    learn.add_argument("--project", metavar="NAME", help="default: the current project")
    switch(learn, "--yes", "do not ask; this also lets Hermes read the other agents' conversations")
    mode = learn.add_mutually_exclusive_group()
    switch(mode, "--again", "also read what was read before")
    switch(mode, "--share", "list the learnt facts, and give them to the team")
    undo = add("undo", "changes:undo", "take back the last change, or a chosen one", "3fa4b2c1", pool=_EVERY)
    undo.add_argument("id", nargs="?", metavar="ID", help="a change's id, from the log")
    rename = add("rename", "folders:rename", "rename a project's pool", "shop storefront")
    rename.add_argument("project", nargs="?", metavar="OLD", help="default: the current project")
    rename.add_argument("name", metavar="NEW")
    delete = add("delete", "folders:delete", "delete a project's pool; undo brings it back", "old-site")
    delete.add_argument("project", metavar="NAME")


def _review(add: AddCommand) -> None:
    add(
        "pending",
        "changes:pending",
        "show the changes that wait for approval",
        "--project shop",
        pool=_EVERY,
        json=True,
    )
    for name, summary in (("approve", "make a change that waits"), ("reject", "drop a change that waits")):
        command = add(name, f"changes:{name}", summary, "all", pool='for "all", the current project')
        command.add_argument("id", metavar="ID", help='its id, or "all" for those of one pool')
        switch(command, "--all-pools", 'with "all": those of every pool')
    add("conflicts", "conflicts:run_list", "show the facts that two machines disagree on", "", pool=_EVERY, json=True)
    resolve = add("resolve", "conflicts:resolve", "decide a conflict", "7c41e0b2 theirs")
    resolve.add_argument("id", metavar="ID", help="its id, from the list of conflicts")
    resolve.add_argument(
        "keep", metavar="WHICH", type=str.lower, choices=("mine", "theirs", "both"), help="mine, theirs or both"
    )


def _for_agents(add: AddCommand) -> None:
    server = add("mcp", "agents:serve", "serve this folder's memory to an agent, over standard input", "--agent codex")
    hook = add("hook", "agents:hook", "answer an agent's hook with this folder's memory", "--agent claude")
    for command in (server, hook):
        command.add_argument("--agent", metavar="NAME", help=f"the one that runs it: {_AGENTS}")


def _bridge(add: AddCommand) -> None:
    force = "pass a blocking quality score, but never the secret check"
    init = add(
        "init", "bridge_setup:init", "opt this repository in, and show what would be published", "--pools project"
    )
    init.add_argument("--pools", metavar="LIST", help="some of global, project, user and all (default: global,project)")
    init.add_argument("--branch", metavar="NAME", help="where to publish (default: this branch's upstream)")
    init.add_argument("--accept", action=argparse.BooleanOptionalAction, help="take incoming changes without approval")
    init.add_argument(
        "--personal", action=argparse.BooleanOptionalAction, help="only you can read it, so it gets facts for `me` too"
    )
    init.add_argument(
        "--for", dest="agents", metavar="LIST", help="also add what codex, gemini or opencode need to load it, or none"
    )
    add(
        "list", "bridge_setup:list_bridges", "show the bridged repositories, and what each may get", "--json", json=True
    )
    remove = add("remove", "bridge_setup:remove", "stop bridging a repository; what is published stays", "~/code/old")
    remove.add_argument("folder", nargs="?", metavar="DIR", help="default: this repository")
    export = add("export", "bridge:export", "write the memory files, and leave git alone", "--dry-run")
    switch(export, "--dry-run", "show the difference, and write nothing")
    switch(export, "--force", force)
    drift = add("drift", "bridge:run_drift", "show what the upstream branch lacks", "--json", json=True)
    switch(drift, "--fix", "run the sync")
    quality = add("quality", "bridge:run_quality", "score the pools that this repository publishes", "--fix", json=True)
    switch(quality, "--fix", "compact whitespace and exact duplicates first")
    sync = add("sync", "bridge:sync", "merge with the upstream branch, commit and push", "--all --quiet")
    switch(sync, "--fix", "compact first")
    switch(sync, "--force", force)
    switch(sync, "--no-push", "stop at the commit")
    switch(sync, "--all", "sync every bridged repository")
    switch(sync, "--quiet", "print only what needs attention")
    allow = add("allow", "bridge_setup:allow", "release one exact text that was held back by mistake", "9c1d04ab")
    allow.add_argument("text", metavar="ID", help="the id shown with it, or a part of its text")
    withdraw = add("withdraw", "bridge:withdraw", "take back what a sync has left published", "4e7a01c9")
    withdraw.add_argument("ids", nargs="+", metavar="ID", help="the id that a sync or `bridge drift` showed with it")
    adopt = add("adopt", "bridge:adopt", "offer another machine's global and user entries here", "5be0c7d2")
    adopt.add_argument("machine", nargs="?", metavar="MACHINE", help="without it, list the machines")
    retire = add("retire", "bridge:retire", "withdraw what another machine has published", "5be0c7d2")
    retire.add_argument("machine", nargs="?", metavar="MACHINE", help="without it, list the machines")
    bootstrap = add(
        "bootstrap", "bridge_setup:bootstrap", "let Claude Code load this repository's export everywhere", ""
    )
    switch(bootstrap, "--remove", "take the import out of CLAUDE.md again")
    schedule = add(
        "schedule", "bridge_setup:run_schedule", "sync every bridged repository daily", "--at 06:30 --deliver telegram"
    )
    schedule.add_argument("--at", metavar="HH:MM", help="the time of day (default: 04:00)")
    schedule.add_argument("--deliver", metavar="TARGET", help="where Hermes sends a message when something is wrong")
    switch(schedule, "--system", "use cron, or launchd on macOS, which need no gateway")
    switch(schedule, "--remove", "remove the job")


def _add_bridge(add: AddCommand, arguments: list[str]) -> None:
    bridge = add("bridge", "", "carry memory through git to teammates and other machines", "sync")
    summaries: dict[str, str] = {}
    _bridge(command_group(bridge, "bridge ", summaries, command_in(arguments, _BRIDGE_TASKS)[0]))
    bridge.description = _overview(bridge.description or "", _BRIDGE_TASKS, summaries)
    bridge.set_defaults(pools_in_terminal="")
    _suggest_for_typos(bridge, _names(_BRIDGE_TASKS), "bridge --help")


def build(parser: Parser, arguments: list[str] | None = None) -> None:
    """Given the `arguments` that it will parse, this builds no more than those need."""
    parser.epilog = f"example: {PROGRAM} init --scan ~/code"
    parser.add_argument("--version", action="version", version=f"hermes-pools {__version__}")
    everything = parser.add_argument(
        "--commands", action=_AllCommands, nargs=0, default=argparse.SUPPRESS, help="list every command and exit"
    )
    profile_option(parser)
    parser.set_defaults(pools_in_terminal="overview:run")  # The handler for a terminal and no command.
    only, rest = command_in(arguments or [], _TASKS)
    summaries: dict[str, str] = {}
    add = command_group(parser, "", summaries, only)
    for area in (_set_up, _look, _change, _review, _for_agents):
        area(add)
    if only in (None, "bridge"):
        _add_bridge(add, rest)
    title = (
        "A memory for each project, for Hermes Agent and your other coding agents.\n"
        "In a terminal and without a command, it shows this project's memory and what to do next."
    )
    everything.const = _overview(title, _TASKS, summaries)
    parser.description = f"{_overview(title, _FIRST_TASKS, summaries)}\n\nTo list the rest, run: {PROGRAM} --commands"
    _suggest_for_typos(parser, [*_names(_TASKS), *(f"bridge {name}" for name in _names(_BRIDGE_TASKS))], "--commands")
