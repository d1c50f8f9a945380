import pytest

import hlo_lsp
from hlo_lsp.analysis.memory.timeline import peaks
from hlo_lsp.analysis.program import program_of
from hlo_lsp.ide.peak_lens import peak_title
from tests.support.modules import module_of

KIB = 1024
GPU = ', backend_config={"operation_queue_id":"0"}'


def program(reader, header=", is_scheduled=true", result="f32[256]"):
    """Each array has 1 KiB. `a` is dead once `b` has read it."""
    return f"""HloModule m{header}
        in_order {{
          p = f32[256] parameter(0)
          square = f32[16,16] bitcast(p)
          ROOT r = f32[16,16] negate(square)
        }}
        reversed {{
          p = f32[256] parameter(0)
          ROOT r = f32[256] reverse(p), dimensions={{0}}
        }}
        ENTRY main {{
          x = f32[256] parameter(0)
          a = f32[256] negate(x)
          ROOT b = {result} {reader}
        }}"""


@pytest.mark.parametrize(
    ("text", "kib"),
    [
        (program("exponential(a)"), 2),
        (program("exponential(a)", header=""), 3),
        (program("copy(a)"), 3),
        (program("reverse(a), dimensions={0}"), 3),
        (program(f"fusion(a), kind=kLoop, calls=reversed{GPU}"), 3),
        (program(f"fusion(a), kind=kLoop, calls=in_order{GPU}", result="f32[16,16]"), 2),
        (program("fusion(a), kind=kLoop, calls=in_order", result="f32[16,16]"), 3),
    ],
)
def test_a_result_that_is_written_over_its_operand_takes_no_memory_of_its_own(text, kib):
    report, module = hlo_lsp.load(text).memory(), module_of(text)
    assert report.device_bytes == sum(each.padded_bytes for each in report.device.buffers) == kib * KIB
    assert report.peak_bytes == sum(each.bytes for each in report.at_peak) == 3 * KIB
    assert program_of(module).derived(peaks)[0].padded == kib * KIB
    assert f"peak {kib} KiB at" in peak_title(module)


def test_one_result_takes_only_one_operand():
    text = program("add(a, c)").replace("ROOT b", "c = f32[256] sine(x)\n ROOT b")
    report = hlo_lsp.load(text).memory()
    assert (report.device_bytes, report.peak_bytes) == (3 * KIB, 4 * KIB)
