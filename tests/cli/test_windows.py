"""Command lines on Windows: those that we suggest, and those that agents run."""

import json
import sys
from pathlib import Path

import pytest

from hermes_pools.base import shells
from hermes_pools.session.tool_calls import places_of, read_call
from tests.agents.callers import hook
from tests.harness.agents import install_powershell
from tests.harness.machine import write

CMD, POWERSHELL, GIT_BASH = {"PROMPT": "$P$G"}, {}, {"MSYSTEM": "MINGW64"}


@pytest.mark.parametrize(("shell", "quoted"), [(CMD, '"my shop"'), (POWERSHELL, '"my shop"'), (GIT_BASH, "'my shop'")])
def test_a_suggested_command_has_the_quotes_of_the_users_shell(machine, windows, shell, quoted):
    machine.project("my shop", "A fact.")
    copy = machine.folder("other", marker={"name": "my shop"})
    assert f"hermes-pools link {quoted}" in machine.pools("status", cwd=copy, status=None, **shell).text


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        ("C:\\my code\\", '"C:\\my code\\\\"'),
        ("it's", '"it\'s"'),
        ("a&b", '"a&b"'),
        ("%PATH%", '^"^%PATH^%^"'),
        ('a" & calc', '^"a\\^" ^& calc^"'),
        ("", '""'),
    ],
)
def test_a_word_stays_text_in_cmd(word, quoted):
    assert shells.quote(word, "cmd") == quoted


@pytest.mark.slow
def test_a_word_stays_text_in_powershell(machine, windows):
    powershell = install_powershell(machine)
    for words in (["my shop", "it's", "a&b;c", "C:\\my code", "a,b", "@x"], ["$(touch x)", "it's", "`n", "“a”"]):
        with machine.active():
            line = shells.to_paste([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words])
        assert json.loads(machine.run(powershell, "-NoProfile", "-Command", line).out) == words


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (r"Get-Content .\src\billing\tax.py", "./src/billing/tax.py"),
        ("dir C:/code/shop/src/billing", "C:/code/shop/src/billing"),
        (r'type "D:\my code\tax.py"', "D:/my code/tax.py"),
        (r"Set-Location src\billing; ls", "src/billing"),
        ("cat /c/code/tax.py", "C:/code/tax.py"),
    ],
)
def test_paths_in_a_command_are_read_as_windows_writes_them(windows, command, path):
    assert places_of(read_call("Bash", {"command": command}, Path())) == [Path(), Path(path)]


@pytest.mark.parametrize("path", [r".\src\billing\tax.py", r"src\billing\tax.py"])
def test_a_powershell_command_brings_the_fact_of_its_file(machine, path):
    shop = machine.project("shop")
    machine.pools("add", "Amounts are cents.", "--path", "src/billing/", cwd=shop)
    write(shop / "src/billing/tax.py")
    given = hook(machine, shop, "PostToolUse", tool_name="PowerShell", tool_input={"command": f"Get-Content {path}"})
    assert "Amounts are cents." in given
