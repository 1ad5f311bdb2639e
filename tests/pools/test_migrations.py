from importlib import import_module

import pytest

from hermes_pools.base.documents import to_model
from hermes_pools.base.errors import Unreadable
from hermes_pools.base.models import Typed, Versioned


def colour_becomes_colours(document):
    return {"colours": [document.pop("colour")], **document}


def colours_are_upper_case(document):
    return {**document, "colours": [colour.upper() for colour in document["colours"]]}


class Paint(Typed, Versioned):
    migrations = (colour_becomes_colours, colours_are_upper_case)

    version: int = 3
    colours: list[str]


@pytest.mark.parametrize(
    "stored",
    [
        pytest.param({"colour": "red"}, id="no version"),
        pytest.param({"Version": "1", "colour": "red"}, id="version 1, typed by hand"),
        pytest.param({"version": 2, "colours": ["red"]}, id="version 2"),
        pytest.param({"version": 3, "colours": ["RED"]}, id="current"),
    ],
)
def test_the_migrations_that_a_file_lacks_run_in_order(stored):
    assert to_model({**stored, "note": "kept"}, Paint, "paint.json") == Paint(colours=["RED"], note="kept")


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        pytest.param({"version": 4}, "newer format version 4", id="newer"),
        pytest.param({"version": 1}, "not in the format of version 1", id="damaged"),
        pytest.param({"version": "old"}, "version: expected a number", id="no number"),
    ],
)
def test_a_file_that_cannot_be_migrated_is_refused(stored, cause):
    with pytest.raises(Unreadable, match=cause):
        to_model(stored, Paint, "paint.json")


def test_each_format_states_the_version_that_its_migrations_lead_to():
    import_module("hermes_pools.doctor.checks")  # It imports every stored format but the next.
    import_module("hermes_pools.manage.changes")
    formats = Versioned.__subclasses__()
    assert len(formats) > 15
    for each in formats:
        assert each.model_fields["version"].default == len(each.migrations) + 1, each
