"""Diagnostics, quick fixes and fix-all."""

import pytest

from tests.editors.samples import KEEPS_DEAD_CODE, SLIP, written


def test_a_dead_element_is_flagged_and_its_quick_fix_applies(nvim, dump):
    line, fixed = nvim(
        dump,
        """
        local found = diagnostic('dead-element')
        vim.fn.cursor(found.lnum + 1, found.col + 1)
        local line = vim.api.nvim_get_current_line()
        choose('Remove')
        return { line, change('gra', text) }
        """,
    )
    assert "%while.7 =" in line
    assert "(s32[], f32[8]{0}, f32[5,8]{1,0}, f32[])" not in fixed
    assert "%sin.1 =" in fixed


def test_a_slip_is_flagged_as_it_is_typed_and_mended(nvim, tmp_path):
    good = SLIP.replace("valeu", "value")
    found, fixed = nvim(
        written(tmp_path / "a.hlo", good),
        """
        client()
        at('value)')
        keys('ciwvaleu<Esc>')
        local found = diagnostic('undefined-name')
        choose('value')
        return { found, change('gra', text) }
        """,
    )
    assert (found["lnum"], found["col"], found["end_col"]) == (4, 24, 29)
    assert fixed == good.rstrip()


def test_fix_removes_all_dead_code_as_one_change(nvim, dump):
    fixed, undone = nvim(
        dump,
        """
        client()
        local fixed = change(':Hlo fix<CR>', text)
        keys(':Hlo fix<CR>')
        message('no dead code')
        return { fixed, change('u', text) }
        """,
    )
    assert "%while.7 = (s32[], f32[8]{0}) while(" in fixed
    assert undone == dump.read_text().removesuffix("\n")


@pytest.mark.parametrize(("name", "text", "reason"), KEEPS_DEAD_CODE)
def test_fix_says_why_dead_code_stays(nvim, tmp_path, name, text, reason):
    lua = f"""
        client()
        keys(':Hlo fix<CR>')
        message('{reason}')
        return text()
    """
    assert nvim(written(tmp_path / name, text), lua) == text.removesuffix("\n")
