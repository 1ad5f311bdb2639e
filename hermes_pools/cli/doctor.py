"""`doctor` and `validate`."""

import re
from argparse import Namespace
from collections import Counter

from ..base.paths import real_path, short_path
from ..base.strings import one_line
from ..doctor.checks import examine
from ..doctor.validation import files_in_use, validate
from .context import open_profile
from .home import home_of
from .output import say, say_json

_EXIT_STATUS = {"warning": 1, "critical": 2}


def _as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~@]", r"\\\g<0>", one_line(text))


def run_doctor(args: Namespace) -> int:
    examination = examine(lambda: open_profile(args, quietly=True), fix=args.fix)
    checks, repairs, verdict = examination.checks, examination.repairs, examination.verdict
    status = _EXIT_STATUS.get(verdict, 0)
    if args.json:
        rows = [
            {"check": name, "status": each.status, "message": each.message, "remedy": each.remedy}
            for name, each in checks
        ]
        say_json({"status": verdict, "checks": rows, "repairs": repairs})
    elif args.markdown:
        say(f"# hermes-pools doctor: {verdict}", "", *(f"{_as_markdown(line)}\n" for line in repairs))
        say("| Check | Status | Finding | Remedy |", "|---|---|---|---|")
        say(
            *(
                f"| {name} | {each.status} | {_as_markdown(each.message)} | {_as_markdown(each.remedy)} |"
                for name, each in checks
            )
        )
    else:
        say(*repairs)
        for name, each in (check for check in checks if args.verbose or check.finding.status in _EXIT_STATUS):
            label = each.status.upper() if each.status in _EXIT_STATUS else each.status
            say(f"{label:9}{name:20}{each.message}", *([f"{'':29}{each.remedy}"] if each.remedy else []))
        counts = ", ".join(f"{number} {name}" for name, number in Counter(each.status for _, each in checks).items())
        conclusion = {"ok": "All is well.", "warning": "Something needs attention.", "critical": "Something is broken."}
        say(f"Checks: {counts}{'' if args.verbose else ' (--verbose shows each)'}. {conclusion[verdict]}")
    return status


def run_validate(args: Namespace) -> int:
    results = validate(map(real_path, args.files) if args.files else files_in_use(home_of(args)))
    if args.json:
        files = [
            {"path": str(path), "valid": not errors, "errors": errors, "notes": notes}
            for path, errors, notes in results
        ]
        say_json({"files": files})
    elif not results:
        say("There are no files to check yet.")
    else:
        for result in results:
            say(f"{'INVALID' if result.errors else 'ok':7} {short_path(result.path)}")
            say(*(f"        {line}" for line in (*result.errors, *result.notes)))
    return 1 if any(result.errors for result in results) else 0
