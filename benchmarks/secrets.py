"""Print how often the secret check is right about the invented notes: python -m benchmarks.secrets [--errors]

A set is a file with one note a line, and \\n for a line break. A note with a secret has its value between ⟦ and ⟧.
A ¦ is dropped: it breaks up what a scanner would take for a leak.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from hermes_pools.bridge.gate.secrets.find import find_secrets, masked

SETS = sorted((Path(__file__).parent.parent / "tests/bridge/secret_notes").glob("*.txt"))


class Result(NamedTuple):
    secrets: int
    harmless: int
    missed: list[str]
    left_visible: list[str]  # Held, but with the value not masked in full.
    false_alarms: list[str]


def measure(path: Path) -> Result:
    secrets, harmless = 0, 0
    missed, left_visible, false_alarms = [], [], []
    for line in path.read_text(encoding="utf-8").splitlines():
        note = line.replace("¦", "").replace("\\n", "\n")
        text = re.sub("[⟦⟧]", "", note)
        is_held = any(find_secrets(text))
        if "⟦" not in note:
            harmless += 1
            if is_held:
                false_alarms.append(line)
            continue
        secrets += 1
        if not is_held:
            missed.append(line)
        elif not _is_masked(note, text):
            left_visible.append(line)
    return Result(secrets, harmless, missed, left_visible, false_alarms)


def _is_masked(note: str, text: str) -> bool:
    """Whether no more of the text is shown than stands outside the brackets."""
    outside = iter(re.sub("⟦.*?⟧", "", note))
    return all(character in outside for character in masked(text).replace("****", ""))


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def main() -> None:
    print("| Set | Secrets held | Held and fully masked | False alarms |\n|---|---|---|---|")
    for path in SETS:
        result = measure(path)
        held = result.secrets - len(result.missed)
        print(
            f"| `{path.stem}` | {_share(held, result.secrets)} | {held - len(result.left_visible)} "
            f"| {_share(len(result.false_alarms), result.harmless)} |"
        )
        if "--errors" in sys.argv[1:]:
            for line in result.missed + result.left_visible + result.false_alarms:
                print(f"    {line}")


if __name__ == "__main__":
    main()
