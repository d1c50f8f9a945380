from dataclasses import FrozenInstanceError
from types import MappingProxyType

import pytest

from hlo_lsp.base.records import Record, plain, to_json


class Event(Record):
    name: str
    from_: tuple[str, ...]


class History(Record):
    events: tuple[Event, ...]
    counts: MappingProxyType[str, int]


def test_fields_are_the_keys_of_the_json():
    history = History((Event("a", ("b",)),), MappingProxyType({"x_": 1}))
    assert to_json(history, compact=True) == '{"events":[{"name":"a","from":["b"]}],"counts":{"x_":1}}'
    assert plain(history)["events"] == [{"name": "a", "from": ["b"]}]


def test_a_record_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        Event("a", ()).name = "b"
