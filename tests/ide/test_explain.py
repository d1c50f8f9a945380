import json

import pytest

from hlo_lsp.ide.explain.explanation import explain
from hlo_lsp.ide.vocabulary import type_meaning
from hlo_lsp.ir.document import Document
from hlo_lsp.syntax.shape import ELEMENT_TYPES
from tests.support.modules import with_cursor


def explained(text):
    if not text.startswith(("HloModule", "Hlo$0", "ENT")):
        text = f"HloModule m\nENTRY e {{\n  p = f32[8,16]{{1,0}} parameter(0)\n  {text}\n}}\n"
    text, position = with_cursor(text)
    return explain(Document(text), position)


@pytest.mark.parametrize(
    ("text", "marked", "said"),
    [
        ("a = f32[8,16] a$0dd(p, p)", "add", "The sum of each pair of elements.\n\nTakes `(lhs, rhs)`."),
        ("a = f32[8] $0slice(p", "slice", "Takes `(operand)`. Needs `slice`."),
        (
            "a = ((f32[]), f32[], s32[]) fus$0ion-start(p)",
            "fusion-start",
            "Begins `fusion` in the background",
        ),
        ("RO$0OT a = f32[8,16] copy(p)", "ROOT", "whose value the computation returns"),
        ("a = f32[8,$016]{1,0} copy(p)", "f32[8,16]{1,0}", "128 elements in 2 dimensions: 512 B."),
        ("a = f32[1024,$03] copy(p)", "f32[1024,3]", "12 KiB (12,288 bytes)"),
        ("a = b$0f16[] copy(p)", "bf16[]", "A scalar, 2 B.\n\n`bf16`: bfloat16"),
        ("a = s$04[8, copy(p)", "s4", "signed 4-bit integer, -8 to 7"),
        (
            "a = f32[<=$08,2] copy(p)",
            "f32[<=8,2]",
            "Up to 16 elements in 2 dimensions: 64 B. The size of dimension 0",
        ),
        ("a = f32[?$0] copy(p)", "f32[?]", "An array of 1 dimension."),
        ("a = to$0ken[] after-all()", "token[]", "only puts side effects in order"),
        ("a = f32[8,16] copy(f32[8,$016] p)", "f32[8,16]", "512 B"),
        ("a = f32[8,16]{1$0,0} copy(p)", "{1,0}", "Row-major layout: dimension 1 is minor"),
        ("a = f32[8,16]{0$0,1} copy(p)", "{0,1}", "Column-major layout: dimension 0 is minor"),
        ("a = f32[8,16]{0$0,7} copy(p)", "{0,7}", "lists each dimension once"),
        (
            "a = f32[65536,1]{1,0:T$0(8,128)S(1)} copy(p)",
            "{1,0:T(8,128)S(1)}",
            "tiles of `8x128`. It lives in VMEM, not in the device's main memory. "
            "Padding takes it from 256 KiB to 32 MiB.",
        ),
        ("a = s4[8]{0:E$0(4)} copy(p)", "{0:E(4)}", "packed into 4 bits"),
        ("a = $0(f32[4], (s32[], s8[3])) copy(p)", "(f32[4], (s32[], s8[3]))", "2 elements, holding 23 B"),
        ("a = (f32[4], (s32[], s8[$03])) copy(p)", "s8[3]", "Element `{1,1}` of the tuple."),
        (
            "a = f32[16] reduce(p, p), dimen$0sions={0}",
            "dimensions",
            "reduced away.\n\nIn `f32[8,16]`, its size is 8.",
        ),
        ("a = pred[8,16] compare(p, p), direction=G$0E", "GE", "`GE`: greater than or equal."),
        ("a = pred[8,16] compare(p, p), direction=$0X", "X", "Takes one of EQ, NE"),
        (
            "a = f32[4,4] slice(p), slice={[0:4],$0 [1:8:2]}",
            "{[0:4], [1:8:2]}",
            "1: from 1 up to 8 in steps of 2, 4 elements",
        ),
        (
            "a = f32[] pad(p, p), padding=0_0x$01_2_3",
            "0_0x1_2_3",
            "Dimension 1: 1 before, 2 after, 3 between.",
        ),
        ("a = f32[] reduce-window(p), window={$0size=3 stride=2}", "{size=3 stride=2}", "size 3, stride 2."),
        (
            "a = f32[] convolution(p), dim_labels=b0f_$00io->f0b",
            "b0f_0io->f0b",
            "Output: batch 2, features 0.",
        ),
        ("a = f32[] all-reduce(p), replica_groups=[2,$08]<=[16]", "[2,8]<=[16]", "2 groups of 8 devices."),
        ("a = f32[8,16] copy(p), sharding={repl$0icated}", "{replicated}", "every device holds all of it"),
        (
            "a = f32[8,16] copy(p), sharding={devices=[1,4,2]<=[8] $0last_tile_dim_replicate}",
            "{devices=[1,4,2]<=[8] last_tile_dim_replicate}",
            "Over 8 devices, dimension 1 is split 4 ways. Each piece is repeated on 2 devices. "
            "A device holds `f32[8,4]`, 128 B.",
        ),
        (
            "a = (f32[], f32[]) tuple(p, p), sharding={{manual}, {maximal $0device=3}}",
            "{maximal device=3}",
            "Element `{1}`. Maximal: all of it is on device 3.",
        ),
        ("Hlo$0Module m\nENTRY e { p = f32[] parameter(0) }", "HloModule", "Starts a module"),
        (
            "HloModule m, is_sch$0eduled=true\ne { p = f32[] parameter(0) }",
            "is_scheduled",
            "order of the text",
        ),
        (
            "HloModule m, input_output_alias={ {1}$0: (0, {}) }\ne { p = f32[] parameter(0) }",
            "{ {1}: (0, {}) }",
            "output `{1}` reuses parameter 0",
        ),
        (
            "HloModule m, entry_computation_layout={(s8[3]{0})->f32[$02]{0}}\ne { p = f32[] parameter(0) }",
            "f32[2]{0}",
            "8 B",
        ),
        ("ENT$0RY e {\n p = f32[] parameter(0)\n}", "ENTRY", "where the program starts"),
        ("ENTRY e (p: f32[$03]) -> f32[3] {\n p = f32[3] parameter(0)\n}", "f32[3]", "12 B"),
    ],
)
def test_explains(text, marked, said):
    found = explained(text)
    assert found.span.text == marked
    assert said in found.markdown


