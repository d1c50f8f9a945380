"""Which buffers are served, including those that have no file."""

import json

from tests.editors.samples import SLIP, SPARE, written
from tests.support.modules import DATA


def test_dumps_are_hlo_and_the_reports_beside_them_are_not(nvim, tmp_path):
    expected = {
        str(path): "hlo" if path.name.endswith("optimizations.txt") else "text"
        for path in (DATA / "jax").glob("*dead_carry*")
    }
    for name, text, kind in [
        ("empty.hlo", "", "hlo"),
        ("commented.txt", f"// A note.\n\n{SLIP}", "hlo"),
        ("bare", SLIP, "hlo"),
        ("notes.txt", f"See this module:\n{SLIP}", "text"),
        ("CMakeLists.txt", "project(x)\n", "cmake"),
        ("script", "#!/bin/sh\n", "sh"),
    ]:
        expected[str(written(tmp_path / name, text))] = kind
    lua = f"""
        local kinds = {{}}
        for path in pairs(vim.json.decode([[{json.dumps(expected)}]])) do
          vim.cmd.edit(vim.fn.fnameescape(path))
          kinds[path] = vim.bo.filetype
        end
        return kinds
    """
    assert nvim("init.lua", lua) == expected


def test_standard_input_is_checked_fixed_and_navigated(nvim, dump):
    definition, fixed = nvim(
        "-",
        """
        diagnostic('dead-element')
        at('%region_0.3,')
        return { jump('<C-]>'), change(':Hlo fix<CR>', text) }
        """,
        given=dump.read_text(),
    )
    assert definition.startswith("%region_0.3 (")
    assert "%while.7 = (s32[], f32[8]{0}) while(" in fixed


def test_unnamed_buffers_are_told_apart(nvim):
    lua = f"""
        local function scratch(module, code)
          vim.cmd.new()
          vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(module, '\\n'))
          vim.cmd.setfiletype('hlo')
          diagnostic(code)
          return vim.api.nvim_get_current_buf()
        end
        local first = scratch([[{SLIP}]], 'undefined-name')
        scratch([[{SPARE}]], 'dead-instruction')
        return {{ codes(), change(':Hlo fix<CR>', text), table.concat(lines(first), '\\n') }}
    """
    assert nvim("init.lua", lua) == [["dead-instruction"], SLIP.replace("valeu", "value"), SLIP]


def test_an_unnamed_buffer_takes_the_name_that_it_is_written_to(nvim, tmp_path):
    name, modified = nvim(
        "-",
        """
        diagnostic('dead-instruction')
        keys(':edit!<CR>')
        client()
        keys(':write<CR>')
        message('has no file')
        keys(':write kept.hlo<CR>')
        local modified = vim.bo.modified
        change(':Hlo fix<CR>', text)
        wait('the hint to go', function() return #codes() == 0 end)
        vim.cmd.write()
        return { vim.fn.expand('%'), modified }
        """,
        given=SPARE,
    )
    assert (name, modified) == ("kept.hlo", False)
    assert (tmp_path / name).read_text() == SLIP.replace("valeu", "value")
