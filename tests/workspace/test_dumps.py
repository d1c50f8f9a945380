import os

import pytest

from hlo_lsp.workspace.devices import device_beside
from hlo_lsp.workspace.dump_name import dump_name
from hlo_lsp.workspace.dumps import dumps_in, module_file, siblings
from hlo_lsp.workspace.file import File

TEXT = "HloModule m\nENTRY e {\n  ROOT v = f32[] parameter(0)\n}\n"


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        ("f.before_optimizations", {"module_name": "f", "pass_number": None, "is_first": True}),
        ("f.cl_93.after_optimizations", {"module_name": "f", "backend": "", "is_optimized": True}),
        ("G.1234.sm_9.0a_gpu_after_optimizations", {"module_name": "G.1234", "backend": "sm_9.0a_gpu"}),
        ("G.1234.cl_93.after_codegen", {"module_name": "G.1234", "stage": "after_codegen"}),
        (
            "G.1234.0012.simplify.after_dce.before_cse",
            {"pass_number": 12, "pipeline": "simplify", "after_pass": "dce", "before_pass": "cse"},
        ),
        (
            "f.0057.tiling.before_rewriter",
            {"pipeline": "tiling", "step": "before_rewriter", "before_pass": ""},
        ),
        ("0003.p.after_a.before_b", {"module_name": "", "pass_number": 3}),
    ],
)
def test_the_parts_of_a_name(middle, expected):
    name = dump_name(f"dumps/1700.module_0007.{middle}.txt.gz")
    assert (name.prefix, name.module_number) == ("1700.", 7)
    assert {key: getattr(name, key) for key in expected} == expected


@pytest.mark.parametrize(
    "path", ["a.txt", "module_7.f.a.txt", "module_0007.f.txt/a.txt", "my_module_0007.f.txt"]
)
def test_other_names(path):
    assert dump_name(path) is None


def test_siblings_are_the_stages_of_one_module_in_pass_order(tmp_path):
    stages = ["before_optimizations", "9999.p.a", "10000.p.a", "cpu_after_optimizations", "after_codegen"]
    paths = [tmp_path / f"module_0001.f.{stage}.txt" for stage in stages]
    for path in [*paths, tmp_path / "module_0002.f.before_optimizations.txt"]:
        path.write_text(TEXT)
    (tmp_path / "module_0001.f.cpu_after_optimizations-buffer-assignment.txt").write_text("allocation 0:\n")
    assert list(siblings(str(paths[2]))) == list(map(str, paths))
    assert [name.module_number for name in dumps_in(str(tmp_path)).values()] == [1] * 5 + [2]
    assert siblings(str(tmp_path / "a.hlo")) == {}


def test_a_file_has_one_identity_however_its_path_is_written(tmp_path):
    path = tmp_path / "a #1.module_0001.f.before_optimizations.txt"
    path.write_text(TEXT)
    file = File.load(os.path.relpath(path))
    assert (file.uri, file.name, file.document.is_dump) == (path.as_uri(), path.name, True)
    assert file.other(str(path)).uri == file.uri


@pytest.mark.parametrize("stamp", ["", "1767225600000000."])
@pytest.mark.parametrize("described", ["module_0001.m", "module_0001"])
def test_time_stamps_and_names_left_out_do_not_split_a_module(tmp_path, stamp, described):
    stages = ["m.before_optimizations", "0000.p.after_a.before_b", "sm_9.0a_gpu_after_optimizations"]
    paths = [str(tmp_path / f"{stamp}module_0001.{stage}.txt") for stage in stages]
    for path in [*paths, tmp_path / f"{stamp}module_0001.other.before_optimizations.txt"]:
        (tmp_path / path).write_text(TEXT)
    (tmp_path / f"{described}.gpu_target_config.pbtxt").write_text("device_memory_size: 1000\n")
    for path in paths:
        assert list(siblings(path)) == paths
        assert module_file(path, "before_optimizations.txt") == paths[0]
        assert device_beside(path).bytes == 1000


def test_a_tpus_description_has_no_time_stamp(tmp_path):
    topology = tmp_path / "module_0001.m.cl_93" / "topology.textproto"
    topology.parent.mkdir()
    topology.touch()
    dump = str(tmp_path / "17.module_0001.m.cl_93.after_optimizations.txt")
    assert module_file(dump, "/topology.textproto") == str(topology)
