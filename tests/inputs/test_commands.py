"""Every command, and `hlo_lsp.load`, on each form."""

import json
import lzma
import re
import shutil
from types import SimpleNamespace

import pytest

import hlo_lsp
from tests.support.commands import run
from tests.support.protos import HLO_PROTO, MODULE, PROFILE, PROTOS, TEXT, bare_python, chain, saved

DUMP = "module_0001.jit_layer"
REPORT = (PROTOS / "layer-buffer-assignment.txt").read_text()


def answer(*words):
    done = run(*words, "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def one_line(done):
    assert done.returncode in (1, 2)
    (line,) = done.stderr.splitlines()
    return line


@pytest.fixture
def log_folder(tmp_path):
    """Two hosts' profiles of one run."""
    for host in ("a", "b"):
        saved(tmp_path / "log" / "plugins" / "profile" / "run" / f"{host}.xplane.pb", PROFILE)
    return tmp_path / "log"


@pytest.fixture
def standard_output(tmp_path):
    files = {
        "before_optimizations": TEXT.replace("is_scheduled=true, ", ""),
        "cpu_after_optimizations": TEXT.replace("tanh(", "opcode-of-next-year("),
        "cpu_after_optimizations-buffer-assignment": REPORT,
        "cpu_after_optimizations-buffer-assignment-values": " from instruction: %a = f32[] add(%b, %c)\n",
    }
    parts = [
        f"*** Begin {DUMP}.{k}.txt ***\n{text}\n*** End {DUMP}.{k}.txt ***\n" for k, text in files.items()
    ]
    return saved(tmp_path / "run.log", "".join(["Step 1\n", *parts, "loss = 0.5\n"]).encode())


@pytest.mark.parametrize(
    "words",
    [["print"], ["tidy"], ["cost"], ["memory"], ["analyze"], ["graph", "x.1"], ["extract", "ynn_fusion"]],
    ids=lambda words: words[0],
)
def test_a_command_takes_a_module_of_a_profile(jaxlib, log_folder, words):
    done = run(words[0], log_folder, *words[1:], "--module", "jit_layer")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"jit_layer|ynn_fusion", done.stdout)
    assert "jit_total" not in done.stdout


def test_a_profile_lists_its_modules_once(log_folder):
    done = run("print", log_folder)
    assert done.returncode == 2
    assert sorted(re.findall(r"^ +\d+ +(\w+) ", done.stderr, re.MULTILINE)) == ["jit_layer", "jit_total"]
    assert "there is no module 'jit_f'" in run("print", log_folder, "--module", "jit_f").stderr


def test_check_and_memory_read_each_module_of_a_profile(jaxlib, log_folder):
    assert "Checked 2 files: nothing to report" in run("check", next(log_folder.rglob("a.*"))).stdout
    assert re.search(r"(?s)2 programs.*jit_layer.*jit_total", run("memory", log_folder).stdout)


def test_memory_goes_by_the_protos_buffer_assignment(jaxlib, tmp_path):
    expected = answer("memory", PROTOS / "layer.txt", "--limit", "1GiB")
    report = answer("memory", saved(tmp_path / "a", lzma.compress(HLO_PROTO)), "--limit", "1GiB")
    assert report["xla"]["total_bytes"] == expected["xla"]["total_bytes"] == 896
    assert report["verdict"] == expected["verdict"]


def test_a_text_dump_uses_the_assignment_in_its_proto_without_jaxlib(tmp_path):
    saved(tmp_path / f"{DUMP}.cpu_after_optimizations.hlo.pb", HLO_PROTO)
    shutil.copyfile(PROTOS / "layer.txt", tmp_path / f"{DUMP}.cpu_after_optimizations.txt")
    shutil.copyfile(PROTOS / "layer.snapshot.pb", tmp_path / f"{DUMP}.snapshot.-12.pb")
    python = bare_python(tmp_path / ".venv")
    assert answer("memory", tmp_path, "--python", python)["xla"]["total_bytes"] == 896
    assert "Checked 1 file" in run("check", tmp_path, "--python", python).stdout


