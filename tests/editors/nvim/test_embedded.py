"""HLO in the strings of source files."""

import pytest

from tests.editors.samples import SLIP, written

CPP = f'int before = 1;\nconst char* text = R"hlo(\n{SLIP})hlo";\n'


def test_a_cpp_string_has_errors_and_hover(nvim, tmp_path):
    found, shown = nvim(
        written(tmp_path / "a_test.cc", CPP),
        "local found = diagnostic('undefined-name') at('value =') return { found, hover() }",
    )
    assert (found["lnum"], found["col"]) == (6, 24)
    assert "4 B" in shown


def test_a_dead_element_is_fixed_in_a_cpp_string(nvim, dump, tmp_path):
    fixed = nvim(
        written(tmp_path / "a_test.cc", f'auto text = R"hlo(\n{dump.read_text()})hlo";\n'),
        """
        local found = diagnostic('dead-element')
        vim.fn.cursor(found.lnum + 1, found.col + 1)
        choose('Remove')
        return change('gra', text)
        """,
    )
    assert "(s32[], f32[8]{0}, f32[5,8]{1,0}, f32[])" not in fixed
    assert fixed.startswith('auto text = R"hlo(\n') and fixed.endswith(')hlo";')


def test_a_source_is_attached_once_it_holds_hlo_and_keeps_its_own_server(nvim, tmp_path):
    lua = f"""
        vim.wait(200)
        local before = #vim.lsp.get_clients({{ _uninitialized = true }})
        vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split([[{CPP}]], '\\n'))
        vim.cmd.write()
        diagnostic('undefined-name')
        other_server({{
          renameProvider = true, documentFormattingProvider = true, documentSymbolProvider = true
        }})
        local function asked(method)
          return #vim.lsp.get_clients({{ bufnr = 0, method = 'textDocument/' .. method }})
        end
        at('before')
        local outside = {{ asked('formatting'), asked('documentSymbol'), asked('rename') }}
        at('value')
        return {{ before, outside, asked('rename'), vim.lsp.inlay_hint.is_enabled({{ bufnr = 0 }}) }}
    """
    assert nvim(written(tmp_path / "a.cc", "int x;\n"), lua) == [0, [1, 1, 1], 2, False]


@pytest.mark.parametrize(
    "name, text",
    [("a.cc", CPP), ("a.py", f'text = """\n{SLIP}"""\n'), ("a.md", f"A note.\n\n```\n{SLIP}```\n")],
)
def test_strings_are_coloured(nvim, tmp_path, name, text):
    lua = """
        diagnostic('undefined-name')
        vim.api.nvim_set_hl(0, 'hloType', { fg = 1 })
        vim.api.nvim_set_hl(0, 'hloOpcode', { fg = 2 })
        vim.api.nvim_set_hl(0, 'hloKeyword', { fg = 3 })
        return { colour('f32'), colour('negate'), colour('ROOT') }
    """
    assert nvim(written(tmp_path / name, text), lua) == [1, 2, 3]
