"""Which programs a script runs, also behind `sudo`, `sh -c` or `uv run`, and whether that is a given command.

This is the one rule of `run:` stops and of command cues.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from .shell_scripts import Command, commands_in, joined

_MOST_RUNNERS = 10  # Before one program.
_MOST_INNER_CHARS = 50_000  # Of all the scripts that one script hands to `sh -c` and the like.
_MOST_WORD_CHARS = 500  # Of a longer word, only so much at each end counts.
_PLAIN_WORDS = re.compile(r"[a-z0-9_-]+(?: [\w./=-]+)*")  # A base name, and words that stand for themselves.
_OWN_SCRIPT = re.compile(r"[^/~].*/[^./]+")  # In a project's folder, with a name that any program may have.
_ASSIGNMENT = re.compile(r"\w+\+?=")


class _Runner(NamedTuple):
    """A program that runs another."""

    verbs: str = ""  # If it has any, one of them comes before the other program, as "run" in `uv run`.
    with_value: str = ""  # Its options that take the next word.
    runs_nothing: str = ""  # With these options, it only looks at the program, or runs code that is no command.
    script: str = ""  # A pattern for its options that take a script.
    own_commands: str = ""  # If it has any, it needs no verb: any other word is a program, as in `yarn jest`.
    arguments: int = 0  # Of its own, before the other program.

    def runs_without_verb(self, word: str) -> bool:
        if self.own_commands:
            return word not in self.own_commands.split()
        return not self.verbs


_SHELL = _Runner(with_value="-o -O +o -eo -euo -euxo", runs_nothing="-n", script="-[a-z]*c[a-z]*")
_POWERSHELL = _Runner(with_value="-ExecutionPolicy", script="-c|-Command")
_PYTHON = _Runner(with_value="-W -X", runs_nothing="-c")
_INTERPRETER = _Runner(runs_nothing="-e -p -c -l --check --eval")
_SUDO = _Runner(with_value="-u -iu -Eu -Hu -g -h -p -D --user --group", runs_nothing="-l")
_UV_VALUES = (
    "--with --with-requirements --with-editable --from --python -p --project --directory --package --extra --group "
    "--only-group --no-group --env-file --index"
)
_PYTHON_TOOL = _Runner("run", "-C -p -e --directory --project")
_NODE_VALUES = "--filter -F -C --dir --cwd --prefix -w --workspace -p --package"
_NODE_COMMANDS = "add remove rm ls list env install i link patch test init update why view info create"
_PLAIN = "! { if then elif else while until do exec nohup setsid stdbuf source . bunx pnpx corepack cross-env xvfb-run"
_RUNNERS = {
    **dict.fromkeys(_PLAIN.split(), _Runner()),
    **dict.fromkeys(["sh", "bash", "zsh", "dash"], _SHELL),
    **dict.fromkeys(["pwsh", "powershell"], _POWERSHELL),
    **dict.fromkeys(["python", "pypy", "py"], _PYTHON),
    **dict.fromkeys(["poetry", "pipenv", "pipx", "pdm", "hatch", "pixi", "coverage"], _PYTHON_TOOL),
    **dict.fromkeys(["conda", "mamba", "micromamba"], _Runner("run", "-n --name -p --prefix")),
    **dict.fromkeys(["pnpm", "yarn", "bun"], _Runner("exec dlx x run", _NODE_VALUES, own_commands=_NODE_COMMANDS)),
    **dict.fromkeys(["sudo", "doas"], _SUDO),
    **dict.fromkeys(["node", "tsx", "ruby", "perl", "php"], _INTERPRETER),
    **dict.fromkeys(["timeout", "gtimeout"], _Runner(with_value="-s -k --signal --kill-after", arguments=1)),
    **dict.fromkeys(["bundle", "mise"], _Runner("exec")),
    "npm": _Runner("exec x", _NODE_VALUES),
    "npx": _Runner(with_value="-p --package -w --workspace", script="-c|--call"),
    "uv": _Runner("tool run", _UV_VALUES, runs_nothing="install uninstall upgrade"),
    "uvx": _Runner(with_value=_UV_VALUES),
    "command": _Runner(runs_nothing="-v -V"),
    "dotenv": _Runner(with_value="-e -f"),
    "env": _Runner(with_value="-u -C --unset --chdir"),
    "nice": _Runner(with_value="-n"),
    "time": _Runner(with_value="-f -o"),
    "watch": _Runner(with_value="-n"),
    "xargs": _Runner(with_value="-I -n -P -L -d -s -a"),
}


class Run(NamedTuple):
    """One program that a command starts. `sudo make` has two: `sudo` with the argument "make", and `make`."""

    program: str  # As it is typed.
    arguments: Sequence[str]
    runners: Sequence[str]  # The words before it.
    folder: str  # As in `Command`, and with the program's own `-C`.


@lru_cache(maxsize=4096)
def base_name(program: str) -> str:
    """A program without its folder, its `.exe` and the version that `npx` takes after an `@`."""
    name = program.rpartition("/")[2].lower()
    return re.sub(r"(?<=.)(?:\.exe|\.cmd|@[\w.^~-]+)$", "", name)


def _runner(program: str) -> _Runner | None:
    name = base_name(program)
    if name.startswith("python"):
        name = name.rstrip("0123456789.")
    return _RUNNERS.get(name)


def _what_it_runs(runner: _Runner, arguments: Sequence[str]) -> tuple[Sequence[str], str]:
    """The words of the command that a runner starts, or else the script that it is given. Both may be empty."""
    has_had_verb = False
    own_arguments = runner.arguments
    place = 0
    while place < len(arguments):
        word = arguments[place]
        place += 1
        if word in runner.runs_nothing.split():
            break
        if runner.script and re.fullmatch(runner.script, word[:20]):
            return (), "".join(arguments[place : place + 1])
        if word in runner.with_value.split():
            place += 1
        elif word in runner.verbs.split():
            has_had_verb = True
        elif word.startswith("-"):
            continue
        elif own_arguments:
            own_arguments -= 1
        elif has_had_verb or runner.runs_without_verb(word):
            return arguments[place - 1 :], ""
        else:
            break
    return (), ""


def _started_by(program: str, arguments: Sequence[str]) -> tuple[Sequence[str], str]:
    """As `_what_it_runs`, for any program."""
    if _ASSIGNMENT.match(program):
        return arguments, ""
    if program == "eval":
        return (), " ".join(arguments)
    if program == "find":
        for place, word in enumerate(arguments):
            if word in ("-exec", "-execdir"):
                return arguments[place + 1 :], ""
    if runner := _runner(program):
        return _what_it_runs(runner, arguments)
    return (), ""


def _with_option_c(folder: str, arguments: Sequence[str]) -> str:
    """The folder that `git -C` or `make -C` works in."""
    if "-C" in arguments[:-1]:
        return joined(folder, arguments[arguments.index("-C") + 1])
    return folder


def _shortened(word: str) -> str:
    if len(word) <= 2 * _MOST_WORD_CHARS:
        return word
    return word[:_MOST_WORD_CHARS] + word[-_MOST_WORD_CHARS:]


class _RunFinder:
    """Follows commands through their runners. One finder serves one script, whose inner scripts share a limit."""

    def __init__(self) -> None:
        self._inner_chars = 0

    def runs_of(self, command: Command, outer_runners: Sequence[str] = ()) -> Iterator[Run]:
        words = command.words
        rest: Sequence[str] = words
        for _ in range(_MOST_RUNNERS):
            if not rest:
                return
            runners = [*outer_runners, *map(_shortened, words[: len(words) - len(rest)])]
            program, *arguments = rest
            program = _shortened(program)
            rest, script = _started_by(program, arguments)
            own_words = [_shortened(word) for word in arguments if word != script or not script]
            run = Run(program, own_words, runners, _with_option_c(command.folder, own_words))
            if not _ASSIGNMENT.match(program):
                yield run
            if script:
                yield from self._runs_within(script, run)

    def _runs_within(self, script: str, shell: Run) -> Iterator[Run]:
        script = script[: max(0, _MOST_INNER_CHARS - self._inner_chars)]
        self._inner_chars += len(script)
        if len(shell.runners) < 5 * _MOST_RUNNERS:
            for command in commands_in(script, shell.folder):
                yield from self.runs_of(command, [*shell.runners, shell.program])


def _is_like(pattern: str, word: str) -> bool:
    """Whether the word is the pattern, in which "*" stands for anything. This never goes back, and so is quick."""
    if "*" not in pattern:
        return word == pattern
    start, *middle, end = pattern.split("*")
    if len(word) < len(start) + len(end) or not (word.startswith(start) and word.endswith(end)):
        return False
    position = len(start)
    for piece in middle:
        position = word.find(piece, position, len(word) - len(end))
        if position < 0:
            return False
        position += len(piece)
    return True


class CommandPattern(NamedTuple):
    """A program, the words that it must have in this order, and those that it must lack."""

    program: str
    words: Sequence[str]
    lacks: Sequence[str]

    def matches(self, run: Run) -> bool:
        if not _is_like(base_name(self.program), base_name(run.program)):
            return False
        if "/" not in run.program and _OWN_SCRIPT.fullmatch(self.program):  # `test -f a` is not `scripts/test`.
            return False
        unread = iter(run.arguments)
        for wanted in self.words:
            if not any(_is_like(wanted, word) for word in unread):
                return False
        if not self.lacks:
            return True
        present = {*run.arguments, *run.runners, *map(base_name, run.runners)}
        present.update(word.partition("=")[0] for word in run.arguments if word.startswith("--"))
        return not any(_is_like(unwanted, word) for unwanted in self.lacks for word in present)


@lru_cache(maxsize=4096)
def command_pattern(text: str) -> CommandPattern | None:
    """The pattern that a text such as `deploy.sh !--dry-run` stands for. None unless it is one simple command."""
    commands = commands_in(f"{text};")  # After an open quote or a comment, the ";" does not end the command.
    if len(commands) != 1 or commands[0].redirected or commands[0].ended_by != ";":
        return None
    program, *others = commands[0].words
    if not base_name(program) or " " in program or program.startswith(("!", "-")) or _ASSIGNMENT.match(program):
        return None
    words = [word for word in others if not word.startswith("!")]
    lacks = [word[1:] for word in others if word.startswith("!")]
    if "" in lacks:
        return None
    return CommandPattern(program, words, lacks)


@lru_cache(maxsize=4096)
def _plain_words(text: str) -> tuple[str, list[str]] | None:
    """A pattern's program and words, if it has nothing that needs a closer reading."""
    if not _PLAIN_WORDS.fullmatch(text):
        return None
    program, *words = text.split(" ")
    return program, words


class Runs:
    """All that a script runs, ready to be asked about many patterns."""

    def __init__(self, commands: Sequence[Command]) -> None:
        self.by_program: dict[str, list[Run]] = {}  # By its base name.
        self._words: set[str] = set()
        finder = _RunFinder()
        for command in commands:
            for run in finder.runs_of(command):
                self.by_program.setdefault(base_name(run.program), []).append(run)
                self._words.update(run.arguments)

    def _has_word_like(self, pattern: str) -> bool:
        if "*" not in pattern:
            return pattern in self._words
        return any(_is_like(pattern, word) for word in self._words)

    def matching(self, text: str) -> list[Run]:
        """The runs that the pattern in this text describes."""
        plain = _plain_words(text)
        if plain and not (plain[0] in self.by_program and self._words.issuperset(plain[1])):
            return []  # Most patterns end here, before they are parsed.
        pattern = command_pattern(text)
        if pattern is None:
            return []
        name = base_name(pattern.program)
        if "*" in name:
            candidates = [run for runs in self.by_program.values() for run in runs]
        else:
            candidates = self.by_program.get(name, [])
        if not candidates or not all(map(self._has_word_like, pattern.words)):
            return []
        return [run for run in candidates if pattern.matches(run)]
