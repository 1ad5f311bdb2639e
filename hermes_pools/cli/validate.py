"""`validate`."""

from argparse import Namespace

from ..base.paths import real_path, short_path
from ..doctor.validation import files_in_use, validate
from .home import home_of
from .output import say, say_json


def run(args: Namespace) -> int:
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
