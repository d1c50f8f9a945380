from pathlib import Path

import pytest

from tests.support.client import Client
from tests.support.installed import chromium, jaxlib_python

_EDITOR = (
    "window.posted = []; window.acquireVsCodeApi = () => ({postMessage: (message) => posted.push(message)})"
)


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


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show_html(browser, tmp_path):
    """Opens a page in real Chromium. It must then log no error, and load nothing but itself."""
    page, complaints, requests = browser.new_page(), [], []
    # Chromium leaves a verbose line when a test looks into a tab that is hidden.
    page.on("console", lambda message: message.type == "verbose" or complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
    path = tmp_path / "page.html"

    def opened(html, in_editor=False):
        path.write_text(html, encoding="utf-8")
        if in_editor:
            page.add_init_script(_EDITOR)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    page.close()
    assert (complaints, set(requests)) == ([], {path.as_uri()})


@pytest.fixture
def jaxlib(monkeypatch):
    """Commands, servers and this process all find it."""
    monkeypatch.setenv("HLO_LSP_PYTHON", jaxlib_python())
