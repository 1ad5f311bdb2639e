"""Command lines: writing one for a shell, and splitting one into words. All that differs on Windows is here."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

HookShell = Literal["posix", "powershell"]  # The shells in which agents run their hooks.
Shell = HookShell | Literal["cmd"]

_BARE_ON_WINDOWS = re.compile(r"[\w.:/=+~-]+")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`%!\n]')  # To cmd.exe, PowerShell or Git Bash.


def on_windows() -> bool:
    return sys.platform == "win32"


def users_shell() -> Shell:
    """The shell that the user types into. On Windows, Git Bash and cmd.exe each set a variable of their own."""
    if not on_windows() or os.environ.get("MSYSTEM"):
        return "posix"
    return "cmd" if "PROMPT" in os.environ else "powershell"


def system_shell() -> HookShell:
    return "powershell" if on_windows() else "posix"


def posix_shell() -> str | None:
    """The program that runs a POSIX line. On Windows that is Git Bash, if there is one; `bash` there may be WSL's."""
    from shutil import which

    if not on_windows():
        return "/bin/sh"
    git = which("git")
    beside_git = [str(folder / "bin" / "bash.exe") for folder in Path(git).parents[1:3]] if git else []
    return next(filter(os.path.isfile, [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *beside_git]), None)


def running(line: str, shell: HookShell) -> list[str]:
    """The arguments that have a shell run this line."""
    from shutil import which

    if shell == "posix":
        return [posix_shell() or "sh", "-c", line]
    return [which("pwsh") or "powershell", "-NoProfile", "-NonInteractive", "-Command", line]


def _in_double_quotes(word: str) -> str:
    """As a Windows program reads its arguments, where a backslash is special only before a quote."""
    return '"' + re.sub(r'(\\*)("|\Z)', lambda match: match[1] * 2 + (match[2] and '\\"'), word) + '"'


def quote(word: str, shell: Shell) -> str:
    if shell == "posix":
        return shlex.quote(word)
    if shell == "powershell":
        return word if re.fullmatch(r"[\w-]+", word) else "'" + re.sub("(['‘’‚‛])", r"\1\1", word) + "'"
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    # A quote inside the word ends the quoted part for cmd.exe, and it fills in %NAME% even there.
    is_exposed = word.count('"') % 2 or ('"' in word and re.search(r"[\^&|<>()]", word))
    if not is_exposed and "%" not in word:
        return _in_double_quotes(word)
    return re.sub(r'["%^&|<>()]', r"^\g<0>", _in_double_quotes(word))


def to_paste(words: Sequence[str]) -> str:
    """A line for the user's shell. On Windows it suits all three, unless a word has a character that prevents it."""
    shell = users_shell()
    if shell == "powershell" and not _SPECIAL_IN_DOUBLE_QUOTES.search("".join(words)):
        shell = "cmd"  # PowerShell reads those quotes too, and may only seem to be the shell.
    line = " ".join(quote(word, shell) for word in words)
    # PowerShell takes a line that starts with a quote for a text, and not for a program.
    return f"& {line}" if users_shell() == "powershell" and line.startswith(("'", '"')) else line


def in_turn(*lines: str) -> str:
    """One line for the user's shell that runs these in turn. Windows' own PowerShell has no `&&`."""
    return ("; " if users_shell() == "powershell" else " && ").join(lines)


def with_variables(variables: Mapping[str, str], words: Sequence[str], shell: HookShell) -> str:
    """One line that runs a program with these variables set."""
    program = " ".join(quote(word, shell) for word in words)
    if shell == "posix":
        return " ".join([*(f"{name}={quote(value, shell)}" for name, value in variables.items()), program])
    return "; ".join([*(f"$env:{name} = {quote(value, shell)}" for name, value in variables.items()), f"& {program}"])


def batch_file(variables: Mapping[str, str], words: Sequence[str]) -> str:
    """A .cmd file, to be saved as UTF-8, that runs a program with these variables set. No word may hold a quote."""
    settings = [f'set "{name}={value}"' for name, value in variables.items()]
    lines = ["@echo off", "chcp 65001 >nul", *settings, " ".join(map(_in_double_quotes, words))]
    return "".join(f"{line.replace('%', '%%')}\r\n" for line in lines)


def split(line: str) -> Iterator[str]:
    """The words of one command, as a variable such as EDITOR has it. A quote that is never closed raises ValueError."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if on_windows():
        words.escape = ""  # There, a backslash separates folders.
    return words
