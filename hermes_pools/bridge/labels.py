"""What the bridge calls each of a pool's four files: "shop", "shop/archive", "shop/me" and "shop/archive/me"."""

from typing import NamedTuple

from ..pools.names import label_of, read_label

_FOR_ME = "/me"


class FileLabel(NamedTuple):
    pool: str
    archived: bool
    for_me: bool

    def __str__(self) -> str:
        label = label_of(self.pool, archived=self.archived)
        if self.for_me:
            return label + _FOR_ME
        return label


def read_file_label(label: str) -> FileLabel:
    pool, archived = read_label(label.removesuffix(_FOR_ME))
    return FileLabel(pool, archived, label.endswith(_FOR_ME))
