import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from hlo_lsp.base.records import plain
from hlo_lsp.ide.peak_lens import peak_title
from tests.support.modules import DATA, jax_dump, module_of
from tests.support.reports import built, subject_at, subject_of

SPACES = """
    HloModule m, is_scheduled=true
    ENTRY e {
      x = f32[256]{0} parameter(0)
      big = f32[4,256]{1,0} broadcast(x), dimensions={1}
      small = f32[1,256]{1,0} slice(big), slice={[0:1], [0:256]}
      ROOT host = f32[1,256]{1,0:S(5)} copy(small)
    }
"""
# The peak of the live ranges that XLA's HloLiveRange gives, and the total of its memory-usage report.
XLA = {
    "scan_rnn": (3532, 3868),
    "dead_carry": (89, 205),
    "nested_loops": (152, 572),
    "switch": (100, 228),
    "effects": (89, 256),
    "collectives": (224, 248),
}


def report_of(text, assignment=None):
    if assignment is None:
        return plain(built("memory", subject_of(text)))
    with TemporaryDirectory() as folder:
        Path(folder, "a-buffer-assignment.txt").write_text(assignment)
        Path(folder, "a.txt").write_text(text)
        return plain(built("memory", subject_at(Path(folder, "a.txt"))))


def compiled(name):
    dump, assignment = (
        jax_dump(f"*{name}.cpu_after_optimizations{end}.txt") for end in ("", "-buffer-assignment")
    )
    return dump.read_text(), assignment.read_text()


