import json
import re
import tracemalloc

import pytest

import hlo_lsp
from tests.support.analysed import text_of
from tests.support.commands import run
from tests.support.modules import DATA

OVERLAPPED = DATA / "liveness" / "overlapped_scheduled.hlo"


def written(folder, text):
    path = folder / "m.hlo"
    path.write_text(text)
    return path


def test_json():
    done = run("analyze", "--format", "json", "--interference", OVERLAPPED)
    assert (done.returncode, done.stderr) == (0, "")
    found = json.loads(done.stdout)
    assert (found["path"], found["module"], found["scheduled"]) == (
        str(OVERLAPPED),
        "overlapped_scheduled",
        True,
    )
    assert (found["peak_bytes"], found["peak_step"]) == (4 * 168, 3)
    assert found["schedule"] == ["main/param", "main/negate", "main/exp", "main/add"]
    assert found["values"]["main/negate{}"] == {
        "phi": False,
        "live_out": False,
        "bytes": 168,
        "buffer": 1,
        "range": [1, 3],
        "positions": ["main/negate{}"],
        "uses": [["main/add", 0, []]],
    }
    assert found["interference"] == [["main/param{}", "main/negate{}"], ["main/negate{}", "main/exp{}"]]


def test_one_line_a_module(tmp_path):
    path = written(tmp_path, "// -----\n".join([text_of("ROOT x = V parameter(0)")] * 2))
    lines = run("analyze", "--format", "json", path, OVERLAPPED).stdout.splitlines()
    assert [json.loads(line)["module"] for line in lines] == ["m", "m", "overlapped_scheduled"]
    assert "interference" not in json.loads(lines[0])


def test_table():
    text = run("analyze", "--interference", OVERLAPPED).stdout
    assert "4 values in 4 buffers\nPeak: 672 B at step 3 of 4 (main/add)\n\n" in text
    assert re.search(r"(?m)^  main/param\{\} +9 +f32\[42\] +168 +0 +0-4 +exp +read-only$", text)
    assert "Interference: 2 pairs\n  main/param{} with main/negate{}\n" in text


def test_says_what_is_an_estimate():
    text = run("analyze", DATA / "forms" / "call-diamond.hlo").stdout
    assert "are estimates" in text
    assert "call sites are merged" in text


def test_a_module_with_errors_is_still_analysed(tmp_path):
    done = run("analyze", written(tmp_path, text_of("x = V parameter(0)\n ROOT r = V negat(x)")))
    assert done.returncode == 1
    assert "main/r{}" in done.stdout
    assert "has errors" in done.stderr


def test_an_array_too_large_for_xla(tmp_path):
    shape = f"f32[{','.join(['999999999999'] * 600)}]"
    done = run("analyze", "--format", "json", written(tmp_path, text_of(f"ROOT x = {shape} parameter(0)")))
    assert (done.returncode, json.loads(done.stdout)["peak_bytes"]) == (1, 2**63)


def test_what_cannot_be_analysed_gets_one_line(tmp_path):
    for path, status in ((DATA / "forms" / "textproto-as-hlo.hlo", 1), (tmp_path / "absent.hlo", 2)):
        done = run("analyze", path)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)


def test_too_many_values_for_pairs(tmp_path):
    chain = "v0 = V parameter(0)\n" + "".join(f"v{n + 1} = V negate(v{n})\n" for n in range(2000))
    done = run("analyze", "--format", "json", "--interference", written(tmp_path, text_of(chain)))
    assert (done.returncode, json.loads(done.stdout)["interference"]) == (2, None)
    assert "2,001 values are too many" in done.stderr


def nested(depth):
    lines = [f"t{n} = {'(' * n}f32[4]{')' * n} tuple(t{n - 1})" for n in range(1, depth + 1)]
    return "ENTRY e {\nt0 = f32[4] parameter(0)\n" + "\n".join(lines) + "\n}\n"


def test_nested_tuples_take_little_memory():
    """Keeping every index would take 12 MB at this depth, and 1.3 GB at the deepest."""
    module = hlo_lsp.load(nested(200))
    tracemalloc.start()
    try:
        assert "201 values in 201 buffers" in str(module.analyze())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 6e6


def test_json_refuses_indices_past_its_limit():
    done = run("analyze", "-", "--format", "json", given=nested(500))
    assert (done.returncode, done.stdout) == (2, "")
    assert "the limit is 20,000,000" in done.stderr


@pytest.mark.parametrize("command", ["analyze", "memory"])
def test_a_short_text_that_stands_for_millions_of_values_is_refused(command):
    lines = [f"t{n + 1} = tuple(t{n}, t{n})" for n in range(15)] + [f"c{n} = copy(t15)" for n in range(20)]
    done = run(command, "-", given="ENTRY e {\nt0 = f32[4] parameter(0)\n" + "\n".join(lines) + "\n}\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert "The limit is 1,000,000" in done.stderr
