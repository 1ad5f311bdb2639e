"""`bridge init --for`: one block or one key in files that are the user's."""

import pytest

from hermes_pools.base.errors import Unreadable
from hermes_pools.bridge.files import opencode
from hermes_pools.bridge.files.blocks import FACTS
from tests.bridge.test_machines import FACT
from tests.bridge.test_rules import assert_idle, upstream
from tests.harness.machine import write

ALL = "codex,gemini,opencode"
NAMES = {"AGENTS.md", "GEMINI.md", "opencode.json"}


@pytest.mark.parametrize("text", ["", "a", "a\n", "a\n\n", "\ufeffa\r\nb", "\ufeff", "a \r\n", "a\rb\r"])
def test_a_block_comes_and_goes_without_a_trace(text):
    added = FACTS.put(text, "- x", "")
    assert (added.startswith(text), FACTS.read(added, ""), FACTS.put(added, None, "")) == (True, "- x", text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        '\ufeff{\r\n\t"model": "a//b", // why\r\n}',
        '{ // first\n  "agent": {"instructions": ["x"]}\n}\n',
        '{\n  /* "instructions": [] */\n  "instructions": [\n    "docs/a.md", // ours\n  ]\n}\n',
        '{"instructions":["a"]}',
    ],
)
def test_the_key_comes_and_goes_without_a_trace(text):
    added = opencode.with_item(text, "")
    assert (opencode.has_item(added, ""), opencode.with_item(added, "")) == (True, added)
    assert opencode.without_item(added, "") == text


@pytest.mark.parametrize("text", ["{", "[]", '{"instructions": "a"}', '{"a": 1 "b": 2}'])
def test_settings_that_do_not_parse_are_refused(text):
    with pytest.raises(Unreadable):
        opencode.with_item(text, "opencode.json")


def test_it_is_opt_in_and_says_what_it_changes(team, one):
    team.push({"CLAUDE.md": "Ours."})
    one.in_repo("pull", "-q")
    one.sync()
    assert not NAMES & set(team.files())
    assert "--for takes" in one.bridge("init", "--for", "codex,none", status=2).err
    said = one.bridge("init", "--for", "Codex, gemini,opencode").out
    assert all(words in said for words in ("twice", "unapproved", "hides CLAUDE.md", "GEMINI.md", "opencode.json"))
    one.sync()
    assert (NAMES - set(team.files()), one.in_repo("rev-parse", "HEAD")) == (set(), team.tip())
    assert_idle(team, one)
    assert "for everyone" in one.bridge("init", "--for", "gemini").out
    one.sync()
    assert (NAMES & set(team.files()), one.in_repo("rev-parse", "HEAD")) == ({"GEMINI.md"}, team.tip())


def test_the_users_bytes_and_mode_are_kept_and_given_back(team, one):
    files = {
        "AGENTS.md": "\ufeff# Ours\r\nNo end",
        "GEMINI.md": "Hi.\n",
        "opencode.jsonc": '{\n  // Why.\n  "a": 1,\n}',
    }
    write(team.outsider.repo / "GEMINI.md", "").chmod(0o755)
    team.push(files)
    before = team.at_remote("ls-tree", "main", *files)
    one.bridge("init", "--for", ALL)
    one.sync()
    one.in_repo("pull", "-q")
    data = (one.repo / "AGENTS.md").read_bytes()
    assert data.startswith(files["AGENTS.md"].encode())
    assert (f"- {FACT}\r\n".encode() in data, b"\n" in data.replace(b"\r\n", b"")) == (True, False)
    assert ("agents.md" in upstream(team, "opencode.jsonc"), "opencode.json" in team.files()) == (True, False)
    one.bridge("init", "--for", "none")
    one.sync()
    assert team.at_remote("ls-tree", "main", *files) == before


def test_every_machine_keeps_the_block_current_and_none_puts_it_back(team, one, two):
    one.bridge("init", "--for", "codex")
    one.sync()
    two.do("replace", "make ship", "Deploy with care.")
    two.sync()
    assert [text in upstream(team, "AGENTS.md") for text in (FACT, "with care")] == [False, True]
    two.bridge("init", "--for", "none")
    two.sync()
    one.bridge("init")
    assert_idle(team, one, two)
    assert "AGENTS.md" not in team.files()


