"""`check` on a project's tree: what the text shows, and `--since`."""

import json
import subprocess

import pytest

from tests.support.commands import run

DEAD = "ENTRY e {\n  x = f32[4] parameter(0)\n  spare = f32[4] abs(x)\n  ROOT r = f32[4] negate(x)\n}\n"
WRONG = "ENTRY e {\n  x = f32[4] parameter(0)\n  ROOT r = f32[5] negate(x)\n}\n"


def cpp(name, module):
    return f'TEST(T, {name}) {{\n  Run(R"(HloModule {name}\n{module})");\n}}\n'


def test_notes_and_hints_are_only_counted_in_a_test_and_in_a_folder(tmp_path):
    for name, text in {"a_test.cc": cpp("A", DEAD) + cpp("B", WRONG), "b.hlo": DEAD, "c.hlo": DEAD}.items():
        (tmp_path / name).write_text(text)
    text = run("check", "--embedded", ".", "./c.hlo", cwd=tmp_path).stdout
    assert (text.count("error["), text.count("hint[")) == (1, 1) and "c.hlo:3" in text
    assert "1 error, 3 hints.\nNotes, hints and dead code were only counted" in text
    assert run("check", "--embedded", "--all", ".", cwd=tmp_path).stdout.count("hint[") == 3


@pytest.fixture
def git(tmp_path):
    def git(*arguments):
        author = "-c", "user.name=a", "-c", "user.email=a@example.com"
        subprocess.run(["git", *author, *arguments], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    return git


def test_since_reports_only_what_is_new(tmp_path, git):
    folder = tmp_path / "a é"
    folder.mkdir()
    for name, text in {
        "a_test.cc": cpp("A", WRONG),
        "same.hlo": WRONG,
        "old.hlo": "// Old.\n" + WRONG,
    }.items():
        (folder / name).write_text(text)
    git("add", ".")
    git("commit", "-m", "First")
    git("mv", "a é/old.hlo", "a é/moved.hlo")
    (folder / "a_test.cc").write_text(cpp("New", WRONG) + cpp("A", WRONG))
    (folder / "untracked.hlo").write_text(WRONG)
    done = run("check", "--embedded", "--since", "HEAD", "--format", "json", ".", cwd=folder)
    places = [(each["path"][2:], each["line"]) for each in json.loads(done.stdout)]
    assert (done.returncode, places) == (1, [("a_test.cc", 5), ("untracked.hlo", 3)])
    done = run("check", "--since", "HEAD", "same.hlo", "moved.hlo", cwd=folder)
    assert (done.returncode, done.stdout) == (
        0,
        "Checked 2 files for what is new since HEAD: nothing to report.\n",
    )


def test_since_refuses_an_unknown_revision(tmp_path, git):
    (tmp_path / "a.hlo").write_text(WRONG)
    done = run("check", "--since=--output=x", "a.hlo", cwd=tmp_path)
    assert done.returncode == 2 and "has no revision '--output=x'" in done.stderr


def test_dead_code_in_a_folder_is_shown_once_it_is_given_a_severity(tmp_path):
    pair = "  t = (f32[4], f32[4]) tuple(x, spare)\n  ROOT r = f32[4] get-tuple-element(t), index=0\n}\n"
    (tmp_path / "a.hlo").write_text(DEAD.partition("  ROOT")[0] + pair)
    text = run("check", tmp_path).stdout
    assert "1 warning" in text and "[dead-element]" not in text
    assert "warning[dead-element]" in run("check", "--severity", "dead-element=warning", tmp_path).stdout
