"""Only what the user has written brings a fact back."""

import pytest

from .callers import say

FACT = "The status of a background task is written to its output file."
NOTIFICATION = (
    "<task-notification>\n<task-id>b1</task-id>\n<output-file>/tmp/b1.output</output-file>\n"
    '<status>completed</status>\n<summary>Background command "sleep 1" completed</summary>\n</task-notification>'
)


@pytest.mark.parametrize(
    "prompt", [NOTIFICATION, f"\n{NOTIFICATION}\n{NOTIFICATION}", f"{NOTIFICATION}\nRead the task's output file."]
)
def test_a_task_notification_brings_nothing_but_a_question_about_one_does(machine, prompt):
    shop = machine.project("shop")
    machine.pools("add", "--archive", FACT, "--when", "task notification", cwd=shop)
    assert say(machine, shop, prompt) == ""
    assert FACT in say(machine, shop, "Why is the status in <task-notification> wrong?")
