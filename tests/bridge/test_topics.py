"""Which of Claude Code's topics are mirrored, and which items of its index go with them."""

import pytest

from tests.harness.machine import PROGRAM

KEPT = "- [Tests](feedback_tests.md) run them"
PERSONAL = "---\ntype: user\n---\nAbout me.\n"
ITEMS = {
    "wrapped after": "- [Me](user_me.md) is being\n  treated for gout",
    "wrapped before": "- Has gout, see\n  [me](user_me.md)",
    "wrapped without indent": "- [Me](user_me.md) is being\ntreated for gout",
    "bold": "- **user_me.md**: has gout",
    "code": "- `user_me.md`: has gout",
    "bare": "- user_me.md - has gout",
    "wiki link": "- [[user_me]] has gout",
    "wiki link with a label": "- [[user_me|Me]] has gout",
    "escaped space": "- [Me](a%20b.md) has gout",
    "angle brackets": "- [Me](<a b.md>) has gout",
    "subfolder": "- [Me](personal/health.md) has gout",
    "subfolder with a mirrored name": "- [Me](personal/feedback_tests.md) has gout",
    "deleted": "- [Me](gone.md) has gout",
    "deleted, with a selected name": "- [Me](feedback_gone.md) has gout",
    "no pointer": "- Has gout",
    "numbered": "1. [Me](user_me.md) has gout",
    "nested": "- [Me](user_me.md)\n  - has gout",
    "second paragraph": "- [Me](user_me.md)\n\n  Has gout",
    "both kinds": "- [Tests](feedback_tests.md) and [me](user_me.md): has gout",
    "reference link": "- [Me][1] has gout\n\n[1]: user_me.md",
    "reference link in a paragraph": "\n[Me][1] has gout\n\n[1]: user_me.md",
    "table": "\n| File | About |\n|---|---|\n| user_me.md | has gout |",
    "heading": "\n## [Me](user_me.md)\n\nHas gout",
    "quote": "\n> [Me](user_me.md)\n> has gout",
    "Chinese": "- [健康](健康.md)：gout",
    "Chinese without a link": "\n详见健康.md：gout",
}


@pytest.mark.parametrize("item", ITEMS.values(), ids=ITEMS)
def test_an_item_that_points_to_no_mirrored_topic_stays_here(team, one, item):
    personal = dict.fromkeys(("user_me.md", "a b.md", "personal/health.md", "健康.md"), PERSONAL)
    one.auto_memory({"MEMORY.md": f"# Index\n\n{KEPT}\n{item}\n", "feedback_tests.md": "Run them.", **personal})
    one.sync()
    assert KEPT in team.published("claude-auto-memory.md")
    assert not any(map(team.ever_had, ("gout", "About me")))


def test_an_item_that_points_to_a_mirrored_topic_goes_in_any_form(team, one):
    items = [
        "- [A](feedback_a.md) is wrapped\n  over two lines",
        "- **feedback_a.md**: bold",
        "- [[feedback_a]] a wiki link",
        "- [B](feedback_b%20c.md) a space",
        "- [A](./feedback_a.md#top) an anchor",
        "- [A](feedback_a.md) see README.md and [the site](https://example.invalid/a)",
    ]
    one.auto_memory({"MEMORY.md": "\n".join(items), "feedback_a.md": "A.", "feedback_b c.md": "B."})
    one.sync()
    assert team.published("claude-auto-memory.md") == "\n".join(items)


@pytest.mark.parametrize(
    "form", ["metadata: {{type: {}}}", "metadata:\n  type: {}", "type: {}", 'metadata: {{"by": "x", "type": "{}"}}']
)
def test_a_topic_is_mirrored_by_the_type_in_its_front_matter(team, one, form):
    topics = {"deploy-notes.md": "project", "habits.md": "feedback", "me.md": "user", "project_me.md": "user"}
    files = {name: f"---\nname: x\n{form.format(kind)}\n---\nOf kind {kind}.\n" for name, kind in topics.items()}
    one.auto_memory({**files, "untyped.md": "Plain.\n\ntype: project\n"})
    one.sync()
    assert [name.rpartition("/")[2] for name in team.files() if "/topics/" in name] == ["deploy-notes.md", "habits.md"]


@pytest.mark.parametrize("keys", ["About the user\ntype: user", "metadata:\n  {by: x, type: user}", "Type : 'User'"])
def test_a_personal_topic_stays_here_however_oddly_its_front_matter_is_written(team, one, keys):
    one.auto_memory({"project_me.md": f"---\n{keys}\n---\nIs new to Go.\n", "project_db.md": "Uses SQLite.\n"})
    one.sync()
    assert [path.rpartition("/")[2] for path in team.files() if "topics/" in path] == ["project_db.md"]


@pytest.mark.parametrize("patterns", [[], ["feedback_*.md"], ["project_*.md", "!deploy-notes.md"]], ids=str)
def test_the_users_patterns_keep_a_typed_topic_out(team, one, patterns):
    one.settings(topics=patterns)
    one.auto_memory({"deploy-notes.md": "---\nmetadata: {type: project}\n---\nShip on Mondays.\n"})
    one.sync()
    assert (team.ever_had("make ship"), team.ever_had("Mondays")) == (True, False)


@pytest.mark.slow
@pytest.mark.parametrize("piece", ["a", "[", "](", "*", "`", "a.", "[[a", "部"])
def test_a_long_line_in_the_index_is_read_under_a_processor_cap(team, one, piece):
    line = piece * (300_000 // len(piece))
    one.auto_memory({"MEMORY.md": f"{KEPT}\n\n{line}\n", "feedback_tests.md": "Run them."})
    one.run("sh", "-c", 'ulimit -t 15; exec "$@"', "sh", PROGRAM, "bridge", "sync", cwd=one.repo)
    assert KEPT in team.published("claude-auto-memory.md")
