"""Stepping through a dump's passes, and comparing them."""

from tests.support.pass_dumps import write_passes


def test_passes_are_stepped_through_and_compared(nvim, tmp_path):
    paths = write_passes(tmp_path / "dumps")
    stepped, line, sides, back = nvim(
        paths[0],
        """
        client()
        at('t = ')
        local stepped = change(':Hlo next<CR>', file)
        local line = vim.api.nvim_get_current_line()
        client()
        local sides = comparison(':Hlo compare<CR>')
        keys('q')
        return { stepped, line, sides, change(':Hlo previous<CR>', file) }
        """,
    )
    assert (stepped, back) == (paths[1].name, paths[0].name)
    assert "tanh" in line
    assert ["unused" in side for side in sides] == [True, False]


def test_a_step_says_what_was_removed_and_goes_on_from_a_comparison(nvim, tmp_path):
    said, line, sides, tabs, last_line = nvim(
        write_passes(tmp_path)[0],
        """
        client()
        at('unused')
        change(':Hlo next<CR>', file)
        local line = vim.api.nvim_get_current_line()
        client()
        comparison(':Hlo compare<CR>')
        at('tanh')
        change(':Hlo next<CR>', vim.api.nvim_get_current_buf)
        local sides = vim.tbl_map(function(window)
          return table.concat(lines(vim.api.nvim_win_get_buf(window)))
        end, vim.api.nvim_tabpage_list_wins(0))
        return { message('removed by'), line, sides, vim.fn.tabpagenr('$'), vim.api.nvim_get_current_line() }
        """,
    )
    assert "unused was removed by dce" in said
    assert "x =" in line
    assert ["copy(x)" in side for side in sides] == [False, True]
    assert (tabs, "tanh" in last_line) == (2, True)


def test_the_tree_follows_a_step(nvim, tmp_path):
    paths = write_passes(tmp_path)
    jumped, name = nvim(
        paths[1],
        """
        client()
        at('e = ')
        change(':Hlo graph<CR>', vim.api.nvim_get_current_buf)
        local tree = vim.api.nvim_get_current_buf()
        keys('<C-w>p')
        change(':Hlo next<CR>', function() return table.concat(lines(tree)) end)
        keys('<C-w>p')
        at('copy  copy')
        return { jump('<CR>'), file() }
        """,
    )
    assert (jumped.split()[0], name) == ("copy", paths[3].name)


def test_a_pass_a_history_and_another_file_are_picked(nvim, tmp_path):
    paths = write_passes(tmp_path / "my dumps")
    picked, history, other = nvim(
        paths[0],
        """
        client()
        local first = vim.fn.expand('%:.')
        choose('memory-space')
        local picked = change(':Hlo passes<CR>', file)
        client()
        at('copy =')
        local history = comparison(':Hlo history<CR>')
        keys('q')
        return { picked, history, comparison(':Hlo compare ' .. vim.fn.escape(first, ' ') .. '<CR>') }
        """,
    )
    assert picked == paths[6].name
    assert ["S(1)" in side for side in history] == [False, True]
    assert ["unused" in side for side in other] == [True, False]


def test_a_hovers_history_opens_the_comparison(nvim, tmp_path):
    sides = nvim(
        write_passes(tmp_path / "my dumps")[6],
        """
        client()
        at('copy =')
        while hover():find('reading the pass dumps') do
          vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
          vim.wait(100)
        end
        change('K', vim.api.nvim_get_current_win)
        at('memory-space')
        return comparison('<CR>')
        """,
    )
    assert ["S(1)" in side for side in sides] == [False, True]
