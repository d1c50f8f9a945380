"""Modules run as they are written, whatever their types, layouts and devices."""

import json
import os
import struct
import zipfile

import pytest

import hlo_lsp
from hlo_lsp.syntax.shape import ELEMENT_BITS
from tests.support.commands import run
from tests.support.modules import jax_dump
from tests.support.protos import MODULE, field, saved

ADD = "add {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT c = f32[] add(a, b)\n}\n"
MESH = "mesh['a'=2,'b'=2]"
CUT = f"{{{MESH}, [{{'b', 'a'}}]}}"
SHARDY_CUT = r'"#sdy.sharding_per_value<[<@mesh, [{\"b\", \"a\"}]>]>"'


def module(*lines, before="", header=""):
    return hlo_lsp.load(f"HloModule m{header}\n{before}ENTRY main {{\n" + "\n".join(lines) + "\n}\n")


def values(report):
    return [list(leaf.values) for leaf in report.result]


def npy(numbers, shape, kind="<f4", code="f"):
    header = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack(
        f"<H{len(header)}s{len(numbers)}{code}", len(header), header, *numbers
    )


def test_every_element_type_goes_in_and_out():
    types = [each for each in ELEMENT_BITS if each[:2] != "f6" and each not in ("s1", "u1", "f8e5m3fnu")]
    lines = [f"p{n} = {each}[3] parameter({n})" for n, each in enumerate(types)]
    report = module(*lines, f"ROOT t = tuple({', '.join(f'p{n}' for n in range(len(types)))})").run(show="t")
    assert [leaf.shape for leaf in report.result] == [f"{each}[3]" for each in types]
    assert report.shown[0].values[0].leaves == report.result
    assert all(len(leaf.values) == 3 and not leaf.nans for leaf in report.result)


def test_tuples_and_tokens():
    report = module(
        "p = (token[], (s32[], f32[2])) parameter(0)",
        "t = token[] get-tuple-element(p), index=0",
        "one = f32[1] constant({1.5})",
        "ROOT r = tuple(t, one, p)",
    ).run()
    assert [leaf.shape for leaf in report.result] == ["token[]", "f32[1]", "token[]", "s32[]", "f32[2]"]
    assert values(report)[:2] == [[], [1.5]]
    assert report.random_arguments == ("p{1,0}", "p{1,1}")


def test_bitcasts_go_by_layout_and_tiles():
    report = module(
        "row = s32[8]{0} iota(), iota_dimension=0",
        "by_columns = s32[2,4]{0,1} bitcast(row)",
        "turned = s32[2,2,2]{0,2,1} bitcast(row)",
        "tiled = s32[2,4]{1,0:T(2,2)} bitcast(row)",
        "padded = s32[2,3]{1,0:T(2,2)} bitcast(row)",
        "back = s32[8]{0} bitcast(tiled)",
        "one = f32[1]{0} constant({1})",
        "halves = u16[2]{0} bitcast(one)",
        "ROOT r = tuple(by_columns, turned, tiled, padded, back, halves)",
    ).run()
    assert values(report) == [
        [0, 2, 4, 6, 1, 3, 5, 7],
        [0, 2, 4, 6, 1, 3, 5, 7],
        [0, 1, 4, 5, 2, 3, 6, 7],
        [0, 1, 4, 2, 3, 6],
        list(range(8)),
        [0, 0x3F80],
    ]


def test_a_cublas_product_is_a_dot():
    dimensions = {"lhs_contracting_dimensions": ["1"], "rhs_contracting_dimensions": ["0"]}
    config = {"alpha_real": 2, "beta": 1, "dot_dimension_numbers": dimensions, "epilogue": "BIAS_RELU"}
    report = module(
        "a = bf16[2,2] constant({{1, 2}, {3, 4}})",
        "bias = bf16[2] constant({-20, 1})",
        'g = (bf16[2,2], s8[64]) custom-call(a, a, a, bias), custom_call_target="__cublas$lt$matmul", '
        f"backend_config={json.dumps({'gemm_backend_config': config})}",
        "ROOT r = get-tuple-element(g), index=0",
    ).run()
    assert values(report) == [[0, 23, 13, 49]]


def test_replicas_exchange_values_asynchronously(tmp_path):
    path = saved(tmp_path / "x.npy", npy([1, 2, 30, 40], (2, 2)))
    report = module(
        "x = f32[2] parameter(0)",
        "start = f32[2] all-reduce-start(x), replica_groups={{0,1}}, to_apply=add",
        "sum = f32[2] all-reduce-done(start)",
        "ROOT r = subtract(sum, x)",
        before=ADD,
    ).run({"x": path})
    assert (report.devices, values(report), report.other_results[0][0].values) == (2, [[30, 40]], (1, 2))


def test_partitions_are_not_partitioned_again():
    report = module(
        "id = u32[] partition-id()",
        "ROOT r = u32[] collective-permute(id), channel_id=1, source_target_pairs={{0,1},{1,2},{2,0}}",
        header=", num_partitions=3",
    ).run(show="id")
    assert [each[0].values for each in (report.result, *report.other_results)] == [(2,), (0,), (1,)]


