import codecs
import os
import shutil
import subprocess
from argparse import Namespace

import pytest

from hlo_lsp.cli import fix as command
from tests.support.commands import run_bytes
from tests.support.fixes import fixed, sides
from tests.support.modules import ROOT
from tests.support.programs import random_module

CLEAN = "// caf\xe9\nENTRY e {\n  v = f32[3] parameter(0)\n  ROOT r = f32[3] negate(v)\n}\n"
DEAD = CLEAN.replace("  ROOT", "  spare = f32[3] abs(v)\n  ROOT")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.hlo").write_bytes(DEAD.encode())
    return tmp_path / "a.hlo"


def fix(*arguments):
    done = run_bytes("fix", *arguments)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_it_says_what_it_removed_and_then_has_nothing_to_do(path):
    assert fix(path) == (0, f"{path}: removed\n  1 instruction: spare\n", "")
    assert path.read_bytes() == CLEAN.encode()
    assert fix("--check", path.parent) == (0, "No dead code to remove in 1 file.\n", "")


def test_check_and_diff_write_nothing(path):
    assert fix("--check", path) == (1, f"{path}: would remove\n  1 instruction: spare\n", "")
    status, diff, _ = fix("--diff", path)
    assert status == 0
    assert diff.splitlines()[:3] == [f"--- {path}", f"+++ {path}", "@@ -1,6 +1,5 @@"]
    assert [line for line in diff.splitlines()[3:] if line[0] != " "] == ["-  spare = f32[3] abs(v)"]
    assert path.read_bytes() == DEAD.encode()


def test_the_diff_leaves_a_line_between_two_removed_ones_alone(path):
    path.write_text(DEAD.replace("}", "  other = f32[3] sine(v)\n}"))
    _, diff, _ = fix("--diff", path)
    changed = [line for line in diff.splitlines()[3:] if line[0] != " "]
    assert changed == ["-  spare = f32[3] abs(v)", "-  other = f32[3] sine(v)"]


@pytest.mark.skipif(not shutil.which("patch"), reason="needs the patch program")
def test_patch_applies_the_diff(tmp_path):
    texts = [random_module(seed) for seed in range(8)] + ["\ufeff" + DEAD.replace("\n", "\r\n").rstrip()]
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.hlo").write_bytes(text.encode())
    diff = run_bytes("fix", "--diff", ".", cwd=tmp_path).stdout
    subprocess.run(
        ["patch", "-p0", "--binary", "--fuzz=0"], input=diff, cwd=tmp_path, check=True, capture_output=True
    )
    assert [(tmp_path / f"{n}.hlo").read_bytes().decode() for n in range(len(texts))] == list(
        map(fixed, texts)
    )


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("latin-1"),
    ],
)
def test_the_encoding_stays_in_a_file_and_through_a_pipe(path, encode):
    path.write_bytes(encode(DEAD))
    assert fix(path)[0] == 0
    assert path.read_bytes() == run_bytes("fix", "-", given=encode(DEAD)).stdout == encode(CLEAN)


def test_links_and_permissions_stay(path):
    link = path.with_name("link.hlo")
    link.symlink_to(path.name)
    path.chmod(0o640)
    assert fix(link, path)[1].count("removed") == 1
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)
    assert path.read_bytes() == CLEAN.encode()


def test_a_failed_write_leaves_the_file_and_nothing_else(path, monkeypatch, capsys):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    assert (
        command.run(Namespace(paths=[str(path)], diff=False, check=False, embedded=False, unsafe_fixes=False))
        == 2
    )
    assert capsys.readouterr().err == f"hlo-lsp: cannot write {path}: No space left on device\n"
    assert [each.read_bytes() for each in path.parent.iterdir()] == [DEAD.encode()]


def test_a_module_with_an_error_is_left_alone(path):
    broken = DEAD.replace("negate(v)", "negate(w)")
    path.write_bytes(f"{broken}// -----\n{DEAD}".encode())
    status, _, complaints = fix(path)
    assert status == 1
    assert complaints.startswith(f"hlo-lsp: {path}:5:26: left alone because of an error")
    assert path.read_bytes() == f"{broken}// -----\n{CLEAN}".encode()


def test_a_missing_file_does_not_stop_the_others(path):
    status, _, complaints = fix(path.with_name("none.hlo"), path)
    assert (status, complaints.count("\n")) == (2, 1)
    assert path.read_bytes() == CLEAN.encode()


def test_the_manuals_example(path):
    manual = (ROOT / "docs" / "fixes.md").read_text(encoding="utf-8")
    before, after = sides(manual.split("```diff\n")[1].split("```")[0])
    path.with_name("example.hlo").write_bytes(before.encode())
    printed = run_bytes("fix", "example.hlo", cwd=path.parent).stdout.decode()
    assert f"$ hlo-lsp fix example.hlo\n{printed}```" in manual
    assert path.with_name("example.hlo").read_text() == after


@pytest.mark.parametrize(
    ("name", "before", "after"), [("a.cc", 'auto hlo = R"(', ')";\n'), ("a.hlo", "// RUN: hlo-opt %s\n", "")]
)
def test_a_test_is_fixed_only_if_asked(tmp_path, name, before, after):
    spare = "  spare = f32[] abs(x)\n"
    text = f"{before}ENTRY e {{\n  x = f32[] parameter(0)\n{spare}  ROOT y = f32[] negate(x)\n}}\n{after}"
    path = tmp_path / name
    path.write_text(text)
    status, said, _ = fix("--check", path)
    assert (
        status == 0 and said.startswith(f"Left alone {path}, as it is a test.") and "--unsafe-fixes" in said
    )
    assert fix(path)[0] == 0 and path.read_text() == text
    assert b"hlo-lsp fix" not in run_bytes("check", path).stdout
    assert fix("--unsafe-fixes", path)[0] == 0 and path.read_text() == text.replace(spare, "")