def test_diff_compares_across_forms(jaxlib, log_folder):
    assert answer("diff", PROTOS / "layer.txt", PROTOS / "layer.snapshot.pb")["same"]
    assert answer("diff", PROTOS / "total.txt", log_folder, "--module", "jit_total")["same"]
    assert answer("diff", PROTOS / "layer.mlir", PROTOS / "layer.mlirbc")["same"]
    assert run("diff", PROTOS / "layer.txt", PROTOS / "layer_unoptimized.hlo.pb").returncode == 1


def test_history_reads_pass_protos(jaxlib, tmp_path):
    passes = {"pipeline-start": [b"tanh", b"negate", b"negate"], "cse": [b"tanh", b"negate", b"negate"]}
    for number, (name, opcodes) in enumerate({**passes, "algsimp": [b"tanh"]}.items()):
        saved(tmp_path / f"module_0002.chain.000{number}.p.after_{name}.before_x.hlo.pb", chain(opcodes, 1))
    steps = answer("history", tmp_path)
    assert [(step["pass"], step["instructions"]) for step in steps[1:]] == [("cse", 4), ("algsimp", 2)]
    assert [step["changed"] for step in steps[1:]] == [False, True]


def test_stablehlo_has_a_cost_but_is_not_checked(jaxlib):
    assert answer("cost", PROTOS / "layer.mlirbc")["total"]["flops"] == 2 * 4 * 8 * 16 + 4 * 16
    for name in ("layer.mlir", "layer.mlirbc"):
        done = run("check", PROTOS / name)
        assert done.returncode == 1
        assert "'hlo-lsp print'" in done.stdout


@pytest.mark.parametrize("command", ["fix", "format"])
def test_none_of_these_is_rewritten(tmp_path, command):
    contents = {"a.hlo": MODULE, "b.xplane.pb": PROFILE, "c.hlo.pb": HLO_PROTO[:3]}
    for name, data in contents.items():
        assert re.search("never rewritten|damaged", one_line(run(command, saved(tmp_path / name, data))))
    assert "no HLO text" in one_line(run(command, tmp_path))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == contents


@pytest.mark.parametrize("command", ["check", "memory", "analyze"])
def test_without_jaxlib_a_folder_of_protos_gets_one_line(tmp_path, command):
    for name in "abc":
        saved(tmp_path / "protos" / f"{name}.pb", MODULE)
    done = run(command, tmp_path / "protos", "--python", bare_python(tmp_path / "venv"))
    assert "does not have it. Install jaxlib" in one_line(done)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pb", HLO_PROTO[:99]),
        ("a.hlo.pb", b""),
        ("a.xplane.pb", PROFILE[:999]),
        ("a.hlo.pb.xz", b"\xfd7zXZ\0"),
    ],
    ids=["cut", "empty", "cut profile", "cut xz"],
)
def test_a_folder_with_a_damaged_file_is_not_clean(tmp_path, name, data):
    (tmp_path / "good.hlo").write_text(TEXT)
    saved(tmp_path / name, data)
    assert re.search(f"{name}: .*damaged", one_line(run("check", tmp_path)))


def test_a_folder_of_nothing_readable_is_not_clean(tmp_path):
    shutil.copy(PROTOS / "layer.mlir", tmp_path)
    assert "no HLO text in" in one_line(run("check", tmp_path))


def test_a_dump_to_standard_output_is_checked_at_its_own_lines(standard_output):
    (finding,) = answer("check", standard_output)
    assert finding["code"] == "newer-syntax"
    assert "opcode-of-next-year" in standard_output.read_text().splitlines()[finding["line"] - 1]


def test_a_dump_to_standard_output_is_a_dump_folder(standard_output):
    assert answer("memory", standard_output)["xla"]["total_bytes"] == 896
    assert (
        run("print", standard_output).stdout.strip() == TEXT.replace("tanh(", "opcode-of-next-year(").strip()
    )
    assert answer("diff", standard_output, standard_output)["same"]


