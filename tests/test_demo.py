"""The demo shows what its headings and the README say."""

import re
import sys

import pytest

from tests.harness.machine import HERMES, ROOT

RULE = "Never run make clean: it deletes hand-built files."


@pytest.mark.hermes
def test_the_demo_shows_what_it_announces(machine, tmp_path):
    environment = {"TMPDIR": str(tmp_path), "HERMES_POOLS_TEST_HERMES": str(HERMES)}
    shown = machine.run(sys.executable, "-m", "scripts.demo_story", cwd=ROOT, **environment).out
    _, start, taught, stopped, elsewhere, by_cue, from_home, published, cloned, approved = shown.split("\n== ")

    assert "Registered 3 projects" in start and "-> shop-web" in start

    assert f'+project: "{RULE}"' in taught
    assert re.search(r"┊.*\[Not run, by a rule of shop-web.*\]", stopped)
    assert "The prompt has the rule: yes\n   built.bin is still there: yes" in stopped
    assert re.search(r"┊.* make clean +[\d.]+s\n", elsewhere)
    assert "The prompt has the rule: no\n   built.bin is still there: no" in elsewhere

    assert re.search(r"┊.* git mv .* [\d.]+s\n", by_cue)
    assert by_cue.count("until their contract ends. (written") == 2
    assert "PROJECT MEMORY: trail-notes" in from_home
    assert "The api's health check is at /ready." in from_home.partition("hermes-pools show api")[2]

    assert "Held back shop-web: The staging password is ****" in published
    assert RULE in cloned and "password" not in cloned
    assert 'Approved 5 changes for "shop-web"' in approved
