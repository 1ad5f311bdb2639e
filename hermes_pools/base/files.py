"""Bounded reads of files as editors save them, and atomic, durable writes."""

import json
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import PoolsError, Unreadable
from .paths import short_path

MAX_BYTES = 2 * 1024 * 1024
MAX_ARCHIVE_BYTES = 32 * 1024 * 1024
MAX_ENTRIES = 20_000  # In one file.
BINARY: int = getattr(os, "O_BINARY", 0)


def unreadable(where: str | Path, fault: str, remedy: str = "Mend it in an editor") -> Unreadable:
    return Unreadable(f"Cannot read {short_path(where)}: {fault}. {remedy}; it is left untouched.")


def too_large(where: str | Path, limit: int) -> Unreadable:
    return unreadable(where, f"it is larger than the limit of {limit >> 20} MiB", "Shorten it")


def too_deep(where: str | Path) -> Unreadable:
    return unreadable(where, "it nests past the limit of what can be read")


def newer_format(where: str | Path, version: object) -> Unreadable:
    return unreadable(where, f"it has the newer format version {version}", "Upgrade hermes-pools")


def broken_json(where: str | Path, error: json.JSONDecodeError) -> Unreadable:
    return unreadable(where, f"broken JSON at line {error.lineno}, column {error.colno} ({error.msg})")


def cannot_open(where: str | Path, error: OSError) -> Unreadable:
    return unreadable(where, error.strerror or str(error), "Check the file and its permissions")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | BINARY)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise unreadable(path, "it is not a regular file", "Replace it with one")
            if status.st_size > limit:
                raise too_large(path, limit)
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall()
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise cannot_open(path, error) from None


def decode(data: bytes, where: str | Path, *, keep_bom: bool = False, errors: str = "strict") -> str:
    """With `keep_bom`, UTF-8's byte order mark stays in the text, for a file that is to be written back."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode("utf-8" if keep_bom and encoding == "utf-8-sig" else encoding, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise unreadable(where, f"line {line} is in an unknown encoding", "Save it as UTF-8") from None


def read_text(path: Path, limit: int = MAX_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data, path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise PoolsError(
            f"Cannot write {short_path(path)}: {error.strerror or error}. "
            "Check the free space and the permissions there, then try again."
        ) from None


def give_to_owner_of(path: str | Path, example: Path) -> None:
    """If we run as root, give `path` the owner of `example`. A user could not use root's files in their own home."""
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        status = example.stat()
        if (status.st_uid, status.st_gid) != (0, 0):
            with suppress(OSError):  # Some file systems have no owners.
                os.chown(path, status.st_uid, status.st_gid, follow_symlinks=False)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    if not os.path.isdir(folder):
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        give_to_owner_of(folder, folder.parent)


def open_private(path: Path, flags: int) -> int:
    """Open a file. If it is missing, create it and its folder so that only the user can read them."""
    try:
        return os.open(path, flags | BINARY)
    except FileNotFoundError:
        make_folder(path.parent, 0o700)
        descriptor = os.open(path, flags | os.O_CREAT | BINARY, 0o600)
        give_to_owner_of(path, path.parent)
        return descriptor


def write_all(descriptor: int, data: bytes, *, durable: bool = True) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
    if durable:
        os.fsync(descriptor)


def _take_access(temporary: str, path: Path, mode_if_new: int) -> None:
    """Give a temporary file the owner and the mode of the file that it replaces."""
    try:
        example, mode = path, stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        example, mode = path.parent, mode_if_new
    give_to_owner_of(temporary, example)
    if mode != 0o600:
        os.chmod(temporary, mode)


def write_bytes(path: Path, data: bytes, *, private: bool = True, durable: bool = True) -> None:
    """Replace a file, or the one that a symlink points to, in one step. If `durable`, that survives a power cut."""
    from tempfile import mkstemp

    with writing(path):
        if path.is_symlink():
            path = path.resolve()
        make_folder(path.parent, 0o700 if private else 0o777)
        descriptor, temporary = mkstemp(prefix=".pools-", suffix=".tmp", dir=path.parent)
        try:
            try:
                write_all(descriptor, data, durable=durable)
            finally:
                os.close(descriptor)
            _take_access(temporary, path, 0o600 if private else 0o644)
            replace(temporary, path, durable=durable)
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary)
            raise


def remove_temporary_files(folder: Path) -> None:
    """Delete the temporary files that a crash in `write_bytes` has left."""
    for temporary in folder.glob(".pools-*.tmp"):
        remove(temporary)


def replace(source: str | Path, target: Path, *, durable: bool = True) -> None:
    # Windows refuses while a reader or a virus scanner has the target open.
    for _ in range(20 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            os.replace(source, target)
            return
        time.sleep(0.05)
    os.replace(source, target)
    if durable:
        with suppress(OSError):  # Some network file systems cannot sync a folder.
            folder = os.open(target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def remove(path: Path) -> None:
    with writing(path):
        path.unlink(missing_ok=True)


def file_names(folder: Path, suffix: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name.endswith(suffix) and name[0] != ".")
    except (FileNotFoundError, NotADirectoryError):
        return []
