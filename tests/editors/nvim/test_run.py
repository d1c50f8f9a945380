"""Running a module, and reading its values."""

from tests.editors.samples import COUNTDOWN_TEST, written


def test_a_module_in_a_string_runs_and_its_first_nan_is_found(nvim, tmp_path, jaxlib):
    screen, hover, line = nvim(
        written(tmp_path / "a_test.cc", COUNTDOWN_TEST),
        """
        vim.o.lines, vim.o.columns = 60, 160
        local function shown(text)
          return wait(text, function() return screen():find(text, 1, true) and screen() end)
        end
        client()
        at('squares =')
        keys(':Hlo run 1<CR>')
        local ran = shown('→ {0, 1, 4}')
        local said = hover()
        jump(':Hlo nan<CR>')
        local line = vim.api.nvim_get_current_line()
        shown('→ nan (iteration 3)')
        keys('ccroot = f32[] abs(left)<Esc>')
        shown('stale → nan')
        keys(':Hlo clear<CR>')
        wait('no values', function() return not screen():find('→') end)
        return { ran, said, line }
        """,
    )
    assert "sqrt(left) → 1 (iteration 1)" in screen
    assert "{0, 1, 4}" in hover and "CPU" in hover
    assert "sqrt(left)" in line
