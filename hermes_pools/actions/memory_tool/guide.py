"""What any model is told about the archive."""

from pydantic import JsonValue

ARCHIVING_GUIDE = (
    "ARCHIVE: a project also has an archive, which costs no budget and is not in the prompt. Put there what is needed "
    "only now and then: add with archive=true, or with paths if the fact is about certain files. action='archive' and "
    "'restore' move the entry that has old_text."
)
SEARCH_FIRST = "use it before you say that you do not know something about a project."
ARCHIVE_GUIDE = f"{ARCHIVING_GUIDE} action='search' looks for the words in content; {SEARCH_FIRST}"
ARCHIVE_FIELDS: dict[str, JsonValue] = {
    "archive": {"type": "boolean", "description": "With add: put the entry into the project's archive."},
    "paths": {
        "type": "array",
        "items": {"type": "string"},
        "description": "With add: patterns as in .gitignore, from the project's root. The entry is archived, and "
        "comes back when such a file is touched.",
    },
}
