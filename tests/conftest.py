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


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """With `--dist loadfile`, VS Code's tests count as one file, so that it starts once."""
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return "vscode" if nodeid.startswith("tests/editors/vscode/") else super()._split_scope(nodeid)

    return Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None
