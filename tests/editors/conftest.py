"""The editors' tests run the real programs. `.ci/editors` installs them."""

import shutil

import pytest

from tests.support.modules import DATA


@pytest.fixture
def dump(tmp_path):
    """A copy of a JAX dump whose loop carries dead elements, with its Python file beside it."""
    (tmp_path / "jax_programs.py").write_text("".join(f"line_{number} = 0\n" for number in range(1, 130)))
    name = "module_0004.jit_demo_dead_carry.before_optimizations.txt"
    return shutil.copyfile(DATA / "jax" / name, tmp_path / name)