@pytest.mark.parametrize(
    "text",
    [
        "a$0a = f32[] copy(p)",
        "a = f32[] co$0ppy(p)",
        "a = f32[] copy(p), col$0our=1",
        "a = f32[] copy(p) // a$0dd",
    ],
)
def test_says_nothing(text):
    assert explained(text) is None


def test_each_element_type_has_a_meaning_of_its_own():
    assert len({type_meaning(name) for name in ELEMENT_TYPES}) == len(ELEMENT_TYPES)


@pytest.mark.parametrize(("header", "entry"), [(", is_scheduled=true", "main"), ("", "main.2_spmd")])
def test_a_partitioned_shape_is_not_divided_again(header, entry):
    parameter = "p = f32[16,32] parameter(0), sharding={devi$0ces=[4,1]<=[4]}"
    said = explained(f"HloModule m{header}\nENTRY {entry} {{\n  {parameter}\n}}").markdown
    assert "one device's piece: `f32[16,32]`, 2 KiB. Together the pieces make `f32[64,32]`, 8 KiB." in said


@pytest.mark.parametrize(
    ("header", "attributes", "said"),
    [
        (", num_partitions=4", "{{0}}, channel_id=1", "1 group of 4 devices. By device: `{0,1,2,3}`."),
        (", num_partitions=2, replica_count=2", "{}", "2 groups of 2 devices. By device: `{0,2}, {1,3}`."),
        ("", "{}", "All replicas form one group."),
        ("", "{{0},{1,2}}", "2 groups of up to 2 devices."),
        ("", "[1,32]<=[32]", "`{0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,…,31}`"),
    ],
)
def test_replica_groups_go_by_the_channel(header, attributes, said):
    line = f"a = f32[] all-reduce(p), replica_$0groups={attributes}"
    assert said in explained(f"HloModule m{header}\nENTRY e {{\n  {line}\n}}").markdown


def said_at(line, header=""):
    text, position = with_cursor(f"HloModule m{header}\nENTRY e {{\n  {line}\n}}\n")
    return explain(Document(text), position).markdown


def test_a_backend_config_shows_what_is_set():
    config = '{"flags":[],"queue":"0","off":false,"gemm":{"alpha":1,"dims":["1","0"],"none":{"n":0}},'
    config += '"all":[{"a":"b","c":2}]}'
    line = "p = f32[] parameter(0), backend_$0config="
    expected = "```yaml\ngemm:\n  alpha: 1\n  dims: [1, 0]\nall:\n  - a: b\n    c: 2\n```"
    assert said_at(line + config).endswith(expected)
    assert said_at(line + json.dumps(config)).endswith(expected)
    assert said_at(line + '{"flags":[]}').endswith("Every field has its default value.")
    assert "````yaml\na: ```\n````" in said_at(line + '{"a":"```"}')
    assert "yaml" not in said_at(line + '"opaque bytes"')


@pytest.mark.parametrize(
    ("sharding", "header", "pieces"),
    [
        ("devices=[2,1]1,0", "", "- `[0:3, :]` on device 1\n- `[3:5, :]` on device 0"),
        ("devices=[2,1]<=[2]", ", is_scheduled=true", "- `[0:5, :]` on device 0\n- `[5:10, :]` on device 1"),
        (
            "devices=[1,2,2]<=[2,2]T(1,0) last_tile_dim_replicate",
            "",
            "- `[:, 0:4]` on devices `{0,2}`\n- `[:, 4:8]` on devices `{1,3}`",
        ),
        (
            "mesh['x'=2,'y'=2], [{}, {'y'}]",
            "",
            "- `[:, 0:4]` on devices `{0,2}`\n- `[:, 4:8]` on devices `{1,3}`",
        ),
        ("devices=[4,4]<=[16]", "", "- `[2:4, 6:8]` on device 7\n- and 8 more pieces"),
    ],
)
def test_a_sharding_lists_its_devices(sharding, header, pieces):
    assert said_at(f"p = f32[5,8] parameter(0), shard$0ing={{{sharding}}}", header).endswith(pieces)