def columns(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.mark.parametrize("name", XLA)
def test_figures_are_xlas(name):
    data = report_of(*compiled(name))
    assert (data["peak_bytes"], data["xla"]["total_bytes"]) == XLA[name]
    assert data["estimate"] == []
    for rows in (data["at_peak"], data["by_python_line"]):
        sizes = [row["bytes"] for row in rows]
        assert sizes == sorted(sizes, reverse=True)
        assert sum(sizes) == data["peak_bytes"] == sum(data["split"].values())
    assert all(buffer["allocation"] for buffer in data["at_peak"])
    assert all(copy["why"] != "unknown" and copy["python"] for copy in data["copies"])


def test_kinds_and_lifetimes():
    data = report_of("""
        HloModule m, is_scheduled=true, input_output_alias={ {1}: (1, {}) }
        ENTRY e {
          x = f32[8] parameter(0)
          given = f32[2] parameter(1)
          table = f32[3] constant({1, 2, 3})
          wide = f32[16] concatenate(x, x), dimensions={0}
          joined = f32[21] concatenate(wide, table, given), dimensions={0}
          new = f32[2] negate(given)
          ROOT t = (f32[21], f32[2]) tuple(joined, new)
        }
    """)
    assert columns(data["at_peak"], "name", "bytes", "kind", "range") == [
        ("e/joined{}", 84, "output", [4, 6]),
        ("e/wide{}", 64, "temporary", [3, 4]),
        ("e/x{}", 32, "parameter", [0, 6]),
        ("e/table{}", 12, "constant", [2, 4]),
        ("e/given{}", 8, "parameter", [0, 6]),
    ]
    assert data["split"] == {"parameter": 40, "output": 84, "constant": 12, "temporary": 64}
    assert columns([data["peak_instruction"]], "name", "line") == [("e/joined", 8)]


def test_a_loops_buffer_is_named_after_what_first_fills_it():
    data = report_of(compiled("dead_carry")[0])
    assert columns(data["at_peak"][:2], "name", "kind") == [
        ("main.5/x.1{}", "parameter"),
        ("main.5/copy.6{}", "output"),
    ]


def test_memory_spaces_have_peaks_of_their_own():
    data = report_of(SPACES)
    assert columns(data["spaces"], "space", "peak_bytes", "on_device") == [(0, 6144, True), (5, 1024, False)]
    assert [space["padded_peak"]["step"] for space in data["spaces"]] == [2, 3]
    assert columns(data["spaces"][1]["padded_peak"]["buffers"], "name") == [("e/host{}",)]
    assert peak_title(module_of(SPACES)) == "peak 6 KiB in device memory, 1 KiB in host memory S(5)"


@pytest.mark.parametrize(
    ("shape", "size", "padded"),
    [
        ("u32[65536,1]{1,0:T(8,128)}", 256 * 2**10, 32 * 2**20),
        ("u32[65536,1]{0,1:T(8,128)}", 256 * 2**10, 2 * 2**20),
        ("s4[1001]{0:E(4)}", 501, 501),
        ("s4[1001]{0}", 1001, 1001),
        ("u2[3,128]{1,0:T(8,128)(16,1)E(2)}", 96, 256),
        ("f32[<=8]", 32, 32),
    ],
)
def test_sizes(shape, size, padded):
    data = report_of(f"ENTRY e {{ ROOT x = {shape} parameter(0) }}")
    assert columns(data["at_peak"], "bytes", "padded_bytes") == [(size, padded)]
    assert (data["peak_bytes"], data["device_bytes"]) == (size, padded)


def test_padding_can_move_the_peak():
    text = """
        HloModule m, is_scheduled=true
        ENTRY e {
          wide = f32[1024]{0} iota(), iota_dimension=0
          one = f32[1]{0} slice(wide), slice={[0:1]}
          column = f32[16,1]{1,0:T(8,128)} broadcast(one), dimensions={1}
          ROOT end = s8[1,1]{1,0} custom-call(column), custom_call_target="end"
        }
    """
    data = report_of(text)
    assert (data["peak_bytes"], data["peak_step"]) == (4100, 1)
    assert (data["device_bytes"], data["device"]["step"]) == (8197, 2)
    assert peak_title(module_of(text)) == "peak 8 KiB with padding at column"


def test_a_size_of_thousands_of_digits_is_capped():
    data = report_of(f"ENTRY e {{ ROOT x = f32[{','.join(['999999999999999999'] * 400)}] parameter(0) }}")
    assert data["peak_bytes"] == 2**63


@pytest.mark.parametrize(
    ("header", "entry", "line", "words"),
    [
        (", is_scheduled=true", "e", "f32[4] parameter(0)", []),
        ("", "e", "f32[4] parameter(0)", ["no schedule"]),
        (", num_partitions=2", "e", "f32[4] parameter(0)", ["no schedule", "not partitioned"]),
        ("", "e", "f32[4] parameter(0), sharding={devices=[2]<=[2]}", ["no schedule", "not partitioned"]),
        (", num_partitions=2", "e_spmd", "f32[4] parameter(0)", ["no schedule"]),
        (", is_scheduled=true, num_partitions=2", "e", "f32[4] parameter(0)", []),
        (", is_scheduled=true", "e", "f32[?] parameter(0)", ["without a bound"]),
        (", is_scheduled=true", "e", "f32[4] negate(nothing)", ["has errors"]),
    ],
)
def test_estimates_give_their_reason(header, entry, line, words):
    reasons = report_of(f"HloModule m{header}\nENTRY {entry} {{\n  ROOT x = {line}\n}}")["estimate"]
    assert all(word in reason for word, reason in zip(words, reasons, strict=True))


def test_merged_call_sites_make_an_estimate():
    assert "merged" in report_of((DATA / "forms" / "call-diamond.hlo").read_text())["estimate"][-1]


def test_python_lines():
    data = report_of("""
        HloModule m, is_scheduled=true
        fused {
          p = f32[4] parameter(0)
          ROOT n = f32[4] negate(p), metadata={op_name="neg" source_file="a.py" source_line=3}
        }
        ENTRY e {
          x = f32[4] parameter(0), metadata={op_name="x"}
          inner = f32[4] fusion(x), kind=kLoop, calls=fused
          bare = f32[8] iota(), iota_dimension=0
          all = f32[12] concatenate(bare, inner), dimensions={0}, metadata={source_file="b.py" source_line=9}
        }
    """)
    lines = {row["name"]: row["python"] and tuple(row["python"].values()) for row in data["at_peak"]}
    assert lines == {
        "e/all{}": ("b.py", 9, "", False),
        "e/bare{}": ("b.py", 9, "", True),
        "e/x{}": None,
        "e/inner{}": ("a.py", 3, "", False),
    }
    groups = [(g["kind"] or g["python"]["file"], g["bytes"], g["buffers"]) for g in data["by_python_line"]]
    assert groups == [("b.py", 80, 2), ("parameter", 16, 1), ("a.py", 16, 1)]


@pytest.mark.parametrize(
    ("pattern", "replacement", "why"),
    [
        (r"copy\.6", "renamed", "the module has no 'copy.6'"),
        (r"f32\[8\]", "f32[9]", "'wrapped_sine' has another shape there"),
        (r"(  ROOT %while\.9)", r"  extra = f32[8] negate(x.1)\n\1", "it lacks 'extra'"),
        (r"is_scheduled=true, ", "", "the module has no schedule, which XLA needs to assign buffers"),
    ],
)
def test_the_assignment_of_another_module_gives_no_figure(pattern, replacement, why):
    dump, assignment = compiled("dead_carry")
    data = report_of(re.sub(pattern, replacement, dump), assignment)
    assert data["xla"] == {"report": "a-buffer-assignment.txt", "mismatch": why}
    assert not any(buffer["allocation"] for buffer in data["at_peak"])


def test_a_cut_or_foreign_assignment_gives_no_figure():
    dump, assignment = compiled("dead_carry")
    assert report_of(dump, assignment.partition("allocation 5")[0])["xla"]["mismatch"].startswith("it lacks")
    assert report_of(dump, dump)["xla"]["mismatch"] == "it lists no allocation"


def test_an_older_assignment_with_colours():
    assignment = """BufferAssignment:
allocation 0: 0x5581e0, size 1024, parameter 0, shape |f32[256]| at ShapeIndex {}:
 value: <0 x @0> (size=1024,offset=0): f32[256]{0}
allocation 1: 0x5581f0, size 1024, color 5, output shape is |f32[1,256]|, maybe-live-out:
 value: <3 host @5> (size=1024,offset=0): f32[1,256]{1,0:S(5)}
allocation 2: 0x558200, size 5120, preallocated-temp:
 value: <1 big{} @0> (size=4096,offset=1024): f32[4,256]{1,0}
 value: <2 small @0> (size=1024,offset=0): f32[1,256]{1,0}

Total bytes used: 7168 (7.0KiB)
"""
    data = report_of(SPACES, assignment)
    assert data["xla"]["spaces"] == [
        {"space": 0, "total_bytes": 6144, "split": {"parameter": 1024, "temporary": 5120}},
        {"space": 5, "total_bytes": 1024, "split": {"output": 1024}},
    ]
    assert data["at_peak"][0]["allocation"] == {"number": 2, "offset": 1024}


def peaks_by_space(text):
    return {space["space"]: space["peak_bytes"] for space in report_of(text)["spaces"]}


@pytest.mark.parametrize(
    ("layout", "peaks"),
    [
        ("(f32[256]{0:S(5)})->f32[8]{0}", {0: 32, 5: 1024}),
        ("(f32[256]{0})->f32[8]{0:S(5)}", {0: 1024, 5: 32}),
    ],
)
def test_the_header_alone_can_name_a_memory_space(layout, peaks):
    text = f"""
        HloModule m, entry_computation_layout={{{layout}}}
        ENTRY e {{
          x = f32[256]{{0}} parameter(0)
          ROOT head = f32[8]{{0}} slice(x), slice={{[0:8]}}
        }}
    """
    assert peaks_by_space(text) == peaks
    assert "host memory" in peak_title(module_of(text))


@pytest.mark.parametrize(("target", "peak"), [("ConcatBitcast", 1024), ("MyConcat", 2048)])
def test_concat_bitcast_is_its_slices(target, peak):
    text = f"""
        HloModule m, is_scheduled=true
        ENTRY e {{
          x = f32[256]{{0}} parameter(0)
          low = f32[128]{{0:S(1)}} slice(x), slice={{[0:128]}}
          high = f32[128]{{0:S(1)}} slice(x), slice={{[128:256]}}
          whole = f32[256]{{0:S(1)}} custom-call(low, high), custom_call_target="{target}"
          ROOT r = f32[256]{{0}} negate(whole)
        }}
    """
    assert peaks_by_space(text)[1] == peak


def test_metadata_escapes_are_read_as_the_verifier_reads_them():
    text = r"""
        ENTRY e {
          ROOT x = f32[4] parameter(0),
            metadata={op_name="caf\u00e9\303\251" source_file="\u00e9.py" source_line=2}
        }
    """
    (buffer,) = report_of(text)["at_peak"]
    assert (buffer["op_name"], buffer["python"]["file"]) == ("caféé", "é.py")


def in_space(layout):
    return f"""
        HloModule m, is_scheduled=true
        ENTRY e {{
          x = f32[256]{{0}} parameter(0)
          big = f32[4,256]{{1,0:{layout}}} broadcast(x), dimensions={{1}}
          ROOT small = f32[1,256]{{1,0}} slice(big), slice={{[0:1], [0:256]}}
        }}
    """


@pytest.mark.parametrize(
    ("layout", "is_tpu", "counts"),
    [
        *((f"S({space})", False, True) for space in (1, 2, 7, 99)),
        ("S(5)", False, False),
        *((f"S({space})", True, False) for space in (1, 2, 4, 5, 6)),
        ("S(99)", True, True),
    ],
)
def test_which_spaces_are_device_memory(layout, is_tpu, counts):
    text = in_space(layout)
    if is_tpu:
        text = text.replace("f32[1,256]{1,0}", "f32[1,256]{1,0:T(1,128)}")
    report = built("memory", subject_of(text), limit=4096)
    assert (report.device_bytes, report.verdict.fits) == ((6144, False) if counts else (2048, True))
    assert sum(group.padded_bytes for group in report.by_scope) == report.device_bytes
    assert ("6 KiB" in peak_title(module_of(text))) == counts


@pytest.mark.parametrize(("colour", "needed"), [(7, 6144), (1, 6144), (5, 2048)])
def test_xla_may_put_the_temporaries_in_a_colour_that_no_layout_names(colour, needed):
    assignment = f"""
allocation 0: size 1024, parameter 0, shape |f32[256]| at ShapeIndex {{}}:
 value: <0 x @0> (size=1024,offset=0): f32[256]{{0}}
allocation 1: size 1024, output shape is |f32[1,256]|, maybe-live-out:
 value: <2 small @0> (size=1024,offset=0): f32[1,256]{{1,0}}
allocation 2: size 4096, color {colour}, preallocated-temp:
 value: <1 big @{colour}> (size=4096,offset=0): f32[4,256]{{1,0}}
"""
    assert report_of(in_space("S(0)"), assignment)["xla"]["device"]["total_bytes"] == needed


def test_copies_and_donations_count_their_padding():
    data = report_of("""
        HloModule m, is_scheduled=true
        ENTRY e {
          x = f32[64,1]{1,0:T(8,128)} parameter(0)
          flat = f32[64,1]{0,1:T(1,128)} copy(x)
          ROOT back = f32[64,1]{1,0:T(8,128)} copy(flat)
        }
    """)
    assert columns(data["copies"], "bytes", "padded_bytes") == [(256, 32768)] * 2
    assert columns(data["donatable"], "bytes", "padded_bytes") == [(256, 32768)]
