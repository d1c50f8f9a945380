"""Installing, settings, health and help."""

import shutil
import subprocess

from tests.support.installed import program
from tests.support.modules import ROOT

HEALTH = "vim.cmd.checkhealth('hlo') return wait('the report', function() return text():match('.*Log: ') end)"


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
