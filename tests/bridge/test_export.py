import re
from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hermes_pools.bridge.files.markdown import bullet, parts_of, wording
from hermes_pools.bridge.pages import writer
from tests.harness.machine import files_in, write
from tests.harness.saved import SAVED_AS
from tests.harness.team import BASICS, Team

AGENTS, TEMPLATE = ".claude/memory/agents.md", ".claude/memory/templates/agents-template.md"
OLD_TEMPLATE = "# Ours\n\n<!-- BRIDGE:START - do not edit -->\n<!-- BRIDGE:END of block -->\n\nFooter é\n"


def agents(member):
    return (member.repo / AGENTS).read_bytes().decode()


def test_init_shows_what_would_go_and_writes_nothing_in_the_working_tree(team, one):
    said = one.bridge("init").out
    for expected in ("origin/main", f"global: {BASICS}", "shop: Deploy with make ship.", "visible to everyone", "CI"):
        assert expected in said
    assert one.in_repo("status", "--porcelain", "--ignored") == ""


def test_nothing_in_a_clone_opts_a_machine_in(team, one):
    one.sync()
    team.outsider.in_repo("pull")
    for name in ("sync", "export", "drift"):
        assert "bridge init" in team.outsider.bridge(name, status=2).err


def test_the_first_export_brings_what_is_missing_and_leaves_git_alone(one):
    one.write_global("Likes tea.", file="USER.md")
    one.bridge("init", "--pools", "Global, project,user")
    git_before = one.in_repo("for-each-ref"), (one.repo / ".git/index").read_bytes()
    assert "+- Deploy with make ship." in one.bridge("export", "--dry-run").out
    assert not (one.repo / ".claude").exists()
    one.bridge("export")

    assert (
        f"-->\n## Synced from Hermes Memory ({date.today()})\n\n### Environment Facts\n\n- {BASICS}\n\n"
        "### User Profile\n\n- Likes tea.\n\n### Project: shop\n\n- Deploy with make ship.\n\n<!-- written as "
    ) in agents(one)
    files = files_in(one.repo)
    assert {TEMPLATE, ".claude/memory/context.md", ".claude/memory/pools/shop.json"} <= files.keys()
    assert b"\n- Deploy with make ship.\n" in files[".claude/rules/hermes-pools.md"]
    assert not [name for name, data in files.items() if "CLAUDE.md" in name or str(one.home).encode() in data]
    assert (one.in_repo("for-each-ref"), (one.repo / ".git/index").read_bytes()) == git_before


def test_a_page_whose_other_files_were_deleted_gives_its_facts_and_nothing_else(team, one):
    one.sync()
    page_alone = team.published()
    one.in_repo("rm", "-rq", ".claude")
    one.commit(one.repo, {AGENTS: page_alone})
    one.in_repo("push", "-q")
    two = team.member("two", "--accept")
    two.sync()
    assert two.facts() == ["Deploy with make ship."]


def test_the_date_changes_only_with_the_content(one, mocker):
    one.bridge("export")
    write(one.repo / ".claude/memory/context.md", "Mine.")
    before = files_in(one.repo)
    mocker.patch.object(writer, "date").today.return_value = date(2031, 1, 2)
    assert "up to date" in one.bridge("export").out
    assert files_in(one.repo) == before
    one.do("add", "More.")
    one.bridge("export")
    assert "(2031-01-02)" in agents(one)
    assert (one.repo / ".claude/memory/context.md").read_text() == "Mine."


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_template_as_editors_save_it_gives_one_block(one, saved):
    write(one.repo / TEMPLATE, saved(OLD_TEMPLATE))
    one.bridge("export")
    text = agents(one)
    assert (text.count("BRIDGE:START"), text.count("BRIDGE:END"), text.count("Footer é")) == (1, 1, 1)
    assert "- Deploy with make ship." in text.splitlines()
    assert (one.repo / TEMPLATE).read_bytes() == saved(OLD_TEMPLATE)
    assert "up to date" in one.bridge("export").out


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_crlf_keeps_the_bytes_around_the_block_and_makes_no_diff(tmp_path, autocrlf):
    template = OLD_TEMPLATE.replace("\n", "\r\n" if autocrlf == "false" else "\n")
    team = Team(tmp_path, {TEMPLATE: template})
    one = team.member("one")
    one.in_repo("config", "core.autocrlf", autocrlf)
    (one.repo / TEMPLATE).unlink()
    one.in_repo("checkout", ".")
    one.bridge("export")
    one.sync()
    head, _, tail = OLD_TEMPLATE.replace("\n", "\r\n").partition("<!-- BRIDGE:END")
    assert agents(one).startswith(head)
    assert agents(one).endswith(tail)
    assert "\n" not in agents(one).replace("\r\n", "")
    assert "up to date" in one.bridge("export").out
    assert "Nothing to publish" in one.sync().out
    assert one.in_repo("status", "--porcelain") == ""


