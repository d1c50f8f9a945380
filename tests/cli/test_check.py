import json
import os
import pty
import resource
import subprocess
import sys

import pytest

from hlo_lsp import __version__
from tests.support.commands import run
from tests.support.modules import DATA, ROOT

DEAD = "ENTRY e {\n  v = f32[3] parameter(0)\n  spare = f32[3] abs(v)\n  ROOT r = f32[3] negate(v)\n}\n"
BROKEN = DEAD.replace("spare", "v")


def found(*arguments, **options):
    return json.loads(run("check", "--format", "json", *arguments, **options).stdout)


def test_an_error_shows_its_text_and_the_other_place():
    done = run("check", "-", "--ignore", "dead-instruction", given=BROKEN)
    assert done.returncode == 1
    assert done.stdout == (
        "error[duplicate-name]: 'v' is already defined in this computation\n"
        " --> -:3:3\n"
        "  |\n"
        "2 |   v = f32[3] parameter(0)\n"
        "  |   - First defined here\n"
        "3 |   v = f32[3] abs(v)\n"
        "  |   ^\n"
        "\n"
        "Checked 1 file: 1 error.\n"
    )


def test_json_counts_from_one():
    (item,) = found("-", given=DEAD)
    assert item.pop("message")
    place = {"path": "-", "line": 3, "column": 3, "end_line": 3, "end_column": 24}
    assert item == place | {"severity": "hint", "code": "dead-instruction"}


def test_codes_can_be_ignored_or_raised():
    assert found("-", "--ignore", "dead-instruction,interference", given=DEAD) == []
    assert run("check", "-", given=DEAD).returncode == 0
    assert run("check", "-", "--severity", "dead-instruction=error", given=DEAD).returncode == 1
    done = run("check", "-", "--ignore", "dead-instructions", given=DEAD)
    assert done.returncode == 2
    assert "did you mean 'dead-instruction'" in done.stderr


def test_a_missing_file_gets_one_line_and_the_others_are_checked(tmp_path):
    done = run("check", tmp_path / "gone.hlo", "-", "--format", "json", given=DEAD)
    assert (done.returncode, len(json.loads(done.stdout))) == (2, 1)
    assert done.stderr == f"hlo-lsp: cannot read {tmp_path / 'gone.hlo'}: No such file or directory\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1"])
def test_every_encoding_gives_the_same(tmp_path, encoding):
    (tmp_path / "a.hlo").write_bytes(("// größe\r\n" + DEAD.replace("\n", "\r\n")).encode(encoding))
    assert [(item["line"], item["code"]) for item in found(tmp_path)] == [(4, "dead-instruction")]


def test_a_folder_is_searched_by_content(tmp_path):
    (tmp_path / "inner").mkdir()
    for name in ("inner/module_0001.txt", "no-extension", "a.hlo"):
        (tmp_path / name).write_text(DEAD)
    (tmp_path / "test.py").write_text(f'TEXT = """\n{DEAD}"""\n')
    (tmp_path / "a.hlo.pb").write_bytes(bytes(range(256)))
    (tmp_path / "b.hlo").write_text("module @jit_f {\n}\n")
    for report in (DATA / "jax").glob("*dead_carry*optimizations-*"):
        (tmp_path / report.name).write_bytes(report.read_bytes())
    paths = [os.path.relpath(item["path"], tmp_path) for item in found(tmp_path)]
    assert paths == ["a.hlo", "no-extension", "inner/module_0001.txt"]


def test_many_large_files_keep_their_order_and_show_progress_on_a_terminal(tmp_path):
    for n in range(4):
        (tmp_path / f"{n}.hlo").write_text(DEAD + "// padding\n" * 20_000)
    terminal, attached = pty.openpty()
    command = [sys.executable, "-m", "hlo_lsp", "check", "--format", "json", tmp_path]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=attached, cwd=ROOT, env=os.environ | {"TERM": "xterm"}
    )
    os.write(attached, b"\n")
    assert [item["path"][-5:] for item in json.loads(done.stdout)] == [f"{n}.hlo" for n in range(4)]
    assert b"Checking" in os.read(terminal, 4000)


def test_long_lines_are_cut_and_control_characters_defused():
    done = run("check", "-", given=DEAD.replace("negate(v)", f"negate(/* {'x' * 5000} \x1b[2J */ w)"))
    assert max(map(len, done.stdout.splitlines())) < 130
    assert "\x1b" not in done.stdout
    assert "*/ w)" in done.stdout


def _capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def nested_calls(depth):
    callers = "".join(
        f"level{n + 1} {{ ROOT r = f32[] call(), to_apply=level{n} }}\n" for n in range(depth - 1)
    )
    return "HloModule m\nlevel0 { ROOT r = f32[] constant(0) }\n" + callers


NESTED = {
    "shape": lambda n: f"ENTRY e {{\n  p = {'(' * n}f32[]{')' * n} parameter(0)\n}}",
    "operands": lambda n: (
        f"ENTRY e {{\n  p = f32[] parameter(0)\n  r = {'negate(' * (n - 1)}p{')' * (n - 1)}\n}}"
    ),
    "literal": lambda n: (
        f"ENTRY e {{\n  c = f32[{','.join('1' * min(n, 2000))}] constant({'{' * n}0{'}' * n})\n}}"
    ),
    "config": lambda n: f"ENTRY e {{\n  c = f32[] constant(0), backend_config={'{' * n}{'}' * n}\n}}",
    "calls": lambda n: nested_calls(min(n, 3000)),
}


@pytest.mark.parametrize("kind", NESTED)
def test_nesting_up_to_the_limit_is_read_and_past_it_refused(kind):
    assert [
        item
        for item in found("-", given=NESTED[kind](1000), preexec_fn=_capped)
        if item["severity"] == "error"
    ] == []
    for depth in (1002, 2_000_000):
        (item,) = found("-", given=NESTED[kind](depth), preexec_fn=_capped)
        assert (item["code"], item["line"]) == ("too-large", 1)


def test_a_file_past_the_size_limit_is_not_read(tmp_path):
    with open(tmp_path / "huge.hlo", "wb") as file:
        file.truncate(2**31)
    assert [item["code"] for item in found(tmp_path / "huge.hlo", preexec_fn=_capped)] == ["too-large"]


def test_version_and_bad_calls():
    assert run("--version").stdout == f"hlo-lsp {__version__}\n"
    assert run("check").returncode == 2
    assert run("nonsense").returncode == 2
