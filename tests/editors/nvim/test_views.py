"""A view stays on what it was opened for, whatever is typed around it."""

from tests.editors.samples import small_module, written

TWO = small_module("first", 8, "tanh") + small_module("second", 16, "tanh")


def test_the_tree_follows_a_rename_and_new_lines(nvim, tmp_path):
    lua = """
        client()
        local source = vim.api.nvim_get_current_buf()
        at('mid = f32[16]')
        change(':Hlo graph<CR>', vim.api.nvim_get_current_buf)
        vim.api.nvim_buf_set_text(source, 10, 7, 10, 8, { 'renamed' })
        vim.api.nvim_buf_set_lines(source, 1, 1, false, vim.fn['repeat']({ '//' }, 9))
        at('r  abs')
        return jump('<CR>')
    """
    assert nvim(written(tmp_path / "a.hlo", TWO), lua).startswith("ROOT renamed = f32[16]")


def test_reduce_takes_the_module_at_the_cursor(nvim, tmp_path):
    lua = """
        client()
        at('second')
        vim.ui.input = function(_, answer) answer("grep -q ' tanh(' {}") end
        change(':Hlo reduce<CR>', vim.api.nvim_get_current_buf)
        return text()
    """
    assert nvim(written(tmp_path / "a.hlo", TWO), lua).startswith("HloModule second")