@pytest.mark.parametrize("fault", ["link", "UTF-8", "ignores", "filter", "one line", "Commit and push"])
def test_a_file_that_cannot_be_changed_is_reported_and_left(team, one, fault):
    if fault == "link":
        (team.outsider.repo / "AGENTS.md").symlink_to("CLAUDE.md")
        team.outsider.in_repo("add", ".")
        team.outsider.in_repo("commit", "-qm", "link")
    elif fault == "Commit and push":
        write(one.repo / "AGENTS.md", "A draft.")
    files = {
        "UTF-8": {"AGENTS.md": "Ours.".encode("utf-16")},
        "ignores": {".gitignore": "/AGENTS.md\n"},
        "filter": {".gitattributes": "/AGENTS.md filter=crypt\n"},
        "one line": {"AGENTS.md": f"{FACTS.start}\nOurs.\n"},
    }
    team.push({"CLAUDE.md": "Ours.", **files.get(fault, {})})
    before = team.at_remote("ls-tree", "main", "AGENTS.md", "CLAUDE.md")
    one.bridge("init", "--for", ALL)
    assert fault in one.sync(status=1).out
    assert team.at_remote("ls-tree", "main", "AGENTS.md", "CLAUDE.md") == before
    assert (FACT in team.published(), "GEMINI.md" in team.files()) == (True, True)
    assert_idle(team, one)


@pytest.mark.parametrize("how", ["edited", "committed", "exported"])
def test_the_users_own_work_in_the_file_is_neither_lost_nor_published(team, one, how):
    one.bridge("init", "--for", "codex")
    one.sync()
    file = write(one.repo / "AGENTS.md", "My draft.\n\n" + (one.repo / "AGENTS.md").read_text())
    one.do("add", "More.")
    if how == "committed":
        one.in_repo("commit", "-qam", "mine")
    elif how == "exported":
        one.bridge("export")
    assert "left as it is" in one.sync().out
    assert (file.read_text().startswith("My draft.\n"), team.ever_had("My draft.")) == (True, False)
    assert "- More." in upstream(team, "AGENTS.md")


def test_an_export_is_taken_back_and_hooks_may_run(team, one):
    one.hook("pre-commit", "true")
    one.bridge("init", "--for", ALL)
    one.bridge("export")
    assert FACT in (one.repo / "AGENTS.md").read_text()
    one.sync()
    assert (one.in_repo("status", "--porcelain"), one.in_repo("rev-parse", "HEAD")) == ("", team.tip())
    assert set(team.files()) >= NAMES


def test_a_teammates_change_outside_the_block_is_not_pulled_unasked(team, one):
    one.bridge("init", "--for", "codex")
    one.sync()
    team.push({"AGENTS.md": "Theirs.\n\n" + upstream(team, "AGENTS.md")})
    one.do("add", "More.")
    assert "other files have changed" in one.sync().out
    assert ("Theirs." in (one.repo / "AGENTS.md").read_text(), "Theirs." in upstream(team, "AGENTS.md")) == (
        False,
        True,
    )


def test_a_file_beyond_codexs_cap_is_reported(team, one):
    team.push({"AGENTS.md": "A line of ours.\n" * 2040})
    one.bridge("init", "--for", "codex")
    assert "32 KiB" in one.sync(status=1).out
    assert_idle(team, one)


def test_a_block_that_can_no_longer_be_written_is_reported(team, one):
    one.bridge("init", "--for", "codex,gemini")
    one.sync()
    gemini = upstream(team, "GEMINI.md").replace("\n@", "\nTyped there.\n@")
    team.push({"AGENTS.md": upstream(team, "AGENTS.md").encode("utf-16"), "GEMINI.md": gemini})
    said = one.sync(status=1).out
    assert ("AGENTS.md is left as it is" in said, "Typed there." in said) == (True, True)
