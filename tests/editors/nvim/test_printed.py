"""Protos, profiles and StableHLO."""

import shutil

import pytest

from tests.support.installed import jaxlib_python
from tests.support.modules import ROOT
from tests.support.protos import HLO_PROTO, PROFILE, PROTOS, bare_python, saved

PRINTED = "wait('the text', function() return vim.bo.filetype == 'hlo' end) client()"


@pytest.fixture
def init(monkeypatch):
    """It names the Python in the plug-in's settings, and nowhere else."""
    python = jaxlib_python()
    monkeypatch.delenv("HLO_LSP_PYTHON", raising=False)
    return with_python(python)


def with_python(python):
    settings = f"{{ settings = {{ ['hlo-lsp'] = {{ xlaPython = [[{python}]] }} }} }}"
    return f"vim.opt.runtimepath:prepend([[{ROOT}]]) vim.lsp.config('hlo_lsp', {settings})"


def test_a_proto_opens_as_text_that_cannot_overwrite_it(nvim, init, tmp_path):
    path = saved(tmp_path / "a model.pb", HLO_PROTO)
    hover, definition, modifiable, peak = nvim(
        path,
        PRINTED
        + """
        at('ynn_fusion = ')
        local said = hover()
        at('fused_computation.1,')
        local definition = jump('<C-]>')
        pcall(vim.cmd, 'silent write!')
        return { said, definition, vim.bo.modifiable, quickfix(':Hlo peak<CR>') }
        """,
        init=init,
    )
    assert "256 B" in hover
    assert definition.startswith("%fused_computation.1 (")
    assert not modifiable
    assert any(item["line"].startswith("%w.1 =") for item in peak["items"])
    assert path.read_bytes() == HLO_PROTO


def test_a_profile_first_asks_which_module(nvim, init, tmp_path):
    saved(tmp_path / "host.xplane.pb", PROFILE)
    lua = "choose('jit_total') vim.cmd.edit('host.xplane.pb')" + PRINTED + " return lines()[1]"
    assert nvim("notes", lua, init=init).startswith("HloModule jit_total,")


def test_stablehlo_is_offered_as_hlo(nvim, init, tmp_path):
    shutil.copy(PROTOS / "layer.mlir", tmp_path)
    lua = "vim.cmd.edit('layer.mlir') message(':Hlo open') keys(':Hlo open<CR>')" + PRINTED + " return text()"
    assert "f32[4,16]{1,0} dot(" in nvim("notes", lua, init=init)


def test_what_cannot_be_printed_says_why_and_other_files_open_as_usual(nvim, tmp_path):
    saved(tmp_path / "a.pb", HLO_PROTO)
    (tmp_path / "other.pb").write_text("Procedure Main()\n")
    lua = """
        vim.cmd.edit('a.pb')
        local said = message('jaxlib')
        vim.cmd.edit('other.pb')
        return { said, text(), vim.bo.modifiable }
        """
    said, text, modifiable = nvim("notes", lua, init=with_python(bare_python(tmp_path / "venv")))
    assert "hlo-lsp.xlaPython" in said
    assert (text, modifiable) == ("Procedure Main()", True)
