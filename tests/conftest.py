from pathlib import Path

import pytest

from tests.support.client import Client


def pytest_addoption(parser):
    parser.addoption("--xla", action="store_true", help="also compare with XLA itself (a 1.3 GB download)")
    parser.addoption("--hlo-folder", type=Path, action="append", default=[], help="more modules for --xla")


@pytest.fixture(scope="session")
def _shared_client():
    with Client() as started:
        yield started


@pytest.fixture
def client(_shared_client):
    """A real server. One is shared by all tests, and none of them may make it report a bug."""
    yield _shared_client
    for uri in _shared_client.texts:
        _shared_client.close(uri)
    _shared_client.texts.clear()
    messages = _shared_client.messages()
    _shared_client.notifications.clear()
    assert not [message for message in messages if "internal error" in message]
