import gzip
import json
import re

import pytest

from hlo_lsp.reports.source import Provenances
from tests.support.commands import run
from tests.support.modules import DATA, jax_dump, module_of

COLLECTIVES = (DATA / "cost" / "collectives.hlo").read_text()
SHARDY = 'HloModule f, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["data"=2, "model"=2]>}}\n'
NAMED = "HloModule f\nx = f32[8] parameter(0), sharding={mesh['data'=2,'model'=2], [{'data'}]}\n"


def report(path="-", text=None):
    done = run("cost", path, "--format", "json", given=text)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def by_name(data):
    return {row["names"][0].rpartition("/")[2]: row for row in data["collectives"]}


def test_a_transfer_is_listed_once_with_all_that_carries_it():
    rows = by_name(report(text=COLLECTIVES))
    assert {name: (r["kind"], r["bytes"], r["runs"], r["overlapped"]) for name, r in rows.items()} == {
        "shuffle": ("all-to-all", 4096, 4, False),
        "gather.1": ("all-gather", 64, 1, False),
        "scatter": ("reduce-scatter", 32, 1, False),
        "reduce-start": ("all-reduce", 32, 1, False),
        "short-start": ("all-to-all", 32, 1, False),
        "permute": ("collective-permute", 32, 1, False),
    }
    assert " ".join(rows["gather.1"]["names"]) == (
        "begins/gather.1 main/begin continues/gather.2 main/middle ends/gather.3 main/end"
    )
    assert rows["scatter"]["names"] == ["wrapped/scatter", "main/start", "main/done"]
    assert rows["short-start"]["names"] == ["main/short-start", "main/short-done"]
    assert rows["scatter"]["replica_groups"] == [[0, 1], [2, 3]]
    assert (rows["reduce-start"]["replica_groups"], rows["reduce-start"]["devices"]) == ([], [[0, 1, 2, 3]])
    assert rows["permute"]["devices"] == [[0, 2], [2, 0]]


def gathering(*lines, config="{}", size=16384):
    """Each `start N` gathers 512 MiB over 4 devices, which takes an H100 1.4 ms."""
    steps = {
        "start": "start{0} = (bf16[4096,16384], bf16[16384,16384]) all-gather-start(x), dimensions={{0}}, "
        "replica_groups={{{{0,1,2,3}}}}, backend_config={1}",
        "done": "d{0} = bf16[16384,16384] all-gather-done(start{0})",
        "add": "a{0} = s32[] add(n, n)",
        "dot": "dot{0} = bf16[{2},8192] dot(a, b), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}",
    }
    body = "\n".join(steps[line.split()[0]].format(line.split()[1], config, size) for line in lines)
    return f"""HloModule m, is_scheduled=true, replica_count=4
        ENTRY main {{
          x = bf16[4096,16384] parameter(0)
          a = bf16[{size},8192] parameter(1)
          b = bf16[8192,8192] parameter(2)
          n = s32[] parameter(3)
          {body}
        }}"""


def overlap_of(text):
    return [
        (row["overlapped"], round(row["overlapped_share"], 1)) for row in report(text=text)["collectives"]
    ]


def test_overlap_is_claimed_only_as_far_as_the_work_covers_the_transfer():
    assert overlap_of(gathering("start 1", "add 1", "done 1")) == [(False, 0)]
    assert overlap_of(gathering("start 1", "dot 1", "done 1", size=2048)) == [(False, 0.3)]
    assert overlap_of(gathering("start 1", "dot 1", "done 1")) == [(True, 1)]
    assert overlap_of(gathering("dot 1", "start 1", "done 1", "dot 2")) == [(False, 0)]


def test_transfers_share_the_work_that_hides_them():
    text = gathering("start 1", "start 2", "dot 1", "done 1", "done 2", size=10240)
    assert overlap_of(text) == [(True, 1), (False, 0.3)]


def test_a_start_that_the_backend_made_synchronous_is_not_overlapped():
    config = '{"collective_backend_config":{"is_sync":true}}'
    assert overlap_of(gathering("start 1", "dot 1", "done 1", config=config)) == [(False, 0)]


