"""`scripts/stress` runs these tests in their long form."""

import os

LONG = bool(os.environ.get("HERMES_POOLS_STRESS"))
WRITERS, WRITES, KILLS, HISTORIES = (16, 5000, 500, 200) if LONG else (4, 200, 40, 6)
