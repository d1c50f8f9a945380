"""Hover, jumps, hints, lenses and the tree of producers and users."""

import json
import re

from tests.editors.samples import SPARE, written
from tests.support.pass_dumps import FUSED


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
