"""The plug-in in real, headless Neovim. Each test is what a user does, in Lua; `user.lua` has its words."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.editors.programs import PATIENCE, path_without_server
from tests.support.installed import missing, program
from tests.support.modules import DATA, ROOT
from tests.support.pass_dumps import FUSED, write_passes

SLIP = "HloModule m\n\nENTRY e {\n  value = f32[] parameter(0)\n  ROOT r = f32[] negate(valeu)\n}\n"
SPARE = SLIP.replace("valeu", "value").replace("  ROOT", "  spare = f32[] abs(value)\n  ROOT")


@pytest.fixture(scope="module")
def executable():
    found = program("nvim")
    version = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (0, 12):
        missing("Neovim is older than 0.12")
    return found


@pytest.fixture
def nvim(executable, tmp_path):
    def run(file, lua, *, init=None, server=True, given=""):
        init = init or f"vim.opt.runtimepath:prepend([[{ROOT}]])"
        (tmp_path / "init.lua").write_text(init)
        scripts = [str(Path(sys.executable).parent)] if server else []
        environment = os.environ | {
            "PATH": os.pathsep.join([*scripts, os.environ["PATH"] if server else path_without_server()]),
            "HLO_TEST": lua,
            "HLO_RESULT": str(tmp_path / "result.json"),
            "HLO_PATIENCE": str(PATIENCE),
            **{f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")},
        }
        user = Path(__file__).with_name("user.lua")
        start = f"autocmd VimEnter * ++nested lua dofile([[{user}]])"
        command = [executable, "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", start, file]
        subprocess.run(command, env=environment, cwd=tmp_path, input=given.encode(), timeout=3 * PATIENCE)
        outcome = json.loads((tmp_path / "result.json").read_text())
        assert outcome["passed"], outcome["result"]
        assert not outcome["error"]
        return outcome.get("result")

    return run


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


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


def test_hover_has_links_to_follow_but_no_addresses(nvim, dump):
    shown, landed, back = nvim(
        dump,
        """
        client()
        at('%sin.1 =')
        local shown = hover()
        change('K', vim.api.nvim_get_current_win)
        at('tuple.1')
        return { shown, jump('<CR>'), jump('<C-o>') }
        """,
    )
    assert "f32[8]" in shown
    assert "32 B" in shown
    assert "file://" not in shown
    assert re.match(r"(ROOT )?%(arg_)?tuple\.1 =", landed)
    assert back.startswith("%sin.1 =")


def test_only_real_links_lose_their_addresses(nvim):
    link = "[a](file:///a#L1,1)"
    kept = [f"`{link}`", f"`` ` {link} ``", r"\[a\](file:///a#L1,1)", f"````hlo\n```\n{link}\n````"]
    given = [*kept, f"f32[8] {link}, [b\\]](file:///b#L2,3) `"]
    lua = f"return vim.tbl_map(require('hlo.hover').shorten, vim.json.decode([=[{json.dumps(given)}]=]))"
    assert nvim("init.lua", lua) == [*kept, "f32[8] a, b\\] `"]


def test_jumps(nvim, dump):
    definition, origin, readers, python = nvim(
        dump,
        """
        client()
        at('%region_0.3,')
        local definition = jump('<C-]>')
        at('%get-tuple-element.5)')
        local origin = quickfix(':Hlo origin<CR>')
        vim.cmd.cclose()
        at('%constant.15 =')
        local readers = jump(':Hlo readers<CR>')
        at('%sin.1 =')
        return { definition, origin, readers, jump(':Hlo python<CR>') }
        """,
    )
    assert definition.startswith("%region_0.3 (")
    assert {item["line"].split()[0] for item in origin["items"]} == {"%sin.1", "%x.1"}
    assert readers.startswith("%broadcast_in_dim.3 =")
    assert python == "line_55 = 0"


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


def test_a_missing_python_file_is_named_each_time(nvim, dump):
    dump.with_name("jax_programs.py").unlink()
    said = nvim(
        dump,
        """
        client()
        at('%sin.1 =')
        return { last_message(':Hlo python<CR>'), last_message(':Hlo python<CR>') }
        """,
    )
    assert all("line 55 of jax_programs.py" in message for message in said)


def test_an_instruction_without_a_python_line_says_so(nvim, tmp_path):
    lua = "client() at('spare') return last_message(':Hlo python<CR>')"
    assert "names no Python line" in nvim(written(tmp_path / "a.hlo", SPARE), lua)


def test_interference_of_two_picked_instructions(nvim):
    answer = nvim(
        DATA / "forms" / "in-place-needs-copy.hlo",
        """
        client()
        at('table =')
        keys(':Hlo interfere<CR>')
        message('marked')
        at('updated =')
        return quickfix(':Hlo interfere<CR>')
        """,
    )
    assert re.search("table.*updated.* interfere", answer["title"])
    assert any(item["line"].startswith("ROOT both") for item in answer["items"])


def test_live_buffers_fill_the_quickfix_list(nvim):
    peak, here = nvim(
        DATA / "forms" / "copy-in-loop.hlo",
        """
        client()
        local peak = quickfix(':Hlo peak<CR>')
        vim.cmd.cclose()
        at('%zero =')
        return { peak, quickfix(':Hlo live<CR>') }
        """,
    )
    assert "peak" in peak["title"].lower()
    assert "16 KiB" in peak["items"][0]["text"]
    assert any(item["line"].startswith("%saved =") for item in peak["items"][:2])
    assert any(item["line"].startswith("%a =") for item in here["items"])
    assert not any(item["line"].startswith("%saved =") for item in here["items"])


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


def test_hints_are_on_and_lenses_run(nvim, dump):
    hints, caller, peak = nvim(
        dump,
        """
        local hints = wait('hints', function()
          local all = vim.lsp.inlay_hint.get({ bufnr = 0 })
          return all[1] and vim.inspect(all)
        end)
        at('%region_0.3 (')
        choose('caller')
        local caller = jump('grx')
        at('ENTRY')
        choose('eak')
        return { hints, caller, quickfix('grx') }
        """,
    )
    assert "160 B" in hints
    assert caller.startswith("%while.7 =")
    assert peak["items"]


def test_restart_takes_new_settings_and_the_log_opens(nvim, dump):
    codes, clients, log = nvim(
        dump,
        """
        diagnostic('dead-element')
        local first = client().id
        local severity = { ['dead-element'] = 'off', ['dead-instruction'] = 'error' }
        vim.lsp.config('hlo_lsp', { settings = { ['hlo-lsp'] = { diagnostics = { severity = severity } } } })
        keys(':Hlo restart<CR>')
        wait('the new severity', function()
          local errors = vim.diagnostic.count(0)[vim.diagnostic.severity.ERROR]
          return errors and not vim.lsp.get_client_by_id(first)
        end)
        local codes = codes()
        keys(':Hlo log<CR>')
        return { codes, #vim.lsp.get_clients(), text() }
        """,
    )
    assert "dead-element" not in codes
    assert clients == 1
    assert "hlo-lsp" in log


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


def test_reduce(nvim, tmp_path):
    lua = """
        client()
        vim.ui.input = function(_, answer) answer("grep -q ' tanh(' {}") end
        change(':Hlo reduce<CR>', vim.api.nvim_get_current_buf)
        return text()
    """
    reduced = nvim(written(tmp_path / "a.hlo", FUSED), lua)
    assert "tanh(" in reduced and "fusion" not in reduced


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


def test_the_tree_of_producers_and_users(nvim, tmp_path):
    first, opened, expanded, landed = nvim(
        written(tmp_path / "a.hlo", FUSED),
        """
        client()
        at('copy =')
        change(':Hlo graph<CR>', vim.api.nvim_get_current_buf)
        local first = lines()
        at('fusion')
        local opened = change('i', text)
        at('t.1')
        local expanded = change('o', text)
        at('e.1')
        return { first, opened, expanded, jump('<CR>') }
        """,
    )
    assert [row.split()[:2] for row in first] == [
        ["copy", "copy"],
        ["Producers"],
        ["x", "parameter"],
        ["Users"],
        ["fusion", "fusion"],
    ]
    assert "t.1  tanh  f32[4,8]  128 B" in opened and "e.1" not in opened
    assert "e.1  exponential" in expanded
    assert landed.startswith("e.1 =")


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


HEALTH = "vim.cmd.checkhealth('hlo') return wait('the report', function() return text():match('.*Log: ') end)"


def test_health(nvim, dump):
    report = nvim(dump, f"client() {HEALTH}")
    assert "OK hlo-lsp 0." in report
    assert "OK Attached to" in report


def test_a_missing_server_is_explained(nvim, dump):
    report = nvim(dump, f"keys(':Hlo fix<CR>') message('pipx install') {HEALTH}", server=False)
    assert f"pipx install {ROOT}`" in report


def test_help_tags_are_up_to_date(nvim, tmp_path):
    source = ROOT / "editors" / "nvim" / "doc"
    copy = shutil.copytree(source, tmp_path / "doc")
    assert nvim("init.lua", "vim.cmd('helptags doc | help :Hlo') return vim.fn.expand('%:t')") == "hlo.txt"
    assert (copy / "tags").read_text() == (source / "tags").read_text()


def test_one_line_installs_it_with_vim_pack(nvim, dump, tmp_path):
    origin = tmp_path / "hlo-lsp"
    for part in ("plugin", "editors/nvim"):
        shutil.copytree(ROOT / part, origin / part)
    git = [program("git"), "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "The plug-in"]):
        subprocess.run([*git, *words], check=True)
    init = f"vim.pack.add({{ '{origin.as_uri()}' }}, {{ confirm = false }})"
    assert nvim(dump, "return diagnostic('dead-element').source", init=init) == "hlo-lsp"
