import pytest

from hlo_lsp.analysis.memory.donation import donatable
from hlo_lsp.analysis.program import program_of
from hlo_lsp.ide.diagnostics import unused_donation
from tests.support.modules import checked, module_of


def signature(header, parameters, outputs):
    """Each output is made from nothing."""
    lines = [f"p{n} = {shape} parameter({n})" for n, shape in enumerate(parameters)]
    lines += [f'o{n} = {shape} custom-call(), custom_call_target="f"' for n, shape in enumerate(outputs)]
    lines.append(f"ROOT t = ({', '.join(outputs)}) tuple({', '.join(f'o{n}' for n in range(len(outputs)))})")
    return f"HloModule m{header}\nENTRY e {{\n" + "\n".join(lines) + "\n}"


def pairs(text):
    matches = donatable(program_of(module_of(text)))
    return [(parameter.instruction.name, parameter.path, output.path) for parameter, output in matches]


FIRST = ", buffer_donor={ (0, {}) }"
BOTH = ", buffer_donor={ (0, {}), (1, {}) }"


@pytest.mark.parametrize(
    ("header", "parameters", "outputs", "expected"),
    [
        ("", ["f32[8]"], ["f32[4]"], []),
        (FIRST, ["f32[8]"], ["f32[8]"], []),
        (FIRST, ["f32[8]"], ["s8[4,8]"], []),
        (FIRST, ["f32[8]"], ["f32[4]"], ["'p0' is donated, but its 32 B cannot be reused: no output has"]),
        (FIRST, ["f32[8]"], ["f32[8]{0:S(5)}"], ["'p0'"]),
        (FIRST, ["f32[8]{0:T(128)}"], ["f32[9]{0:T(128)}"], []),
        (
            BOTH,
            ["f32[8]", "f32[8]"],
            ["f32[8]"],
            ["'p1' is donated, but its 32 B cannot be reused: every output"],
        ),
        (FIRST + ", input_output_alias={ {0}: (1, {}) }", ["f32[8]", "f32[8]"], ["f32[8]"], ["'p0'"]),
        (", buffer_donor={ (0, {0}), (0, {1}) }", ["(f32[8], f32[2])"], ["f32[8]"], ["'p0{1}'"]),
        (FIRST + ", num_partitions=2", ["f32[8]"], ["f32[4]"], []),
        (FIRST + ", num_partitions=2, is_scheduled=true", ["f32[8]"], ["f32[4]"], ["'p0'"]),
    ],
)
def test_unused_donation(header, parameters, outputs, expected):
    found = unused_donation.check(module_of(signature(header, parameters, outputs)))
    assert all(d.message.startswith(start) for d, start in zip(found, expected, strict=True))


def test_it_points_at_the_parameter_and_the_header():
    (found,) = unused_donation.check(module_of(signature(BOTH, ["f32[8]", "f32[2]"], ["f32[8]"])))
    assert (found.code, found.span.text, found.related[0].span.text) == ("unused-donation", "p1", "1, {}")


@pytest.mark.parametrize("root", ["f32[8] nega", "f32[8", "f32[4] negate(x)"])
def test_a_half_typed_root_is_no_reason(root):
    text = f"HloModule m{FIRST}\nENTRY e {{\n  x = f32[8] parameter(0)\n  ROOT r = {root}\n}}"
    assert unused_donation.check(checked(text).document.modules[0]) == []


@pytest.mark.parametrize(
    ("header", "parameters", "outputs", "expected"),
    [
        ("", ["f32[2]", "f32[8]", "f32[5]"], ["f32[8]", "f32[2]"], [("p1", (), (0,)), ("p0", (), (1,))]),
        ("", ["s32[8]", "f32[8]"], ["f32[8]"], [("p1", (), (0,))]),
        ("", ["(f32[1], s32[8])"], ["f32[8]"], [("p0", (1,), (0,))]),
        ("", ["f32[0]"], ["f32[0]"], []),
        (FIRST, ["f32[8]", "f32[8]"], ["f32[8]"], []),
        (", input_output_alias={ {0}: (0, {}) }", ["f32[8]"] * 2, ["f32[8]"] * 2, [("p1", (), (1,))]),
    ],
)
def test_what_could_be_donated(header, parameters, outputs, expected):
    assert pairs(signature(header, parameters, outputs)) == expected


def test_an_output_goes_to_the_parameter_that_it_updates():
    text = """
        ENTRY e {
          batch = f32[8] parameter(0)
          state = f32[8] parameter(1)
          head = f32[1] slice(batch), slice={[0:1]}
          at = s32[] constant(0)
          fresh = f32[8] copy(state)
          ROOT next = f32[8] dynamic-update-slice(fresh, head, at)
        }
    """
    assert pairs(text) == [("state", (), ())]