def test_a_template_with_half_a_block_is_refused(one):
    write(one.repo / TEMPLATE, "a\n<!-- BRIDGE:START -->\nb\n")
    assert "line 2" in one.bridge("export", status=2).err


def test_without_a_template_the_existing_page_keeps_its_text(tmp_path):
    team = Team(tmp_path, {AGENTS: "# Notes\n\nOurs."})
    team.member("one").sync()
    assert team.published().startswith("# Notes\n\nOurs.\n\n<!-- BRIDGE:START")


@pytest.mark.parametrize(
    "text", ["ça va, 20° ±1, 性能 🧪", "see § 4", r"C:\new\table", "mail a@example.org", "use `@types/node`"]
)
def test_ordinary_text_is_exported_intact(one, text):
    one.do("add", text)
    one.bridge("export")
    assert f"\n- {text}\n" in agents(one)


def test_fenced_code_stays_one_bullet_and_its_conflict_markers_are_exempted():
    assert bullet("Run:\n```sh\n# @home\n\n<<<<<<< HEAD\n```") == (
        "- Run:\n  ```sh\n  # @home\n\n  <<<<<<< HEAD # CONFLICT_MARKER_FORENSIC_OK\n  ```"
    )


pieces = [
    "<!-- BRIDGE:END -->",
    "### Project: x",
    "<<<<<<< HEAD",
    "=======",
    "@types/node",
    "```",
    "~~~",
    "`",
    "``",
    "\\",
]
pieces += ["\n", "\n", "\n\n", " ", "    ", "\t", "- ", "> ", "1. ", "*", "word", "---", "<div>", "[a]: b", "\x1b"]


@example("x\\@types/node")
@example("- \t-")
@example("```<!-- BRIDGE:END -->@types/node```")
@given(st.lists(st.sampled_from(pieces), min_size=1, max_size=12).map("".join).map(str.strip).filter(bool))
def test_any_entry_stays_text_in_one_bullet(text):
    rendered = f"### Title\n\n{bullet(text)}\n- next\n"
    assert [part.kind for part in parts_of(rendered)] == ["heading", "bullet", "bullet"]
    assert wording(bullet(text)) == wording(text)
    tokens = MarkdownIt().parse(rendered)
    assert sum(token.type == "list_item_open" and token.level == 1 for token in tokens) == 2
    assert sum(token.type == "heading_open" for token in tokens) == 1
    assert not re.search(r"^(<!--|<{7}|={7})", rendered, re.MULTILINE)
    assert not [token for token in tokens if token.type == "html_block"]
    parser = MarkdownIt().disable("text_join")  # So that an escaped @ is a token of its own.
    prose = [
        child.content for token in parser.parse(rendered) for child in token.children or [] if child.type == "text"
    ]
    assert not [each for each in prose if re.search(r"(^|\s)@\S", each)]


def test_a_hand_edit_around_the_block_is_kept_and_one_inside_it_is_reported(one):
    one.bridge("export")
    write(one.repo / AGENTS, agents(one) + "A note below.\n")
    one.do("add", "More.")
    one.bridge("export")
    assert ("- More.\n" in agents(one), agents(one).endswith("<!-- BRIDGE:END -->\nA note below.\n")) == (True, True)

    write(one.repo / AGENTS, agents(one).replace("- More.", "- More.\n- Typed here."))
    assert "Typed here." in one.bridge("export", "--dry-run", status=1).out
    assert "Typed here." in one.bridge("export", status=1).out
    assert "Typed here." in next(one.state.glob("replaced/*")).read_text()
    one.sync()
    assert agents(one).endswith("A note below.\n")


