"""Extracting, tidying and reducing."""

import re

import pytest

from tests.editors.samples import written
from tests.support.pass_dumps import FUSED


@pytest.mark.parametrize("keys", [":Hlo extract 1<CR>", "gra"])
def test_a_reproducer_opens_in_a_new_buffer(nvim, dump, keys):
    text, kind = nvim(
        dump,
        f"""
        client()
        at('%sin.1 =')
        choose('Extract')
        change('{keys}', vim.api.nvim_get_current_buf)
        client()
        return {{ text(), vim.bo.filetype }}
        """,
    )
    assert re.search(r"ROOT %?sin\.1 = ", text)
    assert "cosine" not in text and "while(" not in text
    assert kind == "hlo"


def test_tidy_and_a_cpp_test(nvim, tmp_path):
    copied, tidied = nvim(
        written(tmp_path / "a.hlo", FUSED),
        """
        client()
        keys(':Hlo cpptest<CR>')
        message('copied a C++ test')
        change(':Hlo tidy layout<CR>', vim.api.nvim_get_current_buf)
        return { vim.fn.getreg('"'), text() }
        """,
    )
    assert "TEST_F(" in copied and "{0,1}" in copied
    assert "tanh(" in tidied and "metadata" not in tidied and "{0,1}" not in tidied


def test_reduce(nvim, tmp_path):
    lua = """
        client()
        vim.ui.input = function(_, answer) answer("grep -q ' tanh(' {}") end
        change(':Hlo reduce<CR>', vim.api.nvim_get_current_buf)
        message('Reduced:')
        client()
        local offered
        vim.ui.input = function(options) offered = options.default end
        keys(':Hlo reduce<CR>')
        assert(wait('the last command', function() return offered end):find('tanh'))
        return text()
    """
    reduced = nvim(written(tmp_path / "a.hlo", FUSED), lua)
    assert "tanh(" in reduced and "fusion" not in reduced
