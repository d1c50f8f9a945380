"""The built extension in real VS Code, in an untrusted workspace, with Python but no hlo-lsp on PATH."""

import re

import pytest

from tests.editors.vscode.driver import started


@pytest.fixture(scope="package")
def _shared(tmp_path_factory):
    """Not for the session, since Playwright admits no other browser test until this ends."""
    with started(tmp_path_factory.mktemp("vscode")) as editor:
        yield editor


@pytest.fixture
def code(_shared):
    yield _shared
    _shared.configure({})
    _shared.close_all()


@pytest.fixture
def tmp_path(_shared, request):
    """Inside the workspace. A fresh one for each test, as VS Code remembers things by path."""
    folder = _shared.workspace / re.sub(r"\W", "_", request.node.name)
    folder.mkdir()
    return folder
