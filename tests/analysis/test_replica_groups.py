import pytest

from hlo_lsp.analysis.replica_groups import device_groups, written_groups
from hlo_lsp.ir.document import Document


def collective(attributes, opcode="all-reduce", header="replica_count=2, num_partitions=2"):
    line = f"c = f32[8] {opcode}(p), {attributes}"
    text = f"HloModule m, {header}\nENTRY e {{\n p = f32[8] parameter(0)\n {line}\n}}"
    return Document(text).modules[0].entry.root


@pytest.mark.parametrize(
    ("written", "groups"),
    [
        ("{}", []),
        ("{{1,0},{2}}", [(1, 0), (2,)]),
        ("[2,2]<=[4]", [(0, 1), (2, 3)]),
        ("[2,3]<=[3,2]T(1,0)", [(0, 2, 4), (1, 3, 5)]),
        ("[2,4]<=[2,2,2]T(2,0,1)", [(0, 2, 4, 6), (1, 3, 5, 7)]),
        ("mesh['x'=2,'y'=3] {'x'}", [(0, 3), (1, 4), (2, 5)]),
        ("mesh['x'=2,'y'=1,'z'=2] {'z','y','x'}", [(0, 2, 1, 3)]),
        ("mesh['x'=2,'y'=1] {'y'}", [(0,), (1,)]),
        ("mesh['x'=8] {'x':(2)2}", [(0, 2), (1, 3), (4, 6), (5, 7)]),
        ("mesh['x'=2,'y'=2], device_ids=(3,1,2,0) {'y'}", [(3, 1), (2, 0)]),
        ("mesh['x'=2,'y'=2], device_ids=([2,2]T(1,0)) {'y'}", [(0, 2), (1, 3)]),
    ],
)
def test_each_form_written_out(written, groups):
    assert written_groups(collective(f"replica_groups={written}")) == groups


@pytest.mark.parametrize(
    ("opcode", "attributes", "devices"),
    [
        ("all-reduce", "replica_groups={{0,1}}", [(0, 2), (1, 3)]),
        ("all-reduce", "replica_groups={}", [(0, 2), (1, 3)]),
        ("all-reduce", "replica_groups={{0},{1}}, channel_id=1", [(0, 1), (2, 3)]),
        ("all-gather-start", "replica_groups={}, channel_id=1", [(0, 1, 2, 3)]),
        (
            "reduce-scatter",
            "replica_groups={{0,3},{1,2}}, channel_id=1, use_global_device_ids=true",
            [(0, 3), (1, 2)],
        ),
        ("all-to-all", "replica_groups={{1,0}}, channel_id=1", [(1, 0), (3, 2)]),
        ("all-to-all", "replica_groups=[1,2]<=[2]", [(0, 2), (1, 3)]),
    ],
)
def test_each_mode(opcode, attributes, devices):
    assert device_groups(collective(attributes, opcode))[1:] == (len(devices), len(devices[0]), devices)


def test_a_huge_machine_is_counted_but_not_listed():
    huge = collective("replica_groups=[2,4000000000]<=[8000000000], channel_id=1")
    assert device_groups(huge)[1:] == (2, 8_000_000_000, None)