def test_overlap_is_estimated_for_the_device_beside_the_dump(tmp_path):
    dump = tmp_path / "module_0001.jit_f.sm_8.0_gpu_after_optimizations.txt"
    dump.write_text(gathering("start 1", "dot 1", "done 1", size=2048))
    assert "26% overlapped with compute (our estimate, assuming the H100)" in run("cost", str(dump)).stdout
    description = 'device_description_str: "NVIDIA A100-SXM4-80GB"'
    (tmp_path / "module_0001.jit_f.gpu_target_config.pbtxt").write_text(description)
    assert "53% overlapped with compute (our estimate for the A100 80GB)" in run("cost", str(dump)).stdout


def test_a_row_has_xlas_figures_and_the_total_has_the_true_ones():
    found = report(text=gathering("start 1", "done 1"))
    done = found["instructions"]["main/d1"]
    assert (done["bytes"], done["corrected"]["bytes"]) == (2**29 + 16, 0)
    assert found["total"]["bytes"] == 2**27 + 2**29


@pytest.mark.parametrize(
    ("caller", "inside", "phase"),
    [
        ("while", "transpose(jvp(net))/while/body/checkpoint/rematted_computation", "backward"),
        ("while", "jvp(net)/while/body", "forward"),
        ("while", "while/body/transpose(jvp(net))", "other"),  # It accumulates gradients.
        ("call", "transpose(jvp(net))/checkpoint/rematted_computation", "recomputed"),
        ("conditional", "transpose(jvp(net))/cond/branch_0_fun", "backward"),
        ("fusion", "transpose(jvp(net))", "backward"),
    ],
)
def test_a_caller_without_metadata_has_the_phase_of_what_is_inside(caller, inside, phase):
    calls = {
        "while": "while(x), condition=more, body=inner",
        "call": "call(x), to_apply=inner",
        "conditional": "conditional(p, x, x), true_computation=inner, false_computation=inner",
        "fusion": "fusion(x), kind=kLoop, calls=inner",
    }
    module = module_of(f"""
        inner {{
          s = f32[8] parameter(0)
          moved_in = f32[8] sine(s), metadata={{op_name="jit(f)/jvp(other)/sin"}}
          a = f32[8] tanh(moved_in), metadata={{op_name="jit(f)/{inside}/tanh"}}
          ROOT b = f32[8] negate(a), metadata={{op_name="jit(f)/{inside}/neg"}}
        }}
        more {{
          s = f32[8] parameter(0)
          ROOT go = pred[] constant(true)
        }}
        ENTRY main {{
          x = f32[8] parameter(0)
          p = pred[] parameter(1)
          caller = f32[8] {calls[caller]}
          ROOT after = f32[8] negate(caller), metadata={{op_name="jit(f)/optimizer/neg"}}
        }}""")
    assert module.derived(Provenances).of(module.entry.names["caller"]).phase == phase


@pytest.mark.parametrize(("first", "suffix"), [(SHARDY, ""), (NAMED, ".gz")])
def test_mesh_axes_come_from_the_first_stage(tmp_path, first, suffix):
    dump = tmp_path / "module_0001.f.sm_9.0a_gpu_after_optimizations.txt"
    dump.write_text(COLLECTIVES)
    assert {axis for row in report(dump)["collectives"] for axis in row["axes"]} == set()
    contents = gzip.compress(first.encode()) if suffix else first.encode()
    (tmp_path / f"module_0001.f.before_optimizations.txt{suffix}").write_bytes(contents)
    axes = {name: row["axes"] for name, row in by_name(report(dump)).items()}
    assert [axes[name] for name in ("gather.1", "shuffle", "reduce-start", "permute")] == [
        ["data"],
        ["model"],
        ["data", "model"],
        ["data"],
    ]