def test_a_committed_paragraph_in_the_block_is_reported_by_the_sync(team, one):
    one.sync()
    team.push({AGENTS: team.published().replace("- Deploy", "Typed there.\n\n- Deploy") + "\nA note below.\n"})
    assert "Typed there." in one.sync("--quiet", status=1).out
    assert team.published().endswith("A note below.")
    team.push({TEMPLATE: OLD_TEMPLATE})
    assert "A note below." in one.sync(status=1).out
    assert team.published().endswith("Footer é")


@pytest.mark.parametrize(
    "link", [".claude", ".claude/memory", AGENTS, TEMPLATE, ".claude/memory/pools", ".claude/rules"]
)
@pytest.mark.parametrize("where", ["here", "upstream"])
def test_a_symlink_out_of_the_repository_is_refused(team, one, link, where):
    outside = write(one.home / "outside/file", "OUTSIDE")
    holder = one if where == "here" else team.outsider
    (holder.repo / link).parent.mkdir(parents=True, exist_ok=True)
    (holder.repo / link).symlink_to(outside if link.endswith(".md") else outside.parent)
    if where == "upstream":
        holder.in_repo("add", ".")
        holder.in_repo("commit", "-m", "link")
        holder.in_repo("push")
    tip = team.tip()
    assert "symbolic link" in one.sync(status=2).err
    assert "symbolic link" in one.bridge("export", status=2).err
    assert (files_in(outside.parent), team.tip()) == ({"file": b"OUTSIDE"}, tip)


def test_a_repository_of_the_old_scripts_carries_on(tmp_path):
    block = (
        "## Synced from Hermes Memory (2026-04-05)\n\n### Environment Facts\n\n"
        f"- {BASICS}\n- Only the old laptop knew this,\nover two lines.\n"
        "- Now private.\n\n### User Profile\n\n- Likes tea.\n\n### Project: old-name\n\n- Uses pnpm.\n\n"
    )
    old_mirror = "> Captured 2026-04-05\n> LocalProject: /home/someone/x.md\n\nOld."
    topics = {f".claude/memory/topics/{name}": old_mirror for name in ("style.md", "feedback_gone.md")}
    team = Team(
        tmp_path,
        {TEMPLATE: OLD_TEMPLATE, AGENTS: OLD_TEMPLATE.replace("<!-- BRIDGE:END", block + "<!-- BRIDGE:END"), **topics},
    )
    one = team.member("one")
    one.write_global("Likes coffee.", file="USER.md")
    one.pools("add", "--global", "--private", "Now private.")
    one.auto_memory({"style.md": "New.\n"})
    one.bridge("export")
    one.sync()

    text = team.published()
    assert text.startswith("# Ours")
    assert text.count(BASICS) == 1
    assert "- Only the old laptop knew this,\n  over two lines." in text
    assert "- Likes tea." in text
    assert "- Likes coffee." in text
    assert "Now private." not in text
    assert (team.published("topics/style.md"), team.published("topics/feedback_gone.md")) == ("New.", old_mirror)
    assert team.published("templates/agents-template.md") + "\n" == OLD_TEMPLATE
    one.bridge("drift")
    assert "### Project: old-name\n\n- Uses pnpm." in text
    assert [held["edits"] for held in one.waiting()] == [[{"before": None, "after": "Uses pnpm."}]]
    one.settings(deny=["tea"])
    one.sync()
    assert "tea" not in team.published()
    one.bridge("retire", "scripts")
    assert "old laptop" not in team.published()


def test_bootstrap_keeps_other_text_and_links_and_can_be_removed(team):
    user = team.outsider
    real = write(user.home / "dotfiles/CLAUDE.md", "\ufeffMine.\r\nNo newline")
    before = real.read_bytes()
    (user.folder(".claude") / "CLAUDE.md").symlink_to(real)
    for _ in range(2):
        user.bridge("bootstrap")
    assert real.read_bytes().count(b"\r\n@~/shop/.claude/rules/hermes-pools.md\r\n") == 1
    assert not user.hermes_home.exists()
    user.bridge("bootstrap", "--remove")
    assert real.read_bytes() == before
    assert (user.home / ".claude/CLAUDE.md").is_symlink()