def test_an_operation_that_a_log_quotes_without_names_is_read(tmp_path):
    dot = (
        "f32[8,4]{1,0} dot(f32[8,2]{1,0}, f32[2,4]{1,0}), lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    )
    config = ', backend_config={"kind": "a, b"}'
    log = tmp_path / "slow.log"
    log.write_text(
        f"E0305 10:11:12.13 77 alarm.cc:65] Trying algorithm eng0{{}} for {dot}{config} is slow...\n"
        "E0305 10:11:14.13 77 alarm.cc:133] The operation took 2.1s\n"
        f"No algorithm for {dot.replace('8,', '16,')}.\n"
    )
    assert [finding["code"] for finding in answer("check", log)] == ["wrapped-text"]
    costs = run("cost", log, "--format", "json").stdout.splitlines()
    assert [json.loads(line)["total"]["flops"] for line in costs] == [2 * 8 * 2 * 4, 2 * 16 * 2 * 4]


def test_load_takes_paths_bytes_and_jaxs_objects(jaxlib, log_folder):
    computation = SimpleNamespace(as_serialized_hlo_module_proto=lambda: MODULE)
    exported = SimpleNamespace(mlir_module_serialized=(PROTOS / "layer.mlirbc").read_bytes())
    stablehlo = (PROTOS / "layer.mlir").read_text()
    sources = [
        PROTOS / "layer.hlo.pb",
        lzma.compress(HLO_PROTO),
        TEXT.encode(),
        computation,
        exported,
        stablehlo,
    ]
    assert {hlo_lsp.load(source).name for source in sources} == {"jit_layer"}
    assert hlo_lsp.load(HLO_PROTO).memory().xla.total_bytes == 896
    for profile in (log_folder, PROFILE):
        assert hlo_lsp.load(profile, module="jit_layer").memory().xla.total_bytes == 896
        with pytest.raises(hlo_lsp.HloError, match=r"(?s)2 modules.*module=.*jit_total"):
            hlo_lsp.load(profile)
    with pytest.raises(hlo_lsp.HloError, match="cut short"):
        hlo_lsp.load(HLO_PROTO[:99])


def test_what_a_dumps_text_cannot_show_is_no_difference(tmp_path):
    """A dump has `t#0` for each element, and `{...}` for a large constant."""
    start = "HloModule m\nENTRY e {\n  %t = (f32[2], f32[2]) parameter(0)\n"
    dump = "  %c = f32[2] constant({...})\n  %a = f32[2] add(%t#0, %c)\n  ROOT %b = f32[2] add(%t#0, %a)\n}\n"
    whole = dump.replace("{...}", "{1, 2}").replace("%t#0", "%used")
    elements = (
        '  %used = f32[2] get-tuple-element(%t), index=0, frontend_attributes={is_spmd_generated="true"}\n'
        "  %unused = f32[2] get-tuple-element(%t), index=1\n"
    )
    first, second = (saved(tmp_path / "a.hlo", (start + dump).encode()), tmp_path / "b.hlo")
    second.write_text(start + elements + whole)
    assert run("diff", first, second).returncode == run("diff", second, first).returncode == 0
    second.write_text(start + elements + whole.replace("add(%used, %a)", "add(%unused, %a)"))
    assert run("diff", first, second).returncode == 1


def test_an_assignment_fits_although_async_shorthand_hides_the_names_in_it(tmp_path):
    """jaxlib prints `all-gather-start` for an async-start that calls an all-gather."""
    (tmp_path / "a.txt").write_text(
        "HloModule m, is_scheduled=true\nENTRY e {\n  x = f32[2] parameter(0)\n"
        "  start = ((f32[2]), f32[4]) all-gather-start(x), replica_groups={{0,1}}, dimensions={0}\n"
        "  ROOT done = f32[4] all-gather-done(start)\n}\n"
    )
    (tmp_path / "a-buffer-assignment.txt").write_text(
        "allocation 0: size 8, parameter 0:\n value: <0 x @0> (size=8,offset=0): f32[2]\n"
        "allocation 1: size 16, maybe-live-out:\n value: <1 all-gather.1 @0> (size=16,offset=0): f32[4]\n"
    )
    assert answer("memory", tmp_path / "a.txt")["xla"]["total_bytes"] == 24
