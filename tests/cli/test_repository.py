"""The command line among a repository's checks: source files, output formats and shared settings."""

import json
import re
import shutil

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.cli.files import is_excluded, settings_for
from tests.support.commands import run
from tests.support.modules import ROOT

WRONG = "HloModule m\nENTRY e {\n  ROOT r = f32[] negate(nothing)\n}"
DEAD = "HloModule m\nENTRY e {\n  a = f32[] constant(1)\n  ROOT b = f32[] constant(2)\n}"


def rows(*arguments, cwd):
    return json.loads(run("check", "--format", "json", *arguments, cwd=cwd).stdout)


def test_a_folder_search_takes_source_files_only_when_asked(tmp_path):
    (tmp_path / "a_test.cc").write_text(f'auto a = R"({WRONG})";')
    (tmp_path / "plain.py").write_text("a = 1")
    assert rows(".", cwd=tmp_path) == []
    done = run("check", "--embedded", ".", cwd=tmp_path)
    assert done.returncode == 1
    assert "a_test.cc:3:25" in done.stdout and "Checked 1 file" in done.stdout


def test_a_saved_notebook_is_read_at_its_own_positions(tmp_path):
    sources = [f'hlo = """\n{WRONG}"""', f"It's:\n```hlo\n{WRONG}\n```"]
    cells = [{"source": text.splitlines(True), "outputs": [{"text": ['"""\n']}]} for text in sources]
    text = json.dumps({"cells": cells}, indent=1)
    (tmp_path / "a.ipynb").write_text(text)
    found = [
        text.split("\n")[row["line"] - 1][row["column"] - 1 : row["end_column"] - 1]
        for row in rows("a.ipynb", cwd=tmp_path)
    ]
    assert found == ["nothing", "nothing"]


def test_fix_edits_only_inside_whole_modules(tmp_path):
    spared = f'// hlo-lsp: ignore\nauto b = R"({WRONG})";\n// hlo-lsp: ignore\nauto c = R"({DEAD})";\n'
    spared += f'auto d = R"({DEAD})" + More();\nauto e = R"({DEAD.replace("f32", "$0")})";\n'
    text = f'int  x ;\nauto a = R"({DEAD})"; // Why.\n{spared}'
    (tmp_path / "a.cc").write_text(text)
    assert run("fix", "--unsafe-fixes", "a.cc", cwd=tmp_path).returncode == 0
    assert (tmp_path / "a.cc").read_text() == text.replace("  a = f32[] constant(1)\n", "", 1)


def test_format_edits_only_inside_strings_and_keeps_their_margin(tmp_path):
    text = 'int  x ;\n  auto a = R"(\n    ENTRY e {\n      ROOT b = f32[] constant(2)\n    }\n  )";\n'
    (tmp_path / "a.cc").write_text(text.replace("      ROOT b =", "ROOT b   ="))
    assert run("format", "a.cc", cwd=tmp_path).returncode == 0
    assert (tmp_path / "a.cc").read_text() == text


def test_github_and_sarif(tmp_path):
    (tmp_path / "a, b.hlo").write_text(WRONG)
    assert run("check", "--format", "github", ".", cwd=tmp_path).stdout == (
        "::error title=hlo-lsp (undefined-name),file=a%2C b.hlo,line=3,endLine=3,col=25,endColumn=31"
        "::No instruction in 'e' is named 'nothing'\n"
    )
    done = run("check", "--format", "sarif", ".", cwd=tmp_path)
    [report] = json.loads(done.stdout)["runs"]
    [result] = report["results"]
    assert (done.returncode, result["level"]) == (1, "error")
    assert result["ruleId"] in {rule["id"] for rule in report["tool"]["driver"]["rules"]}
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b.hlo"},
        "region": {"startLine": 3, "startColumn": 25, "endLine": 3, "endColumn": 32},
    }


def test_the_nearest_settings_count_and_flags_win(tmp_path):
    for folder in ("", "other", "own"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "a.hlo").write_text(WRONG)
        (tmp_path / folder / "pyproject.toml").write_text(
            '[tool.hlo-lsp.diagnostics.severity]\nundefined-name = "hint"'
        )
    (tmp_path / "other" / "pyproject.toml").write_text('[project]\ndependencies = ["hlo-lsp"]')
    (tmp_path / "own" / "hlo-lsp.toml").write_text("version = 1")
    assert [row["severity"] for row in rows(".", cwd=tmp_path)] == ["hint", "hint", "error"]
    assert {row["severity"] for row in rows(".", "--severity", "undefined-name=warning", cwd=tmp_path)} == {
        "warning"
    }


@pytest.mark.parametrize(
    "entry", re.findall("entry: hlo-lsp (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
)
def test_every_hook_honours_exclude(tmp_path, entry):
    text = WRONG.replace("  ROOT", "ROOT")
    (tmp_path / "hlo-lsp.toml").write_text('exclude = ["wrong_*"]')
    path = tmp_path / "wrong_a.hlo"
    path.write_text(text)
    assert run(*entry.split(), path.name, cwd=tmp_path).returncode == 0
    assert path.read_text() == text
    # Without the hook's flag, a file that is named is handled.
    assert run(entry.split()[0], path.name, cwd=tmp_path).returncode == 1 or path.read_text() != text


def test_an_excluded_folder_stays_so_with_settings_of_its_own(tmp_path):
    (tmp_path / "hlo-lsp.toml").write_text('exclude = ["third_party"]')
    vendored = tmp_path / "third_party"
    vendored.mkdir()
    (vendored / "hlo-lsp.toml").write_text("version = 1")
    (vendored / "a.hlo").write_text(WRONG)
    assert rows("--force-exclude", "third_party/a.hlo", cwd=tmp_path) == []
    assert len(rows(".", cwd=vendored)) == 1


def test_version_1_is_still_read(tmp_path):
    shutil.copy(ROOT / "tests/data/settings/version-1.toml", tmp_path / "hlo-lsp.toml")
    settings = settings_for(str(tmp_path / "a.hlo"))
    assert settings.diagnostics.severity == {"dead-element": "error", "dead-instruction": "off"}
    assert settings.inlay_hints.last_uses and not settings.code_lens.peak and not settings.embedded.enabled
    assert settings.source_map == {"/job": str(tmp_path / "src")}
    names = ("x/third_party/a.hlo", "tests/wrong_a.hlo", "x/tests/wrong_a.hlo")
    assert [is_excluded(str(tmp_path / name)) for name in names] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("version = 2\nnew = 1", "version 2.*upgrade"),
        ("version = '1'", "whole number"),
        ("a = ", "Invalid value"),
        ("exclude = 'a'", "list of strings"),
        ("inlay-hints.lastUses = true", "did you mean 'last-uses'"),
        ("code-lens = true", "'code-lens' must be a table"),
        ("embedded.enabled = 0", "true or false"),
        ("diagnostics.severity.sintax = 'off'", "did you mean 'syntax'"),
        ("diagnostics.severity.syntax = 'loud'", "must be one of"),
    ],
)
def test_wrong_settings_are_refused_with_the_reason(tmp_path, text, reason):
    (tmp_path / "hlo-lsp.toml").write_text(text)
    with pytest.raises(Refused, match=f"hlo-lsp.toml: .*{reason}"):
        settings_for(str(tmp_path / "a.hlo"))
