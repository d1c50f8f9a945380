import pytest

from tests.support.installed import jaxlib_python


@pytest.fixture
def jaxlib(monkeypatch):
    """Commands, servers and this process all find it."""
    monkeypatch.setenv("HLO_LSP_PYTHON", jaxlib_python())
