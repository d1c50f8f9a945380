"""Scopes, phases, what is saved for the backward pass, and padding."""

import pytest

from hlo_lsp.ide.live_buffers import live_buffers
from tests.support.modules import module_of
from tests.support.reports import built, subject_of
from tests.support.training import step

ALLOCATION = 'stack = f32[4,256] custom-call(), custom_call_target="AllocateBuffer"'
ZEROS = "none = f32[] constant(0)\n stack = f32[4,256] broadcast(none), dimensions={}"
SCORES_READ = " @transpose(jvp(attention))/concatenate:12"


def report_of(text):
    subject = subject_of(text)
    assert not subject.file.checked.has_errors(subject.module)
    return built("memory", subject)


def buffers(*replacements):
    found = report_of(step(*replacements)).device.buffers
    return {buffer.name.partition("/")[2].removesuffix("{}"): buffer for buffer in found}


def saved(*replacements):
    return {name for name, buffer in buffers(*replacements).items() if buffer.saved_for_backward}


def test_by_scope_adds_up_to_the_headline():
    data = report_of(step())
    assert [(g.kind or g.scope, g.phase, g.padded_bytes, g.saved_bytes) for g in data.by_scope[:4]] == [
        ("attention", "backward", 6160, 0),
        ("mlp", "forward", 4096, 4096),
        ("", "forward", 3077, 0),
        ("attention", "forward", 2048, 2048),
    ]
    assert sum(group.padded_bytes for group in data.by_scope) == data.device_bytes


def test_only_what_the_backward_pass_reads_is_saved():
    assert saved() == {"stack", "scores"}
    assert saved((SCORES_READ, " @jvp(attention)/concatenate:12")) == set()


def test_a_gradient_that_is_fused_into_the_update_still_reads_its_residuals():
    joined = "concatenate(a, b), dimensions={0}"
    fused = (
        f"join {{\n a = f32[4,256] parameter(0)\n b = f32[2,256] parameter(1)\n ROOT c = f32[6,256] {joined}"
    )
    call = "fusion(residuals, scores), kind=kLoop, calls=join @sub:40"
    assert saved(
        (f"concatenate(residuals, scores), dimensions={{0}}{SCORES_READ}", call),
        ("ENTRY", f"{fused}{SCORES_READ}\n}}\nENTRY"),
    ) == {"stack", "scores"}


def test_what_xla_rematerializes_in_the_backward_pass_is_not_saved():
    early = "".join(f" seed{n} = f32[] constant(1) @transpose(jvp())/mul:30\n" for n in range(3))
    assert saved(("scores", "scores.remat")) == {"stack", "scores.remat"}
    assert saved(("  scores =", f"{early} scores ="), ("scores", "scores.remat")) == {"stack"}


@pytest.mark.parametrize("blank", [ALLOCATION, ZEROS])
def test_a_stack_is_blamed_on_what_makes_its_slices(blank):
    stack = buffers((ALLOCATION, blank))["stack"]
    assert (stack.python.line, stack.scope, stack.op_name[-4:]) == (7, "mlp", "tanh")
    assert (stack.written_by.name, stack.written_by.line) == ("body/filled{}", 16)


def test_a_stack_of_the_carry_has_the_line_of_the_scan():
    assert buffers(("fusion(rows, hidden, i)", "fusion(rows, carry, i)"))["stack"].python.line == 20


def test_an_array_with_contents_keeps_its_own_line():
    stack = buffers((ALLOCATION, "stack = f32[4,256] broadcast(x), dimensions={1}"))["stack"]
    assert (stack.python.line, stack.written_by) == (20, None)


def test_a_stack_is_saved_for_a_backward_loop():
    loop = "while(loop), condition=test, body=read @transpose(jvp())/while:20"
    state = "(s32[], f32[256], f32[4,256])"
    assert "stack" in saved(
        ("ENTRY", f"read {{\n ROOT kept = {state} parameter(0)\n}}\nENTRY"),
        (f"concatenate(residuals, scores), dimensions={{0}}{SCORES_READ}", "broadcast(x), dimensions={1}"),
        ("  loss =", f"  back = {state} {loop}\n  loss ="),
    )


def test_the_editors_list_marks_saved_buffers():
    texts = [text for _, text in live_buffers(module_of(step()), None).items]
    assert texts[1].startswith("4 KiB  stack  f32[4,256]  saved for backward  model.py:7")


@pytest.mark.parametrize(
    ("shape", "wasted", "reason"),
    [
        ("f32[8,32]{1,0:T(8,128)}", 3072, "dimension 1 is padded from 32 to 128 to fill tiles of 8x128"),
        (
            "f32[100,3]{0,1:T(8,128)}",
            2896,
            "dimension 0 is padded from 100 to 128 and dimension 1 from 3 to 8 to fill tiles of 8x128",
        ),
        ("f32[]{:T(128)}", 508, "an implied dimension is padded from 1 to 128 to fill tiles of 128"),
        (
            "f32[3,5]{1,0:T(*,16)}",
            4,
            "the product of dimensions 0 and 1 is padded from 15 to 16 to fill tiles of *x16",
        ),
        ("f32[3]{0:L(8)}", 20, "the length is rounded up to a multiple of 8 elements"),
    ],
)
def test_padding_is_explained(shape, wasted, reason):
    (padding,) = report_of(f"ENTRY e {{ ROOT x = {shape} parameter(0) }}").device.padding
    assert (padding.wasted_bytes, padding.reason) == (wasted, reason)


def test_the_padded_peak_has_its_own_step_and_order():
    data = report_of("""
        HloModule m, is_scheduled=true
        ENTRY e {
          wide = f32[1024]{0} iota(), iota_dimension=0
          some = f32[32]{0} slice(wide), slice={[0:32]}
          one = f32[1]{0} slice(some), slice={[0:1]}
          column = f32[16,1]{1,0:T(8,128)} broadcast(one), dimensions={1}
          ROOT both = (f32[32]{0}, f32[16,1]{1,0:T(8,128)}) tuple(some, column)
        }
    """)
    peak = data.device
    assert (data.peak_bytes, data.at_peak[0].name) == (4224, "e/wide{}")
    assert (data.device_bytes, peak.step) == (8340, 2)
    assert [buffer.name for buffer in peak.buffers[:2]] == ["e/column{}", "e/some{}"]
    assert [(d.dimensions, d.size, d.padded_size) for d in peak.padding[0].dimensions] == [((1,), 1, 128)]


def test_a_program_that_is_all_on_the_host_needs_no_device_memory():
    data = report_of("ENTRY e { ROOT x = f32[4]{0:S(5)} parameter(0) }")
    assert (data.device_bytes, data.by_scope, data.peak_bytes) == (0, (), 16)
