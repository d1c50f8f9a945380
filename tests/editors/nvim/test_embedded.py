"""HLO in the strings of source files."""

import pytest

from tests.editors.samples import SLIP, written
from tests.support.installed import program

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


def test_beside_clangd_each_server_answers_for_its_own_language(nvim, tmp_path):
    lua = f"""
        local command = {{ [[{program("clangd")}]], '--log=error', '--background-index=0' }}
        vim.lsp.start({{ name = 'clangd', cmd = command }})
        local found = {{ diagnostic('undefined-name').lnum, diagnostic('undeclared_var_use').lnum }}
        at('value =')
        local of_hlo = hover()
        vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
        at('before')
        local of_cpp = hover()
        local function rename(name)
          return change((':lua vim.lsp.buf.rename("%s")<CR>'):format(name), text)
        end
        rename('first')
        at('value =')
        rename('other')
        at('other");')
        return {{ found, of_hlo, of_cpp, rename('given') }}
    """
    look_up = 'int FindInstruction(const char*), found = FindInstruction("value");\n'
    text = CPP + look_up + "int after = before + unknown;\n"
    found, of_hlo, of_cpp, renamed = nvim(written(tmp_path / "a_test.cc", text), lua)
    assert found == [6, text.count("\n") - 1]
    assert "4 B" in of_hlo and "int before = 1" in of_cpp and "4 B" not in of_cpp
    assert renamed + "\n" == text.replace("before", "first").replace("value", "given")
