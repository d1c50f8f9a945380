import pytest


@pytest.fixture(autouse=True)
def _with_jaxlib(jaxlib):
    """Every test here runs a module."""
