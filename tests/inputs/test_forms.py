"""Each form is known by its content, and reads as the text that XLA prints."""

import gzip
import lzma
import random
import re

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.forms import Form, binary_form
from hlo_lsp.workspace.texts import hlo_of, read_hlo
from tests.support.modules import DATA
from tests.support.protos import HLO_PROTO, MODULE, PROFILE, PROTOS, TEXT, chain, field, saved, varint

UNOPTIMIZED_SNAPSHOT = field(1, MODULE) + field(2, b"") + field(3, 1)
FORMS = {
    "module": (MODULE, Form.MODULE),
    "proto": (HLO_PROTO, Form.HLO_PROTO),
    "snapshot": ((PROTOS / "layer.snapshot.pb").read_bytes(), Form.SNAPSHOT),
    "unoptimized snapshot": (UNOPTIMIZED_SNAPSHOT, Form.HLO_PROTO),
    "streamed snapshot": (
        varint(len(UNOPTIMIZED_SNAPSHOT)) + UNOPTIMIZED_SNAPSHOT + b"\xff raw arguments",
        Form.STREAMED_SNAPSHOT,
    ),
}
NEW_IDS = 2**32


def body(text):
    return text[text.index("%fused_computation") :].strip()


@pytest.mark.parametrize("kind", FORMS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_a_proto_of_any_name_reads_as_its_dump(jaxlib, tmp_path, kind, pack):
    data, form = FORMS[kind]
    path = str(saved(tmp_path / "attachment", pack(data)))
    assert disk.form_of(path) is form
    assert body(read_hlo(path)) == body(TEXT)


def test_no_text_and_no_other_proto_is_taken_for_one():
    texts = [path.read_bytes() for path in DATA.glob("*/*.hlo")]
    others = [
        field(1, field(1, 5) + field(2, b"name")),
        field(1, b"name") + field(2, 7),
        b"\n\nHloModule m\n",
    ]
    assert [data[:40] for data in [*texts, *others] if binary_form(data)] == []
    assert binary_form(PROFILE).form is Form.PROFILE


@pytest.mark.parametrize("name", ["layer.mlir", "layer.mlirbc"])
def test_stablehlo_is_converted(jaxlib, name):
    assert "f32[4,16]{1,0} dot(" in read_hlo(str(PROTOS / name))


def test_constants_are_written_out(jaxlib):
    numbers, kind = [n * n for n in range(20)], "tensor<20xi32>"
    lines = f"%0 = stablehlo.constant dense<{numbers}> : {kind}\nreturn %0 : {kind}"
    program = f"func.func @main() -> {kind} {{\n{lines}\n}}"
    assert "289, 324, 361})" in hlo_of(program.encode(), "a.mlir")


def test_module_wide_ids_cost_nothing(jaxlib):
    """Given to XLA as they are, these would need a table of 16 GiB."""
    text = hlo_of(chain([b"tanh", b"negate"], first_id=2**30), "old.pb")
    assert "%v1 = f32[] tanh(%v0)\n  ROOT %v2 = f32[] negate(%v1)" in text


def test_replica_groups_in_a_field_that_xla_has_dropped_are_kept(jaxlib):
    groups = field(1, 4) + field(2, 2) + field(3, bytes([8])) + field(4, bytes([0]))
    text = hlo_of(chain([b"all-to-all"], NEW_IDS, field(87, field(2, groups))), "old.pb")
    assert "replica_groups=[4,2]<=[8]" in text
    assert text.splitlines()[0].endswith(", replica_count=8")


def test_a_newer_opcode_is_refused_by_name(jaxlib):
    with pytest.raises(Refused, match=r"^cannot read new\.pb: it comes from a newer XLA .* no 'teleport'"):
        hlo_of(chain([b"teleport"], NEW_IDS), "new.pb")


@pytest.mark.parametrize(
    ("more", "is_lost"),
    [(field(150, 1), True), (field(150, b"\xff"), True), (field(150, b""), False), (field(91, b""), False)],
)
def test_a_newer_attribute_gets_a_warning_unless_it_is_empty(jaxlib, more, is_lost):
    text = hlo_of(chain([b"tanh"], NEW_IDS, more), "new.pb")
    assert "tanh(%v0)" in text
    assert ("newer XLA" in text.warning) == is_lost


@pytest.mark.parametrize("data", [MODULE, HLO_PROTO, FORMS["snapshot"][0], PROFILE], ids=range(4))
def test_a_cut_proto_says_so(jaxlib, data):
    for size in (0, 5, 60, len(data) // 2, len(data) - 1):
        with pytest.raises(Refused, match=r"^cannot read cut\.hlo\.pb: .*damaged$"):
            hlo_of(data[:size], "cut.hlo.pb")


def test_damage_deep_inside_is_not_passed_over(jaxlib):
    """jaxlib would print the module as far as it could parse it, here without its stack frames."""
    with pytest.raises(Refused, match="cut short or damaged"):
        hlo_of(MODULE.replace(b"\x0a\x07make.py", b"\x0a\x7fmake.py"), "a.pb")


def test_any_damage_gives_text_or_one_line(jaxlib):
    generator, refusals = random.Random(1), []
    for _ in range(60):
        data = bytearray(HLO_PROTO)
        data[generator.randrange(40, len(data))] = generator.randrange(256)
        try:
            assert hlo_of(data, "a.pb").startswith("HloModule ")
        except Refused as refusal:
            refusals.append(str(refusal))
    assert refusals
    assert [each for each in refusals if "\n" in each or not each.startswith("cannot read a.pb: ")] == []


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(disk, "MAX_CHARACTERS", 2**20)
    whole = pack(HLO_PROTO + bytes(2**23))
    with pytest.raises(disk.Unfit, match="the limit"):  # So the damage at its end is never reached.
        read_hlo(str(saved(tmp_path / "bomb.hlo.pb", whole[:-9])))
    with pytest.raises(Refused, match="data is damaged or cut short"):
        read_hlo(str(saved(tmp_path / "cut.hlo.pb", pack(HLO_PROTO)[:-30])))


def header_and_end(path):
    lines = read_hlo(str(path)).splitlines()
    return lines[0], lines[-1]


def test_partitions_follow_from_the_module_unless_a_neighbour_states_them(jaxlib, tmp_path):
    total = (PROTOS / "total.hlo.pb").read_bytes()
    assert "num_partitions=2 from its device assignment" in hlo_of(total, "a.pb")
    # Not every compiler leaves one, so it is moved to a field that XLA has dropped.
    total = re.sub(rb"\x7a(.\x08\x01\x10\x02)", rb"J\1", total, flags=re.DOTALL)
    path = saved(tmp_path / "module_0003.jit_total.cpu_after_optimizations.hlo.pb", total)
    header, end = header_and_end(path)
    assert header.endswith("}, num_partitions=2")
    assert "shardings and replica groups" in end
    saved(tmp_path / "module_0003.jit_total" / "compile_options.pb", field(3, field(4, 3) + field(5, 2)))
    assert header_and_end(path)[0].endswith("}, replica_count=3, num_partitions=2")
    (tmp_path / "module_0003.jit_total.config.pbtxt").write_text(
        "seed: 0\nreplica_count: 5\nnum_partitions: 2\n"
    )
    assert header_and_end(path)[0].endswith("}, replica_count=5, num_partitions=2")
