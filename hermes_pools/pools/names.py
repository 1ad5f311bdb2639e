"""Pool names, and the file names that stand for them on any file system."""

import re
import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

from ..base.errors import PoolsError
from ..base.strings import excerpt

GLOBAL = "global"
USER = "user"
NONE = "none"
DELETED = " (deleted)"  # After a deleted pool's name in the history.
_ARCHIVE = "/archive"  # After a project's name. No name has a slash, so this is never a pool of its own.
BUILT_IN = (GLOBAL, USER)
MAX_NAME_CHARS = 64
_MAX_FILE_BYTES = 220
_JOINERS = "\u200c\u200d"  # Persian and Indic spelling needs them.
_UNSAFE = re.compile(r'[%<>:"|?*]|^\.|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)).', re.IGNORECASE)


def kind_of(pool: str) -> str:
    """One of "global", "user" and "project"."""
    return pool if pool in BUILT_IN else "project"


def label_of(pool: str, *, archived: bool) -> str:
    """What the history calls one of a pool's two files."""
    if archived:
        return pool + _ARCHIVE
    return pool


class Labelled(NamedTuple):
    pool: str
    archived: bool


def read_label(label: str) -> Labelled:
    return Labelled(label.removesuffix(_ARCHIVE), label.endswith(_ARCHIVE))


def relabelled(label: str, pool: str) -> str:
    """The label of the same file of a pool that has been renamed."""
    return pool + label.removeprefix(read_label(label).pool)


def name_key(name: str) -> str:
    """The form in which names are compared. It ignores what some file system cannot tell apart."""
    if name.isascii():
        return name.lower()
    visible = name.translate(dict.fromkeys(map(ord, _JOINERS)))
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).upper().casefold())


def _allowed(character: str) -> bool:
    category = unicodedata.category(character)
    hidden = category in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in _JOINERS
    return not hidden and character not in "/\\"


def name_fault(name: str) -> str | None:
    if not name_key(name).strip(". "):
        return "a name needs more than dots and spaces"
    if len(name) > MAX_NAME_CHARS or not all(map(_allowed, name)) or name[0] == "-":
        return f'a name is one line of at most {MAX_NAME_CHARS} characters, with no slash and no leading "-"'
    if len(file_name(name).encode()) > _MAX_FILE_BYTES:
        return "that name is too long for a file"
    if name_key(name) in (GLOBAL, USER, NONE):
        return f'the names "{GLOBAL}", "{USER}" and "{NONE}" are reserved'
    return None


def valid_name(name: str) -> str:
    """The name in its stored form. A bad one raises ValueError, as a validator should."""
    name = unicodedata.normalize("NFC", name.strip())
    if problem := name_fault(name):
        raise ValueError(problem)
    return name


def checked_name(name: str) -> str:
    try:
        return valid_name(name)
    except ValueError as error:
        raise PoolsError(f'"{excerpt(name)}" cannot name a project: {error}. Choose another name.') from None


def name_from(text: str) -> str:
    """The nearest valid name to a folder's, with room for a number after it."""
    name = "".join(each if _allowed(each) else "-" for each in unicodedata.normalize("NFC", text))
    name = name.lstrip("- ")[:48].strip()
    return name if name_fault(name) is None else f"{name}-project".lstrip("-. ")


def file_name(name: str) -> str:
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name) + ".json"


def name_of_file(file: str) -> str:
    return unicodedata.normalize("NFC", unquote(file.removesuffix(".json")))
