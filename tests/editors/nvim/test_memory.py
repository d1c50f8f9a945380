"""Interference and live buffers."""

import re

from tests.support.modules import DATA, jax_dump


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


def test_a_line_of_xlas_buffer_assignment_leads_to_its_instruction(nvim):
    line = nvim(
        jax_dump("*dead_carry*-buffer-assignment.txt"),
        """
        vim.fn.search('value: .* copy.7 ')
        keys('<C-]>')
        return vim.api.nvim_get_current_line():sub(vim.fn.col('.'))
        """,
    )
    assert re.match(r"%?copy.7 = ", line)
