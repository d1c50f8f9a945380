"""Colours, comments, indentation, completion and reading mode."""

import re

from tests.editors.samples import SPARE, written
from tests.support.modules import ROOT

WRAPPED = """HloModule m

// A brace in a comment: {
ENTRY e (a: f32[2],
         b: f32[2]) -> f32[2] {
  a = f32[2] parameter(0), metadata={op_name="{("}
  c = f32[2,1] constant({
    {1},
    {2}
  })
  b = f32[2] parameter(1),
      sharding={replicated}
  d = f32[2]
      negate(b), backend_config={
        "outer":{
          "inner":[1]
        }
      }
  ROOT r = f32[2] add(a,
                      b)
}"""


def test_colours_comments_and_completion_of_commands(nvim, dump):
    groups, commented, completed = nvim(
        dump,
        """
        local groups = {}
        for word in ('ENTRY main.5 f32[5 sine( direction LT region_0.3, "x"'):gmatch('%S+') do
          at(word)
          table.insert(groups, vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name'))
        end
        at('%sin.1 =')
        return { groups, jump('gcc'), vim.fn.getcompletion('Hlo re', 'cmdline') }
        """,
    )
    kinds = "Keyword Computation Type Opcode Attribute Choice Computation String"
    assert groups == [f"hlo{kind}" for kind in kinds.split()]
    assert commented.startswith("// %sin.1 =")
    assert completed == ["readers", "reading", "reduce", "restart"]


def test_indentation(nvim, dump):
    kept, mended, wrapped, typed = nvim(
        dump,
        f"""
        keys('gg=G')
        local kept = text()
        keys(':%left 3<CR>gg=G')
        local mended = text()
        vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split([[{WRAPPED}]], '\\n'))
        keys('gg=G')
        local wrapped = text()
        keys('ggcGENTRY e {{<Esc>oa = f32[] parameter(0)<CR>}}<CR>next<Esc>')
        return {{ kept, mended, wrapped, text() }}
        """,
    )
    assert kept == mended == dump.read_text().removesuffix("\n")
    assert wrapped == WRAPPED
    assert typed == "ENTRY e {\n  a = f32[] parameter(0)\n}\nnext"


def test_completion_reopens_inside_an_accepted_opcode(nvim, tmp_path):
    lua = """
        vim.o.completeopt = 'menuone,noinsert'
        vim.lsp.completion.enable(true, client().id, 0)
        at('spare')
        return insert('ob = f32[] negat<Cmd>lua vim.lsp.completion.get()<CR>', 'negate', '<C-y>', 'value')
    """
    assert "b = f32[] negate(" in nvim(written(tmp_path / "a.hlo", SPARE), lua)


def test_the_manuals_tab_key_opens_completion_at_the_next_stop(nvim, tmp_path):
    blocks = re.findall(r"```lua\n(.*?)```", (ROOT / "docs" / "neovim.md").read_text(), re.DOTALL)
    (mapping,) = (block for block in blocks if "<Tab>" in block)
    lua = f"""
        {mapping}
        vim.o.completeopt = 'menuone,noinsert'
        vim.lsp.completion.enable(true, client().id, 0)
        at('spare')
        local start = 'ob = f32[] ad<Cmd>lua vim.lsp.completion.get()<CR>'
        return insert(start, 'add', '<C-y>', 'value', '<C-y><Tab>', 'spare')
    """
    assert re.search(r"add\(\w+, \)", nvim(written(tmp_path / "a.hlo", SPARE), lua))


def test_reading_mode_hides_metadata_until_it_is_left(nvim, dump):
    plain, read, options, modified = nvim(
        dump,
        """
        client()
        vim.o.columns, vim.o.lines = 400, 200
        local plain = screen()
        keys(':Hlo reading<CR>')
        local read = wait('less text', function() return not screen():find('metadata') and screen() end)
        keys(':Hlo reading<CR>')
        wait('the text again', function() return screen():find('metadata') end)
        return { plain, read, { vim.wo.wrap, vim.wo.conceallevel }, vim.bo.modified }
        """,
    )
    assert "metadata=" in plain and "FileLocations" in plain
    assert "%sin.1 =" in read and "FileLocations" not in read
    assert (options, modified) == ([True, 0], False)