def test_a_tpus_cycles_come_from_the_generated_code(tmp_path):
    def stage(name, config, size=8):
        path = tmp_path / f"module_0000.f.cl_12.{name}.txt"
        path.write_text(
            f"HloModule f\nENTRY e {{\n x = f32[{size}] parameter(0)\n"
            f" ROOT n = f32[{size}] negate(x), backend_config={config}\n}}\n"
        )
        return path

    dump, cycles = stage("after_optimizations", "{}"), '{"window_config":{"estimated_cycles":"2217"}}'
    assert report(dump)["estimated_cycles"] is None
    generated = stage("after_codegen", cycles)
    assert report(dump)["estimated_cycles"] == report(generated)["costliest"][0]["estimated_cycles"] == 2217
    stage("after_codegen", cycles, size=9)
    assert report(dump)["estimated_cycles"] is None
    generated.write_bytes(b"\x1f\x8b")
    assert any(note.startswith("No estimated cycles: cannot read") for note in report(dump)["notes"])


def test_text_leads_with_the_heaviest_traffic():
    output = run("cost", "-", "--top", "2", given=COLLECTIVES).stdout
    for pattern in (
        r"^Most traffic: 4 KiB of all-to-all in each of 4 backward iterations of 'loop', not overlapped",
        r"^ +16 KiB +all-to-all +4 KiB +4 +2 +no +backward +shuffle +35 +model.py:7$",
        r"^  and 4 more$",
        r"^By scope:\n.*\n +4.1 k +99.\d% +80 KiB .* mlp +backward$",
        r"^By Python line:\n.*\n +4.1 k .* model.py:8$",
    ):
        assert re.search(pattern, output, re.MULTILINE), pattern


def test_a_total_with_an_unknown_kernel_is_a_lower_bound():
    text = COLLECTIVES.replace("negate(x)", 'custom-call(x), custom_call_target="mine"')
    assert (report(text=text)["complete"], report(text=COLLECTIVES)["complete"]) == (False, True)


def test_an_unknown_trip_count_and_an_unknown_kernel_are_said():
    text = COLLECTIVES.replace('backend_config={"known_trip_count":{"n":"4"}}, ', "")
    text = text.replace("negate(x)", 'custom-call(x), custom_call_target="mine"')
    data, output = report(text=text), run("cost", "-", given=text).stdout
    assert (data["unknown"], data["unknown_trip_counts"]) == (["main/meanwhile"], ["main/loop"])
    assert data["instructions"]["body/next"] == {
        "flops": 1024,
        "transcendentals": 0,
        "bytes": 12288,
        "runs": None,
        "corrected": None,
    }
    assert "Total: at least" in output
    assert "The trip count of 'loop' on line 58 is unknown" in output
    assert "operands and results: mine (1)" in output


def test_a_scan_is_counted_before_and_after_compiling_and_its_callees_keep_their_phase():
    for stage in ("before_optimizations", "cpu_after_optimizations"):
        data = report(jax_dump(f"*scan_rnn.{stage}.txt"))
        assert {row["runs"] for row in data["costliest"] if row["opcode"] == "dot"} == {10}
        assert {row["phase"] for row in data["costliest"] if row["opcode"] == "dot"} == {
            "forward",
            "backward",
            "recomputed",
        }
        for key in ("by_scope", "by_python_line"):
            assert sum(row["bytes"] for row in data[key]) == data["total"]["bytes"]


def test_what_the_entry_does_not_reach_is_listed_and_adds_nothing():
    data = report(text=re.sub(r"while\(big\).*", "copy(big)", COLLECTIVES))
    assert set(data["instructions"]["body/next"].values()) == {0, None}
    assert by_name(data)["shuffle"]["runs"] == 0
    assert sum(row["total_bytes"] for row in data["traffic"]) == 192
    assert "sum/plus" not in data["instructions"]


def test_bad_input(tmp_path):
    broken = run("cost", "-", given=COLLECTIVES.replace("negate(x)", "negate(big)"))
    assert broken.returncode == 1
    assert "has errors" in broken.stderr
    assert "'meanwhile' on line 53" in broken.stdout
    assert run("cost", DATA / "forms" / "cut-before-entry.hlo").returncode == 1
    assert run("cost", "-", given="").returncode == 1
    assert run("cost", tmp_path).returncode == run("cost", tmp_path / "absent.hlo").returncode == 2
