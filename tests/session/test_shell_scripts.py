"""The one reader of command lines."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_pools.base.shell_scripts import commands_in

SCRIPTS = {
    "a b && c; d | e || f &": [["a", "b"], ["c"], ["d"], ["e"], ["f"]],
    "(cd web\n npm \\\n ci)": [["cd", "web"], ["npm", "ci"]],
    "nix build .#api # it's slow\nls": [["nix", "build", ".#api"], ["ls"]],
    "echo 'a; b' \"c && d\" e\\ f ''": [["echo", "a; b", "c && d", "e f", ""]],
    "sh t.sh 2>&1 >out.txt | tail <<<text": [["sh", "t.sh"], ["tail"]],
    "cat <<'EOF' >a && ls\nit's rm -r\nEOF\npwd": [["cat"], ["ls"], ["pwd"]],
    'git commit -m "$(cat <<EOF\nsay "no; rm x\nEOF\n)" && git push': [
        ["git", "commit", "-m", "$()"],
        ["cat"],
        ["git", "push"],
    ],
    "echo `date` ${A:-b c} $'it\\'s'": [["echo", "$()", "${A:-b c}", "it\\'s"], ["date"]],
    "diff <(sort a) b": [["diff"], ["sort", "a"], ["b"]],
    "ls; echo 'never closed; rm x": [["ls"], ["echo"]],
}


@pytest.mark.parametrize(("script", "commands"), SCRIPTS.items(), ids=repr)
def test_a_script_is_split_as_a_shell_splits_it(script, commands):
    assert [command.words for command in commands_in(script)] == commands


def test_redirected_files_are_no_words():
    [command] = commands_in("sort <in.txt >>'out 1.txt' 2>&1")
    assert (command.words, command.redirected) == (["sort"], ["in.txt", "out 1.txt"])


@given(st.lists(st.text(st.characters(exclude_characters="\0")), min_size=1))
def test_quoted_words_come_back_as_they_were(words):
    assert [command.words for command in commands_in(shlex.join(words))] == [words]


@given(st.text("a $(){}`'\"\\<>&|;#\n"))
def test_any_text_can_be_read(script):
    assert len(commands_in(script * 50)) <= 50 * len(script)