@pytest.mark.parametrize(
    ("header", "whole", "entering", "leaving"),
    [
        ("", f", sharding={CUT}", f"sharding={{{MESH}, manual}}", f"sharding={CUT}"),
        (
            ', frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["a"=2, "b"=2]>}}',
            "",
            f"frontend_attributes={{xla.sdy.in_shardings={SHARDY_CUT}}}",
            f"frontend_attributes={{xla.sdy.out_shardings={SHARDY_CUT}}}",
        ),
    ],
)
def test_a_shard_map_runs_on_its_devices(header, whole, entering, leaving):
    report = module(
        f"x = u32[4] constant({{10, 20, 30, 40}}){whole}",
        f'piece = u32[1] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape", {entering}',
        "id = u32[] partition-id()",
        "ids = u32[1] reshape(id)",
        "sum = u32[1] add(piece, ids)",
        f'ROOT r = u32[4] custom-call(sum), custom_call_target="xla.sdy.LocalToGlobalShape", {leaving}',
        header=header,
    ).run(show="piece")
    assert (report.devices, values(report)) == (4, [[10, 22, 31, 43]])
    assert report.shown[0].values[0].leaves[0].values == (10,)


def test_a_compiled_dump_agrees_with_its_source():
    before, after = (jax_dump(f"*scan_rnn.{stage}_optimizations.txt") for stage in ("before", "cpu_after"))
    assert hlo_lsp.load(before).run(against=after).differences == ()


def test_random_indices_are_in_range_and_follow_the_seed():
    program = module(
        "state = (s32[300,1], s32[300]) parameter(0)",
        "ids = get-tuple-element(state), index=0",
        "table = f32[50,2] iota(), iota_dimension=0",
        "rows = f32[300,3,2] gather(table, ids), offset_dims={1,2}, collapsed_slice_dims={}, "
        "start_index_map={0}, index_vector_dim=1, slice_sizes={3,2}",
        "ROOT r = tuple(state, rows)",
    )
    ids, other, _ = program.run().result
    assert (ids.min, ids.max, other.max) == (0, 47, 9)
    assert program.run().result[0] == ids != program.run(seed=1).result[0]


def test_arguments_come_from_files(tmp_path):
    program = module("x = f32[2] parameter(0)", "n = s8[] parameter(1)", "ROOT r = tuple(x, n)")
    with zipfile.ZipFile(tmp_path / "all.npz", "w") as archive:
        archive.writestr("x.npy", npy([1, 2], (2,)))
        archive.writestr("arr_1.npy", npy([7], (), "<i8", "q"))
    assert values(program.run(tmp_path / "all.npz")) == [[1, 2], [7]]
    for name, data, message in [
        ("x", npy([1, 2, 3], (3,)), r"has the shape \[3\], where \[2\] is needed"),
        ("n", npy([700], (), "<i8", "q"), "holds int64 values that are no int8"),
        ("x", b"text", "is no array in NumPy's format"),
        ("y", npy([1], ()), "'y' is no array of the parameters; those are 'x' and 'n'"),
    ]:
        with pytest.raises(hlo_lsp.HloError, match=message):
            program.run({name: saved(tmp_path / "one.npy", data)})


def test_a_snapshot_brings_its_arguments(tmp_path):
    def literal(dims, order, numbers):
        shape = field(2, 11) + field(3, bytes(dims)) + field(5, field(1, bytes(order)))
        return field(2, field(1, shape) + field(8, struct.pack(f"<{len(numbers)}f", *numbers)))

    path = saved(tmp_path / "s.snapshot.pb", field(1, field(1, MODULE)) + literal([2, 3], [0, 1], range(6)))
    assert values(module("ROOT x = f32[2,3] parameter(0)").run(path)) == [[0, 2, 4, 1, 3, 5]]
    with pytest.raises(hlo_lsp.HloError, match="do not have the parameters' shapes"):
        hlo_lsp.load(path).run()


def test_a_string_in_a_source_file_runs_with_the_file_s_lines(tmp_path):
    path = tmp_path / "a_test.cc"
    path.write_text('\n\nauto text = R"(\nHloModule m\nENTRY e {\n  ROOT c = s32[] constant(4)\n})";\n')
    (shown,) = hlo_lsp.load(path).run(show="c").shown
    assert (shown.line, shown.values[0].leaves[0].values) == (6, (4,))


def test_a_test_s_code_gives_the_number_of_replicas(tmp_path):
    path = tmp_path / "a_test.cc"
    text = "HloModule m\nENTRY e {\n  ROOT id = u32[] replica-id()\n}"
    path.write_text(f'auto hlo = R"(\n{text})";\nParse(hlo, /*replica_count=*/3);\n')
    assert hlo_lsp.load(path).run().other_results[-1][0].values == (2,)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            'c = f32[2] custom-call(x), custom_call_target="mine"',
            "'c' on line 4 cannot run on a CPU: it calls 'mine'",
        ),
        ("big = f32[1000000,1000000,2] broadcast(x), dimensions={2}", r"would need 7.3 TiB of memory"),
        ("wrong = f32[3] negate(x)", "has errors, so it cannot run"),
        ("p = f32[<=2] parameter(1)", "only arrays of static size"),
    ],
)
def test_what_cannot_run_is_refused(line, message):
    with pytest.raises(hlo_lsp.HloError, match=message):
        module("x = f32[2] parameter(0)", line).run()


def test_an_endless_loop_is_stopped_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    text = (
        "go {\n n = s32[] parameter(0)\n z = s32[] constant(0)\n"
        " ROOT g = pred[] compare(n, z), direction=GE\n}\n"
        "halve {\n n = s32[] parameter(0)\n two = s32[] constant(2)\n ROOT h = s32[] divide(n, two)\n}\n"
        "ENTRY e {\n p = s32[] parameter(0)\n ROOT w = s32[] while(p), condition=go, body=halve\n}\n"
    )
    done = run("run", "-", "--bisect", "--timeout", 1, given=text)
    assert (done.returncode, done.stderr) == (2, "hlo-lsp: the run was stopped at its time limit of 1 s\n")
    assert os.listdir(tmp_path) == []
