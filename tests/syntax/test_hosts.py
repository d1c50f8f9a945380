"""Finding the modules of a source file, and following its edits."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Edit, Position, Range, clamp
from hlo_lsp.workspace.file import File

BODY = "ENTRY e {\n  p = f32[2]{0} parameter(0)\n  ROOT n = f32[2] negate(p)\n}"
CPP = f'int a; // R"(\nauto b = R"x(\nHloModule b\n{BODY})x";\n'
CPP += f'/* one\n two */ f(\'"\');\ng(R"({BODY}\n)");\nint c;\n'
PYTHON = f'a = "it\'s" # """\nb = """\\\nHloModule b\n{BODY}"""\n\nc = r\'\'\'{BODY}\n\'\'\'\n'
MARKDOWN = f"# A\n```hlo\nHloModule b\n{BODY}\n```\nText.\n~~~\n{BODY}\n~~~\n```sh\nls\n```\n"
SAMPLES = {"a.cc": CPP, "a.py": PYTHON, "a.md": MARKDOWN}
LINE = BODY.replace("\n", " ")
CROWDED = f'h(R"({BODY})", R"({LINE})", R"({LINE})",\nR"({BODY}\n)", R"(\n{BODY})");\n'


def parsed(name, text):
    return File.parse(f"file:///{name}", None, text)


def summary(file):
    found = [(d.code, d.range) for d in file.checked.diagnostics()]
    return file.document.lines, [vars(region) for region in file.host.regions], found


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_string_is_a_module_at_the_files_own_positions(name, line_end):
    file = parsed(name, SAMPLES[name].replace("\n", line_end))
    assert [module.name for module in file.document.modules] == ["b", "module_e"]
    assert file.checked.diagnostics() == []
    for module in file.document.modules:
        (line, start), (_, end) = module.entry.name_span.range
        assert file.lines[line][start - 6 : end] == "ENTRY e"


@pytest.mark.parametrize(
    "text",
    [
        'R"(\n// CHECK: ENTRY e {\n// CHECK: p = f32[] parameter(0)\n)"',
        'R"(\nENTRY {{.*}} {\n  p = f32[] parameter(0)\n})"',
        'R"pb(\nconfig {\n  name: "a = b(c)"\n})pb"',
        'R"(\n  p = f32[] parameter(0)\n)"',
        f'/* R"({BODY})" */',
        'R"(\nmodule {\n  %0 = arith.constant(1)\n})"'.replace("module {", "func.func @f() {"),
    ],
)
def test_other_strings_are_left_alone(text):
    file = parsed("a.cc", text)
    assert (file.document.modules, file.checked.diagnostics()) == ([], [])


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from([*SAMPLES.items(), ("a.cc", CROWDED)]),
    st.lists(
        st.tuples(
            st.integers(0, 17),
            st.integers(0, 14),
            st.integers(0, 2),
            st.integers(0, 14),
            st.sampled_from(
                ["", "x", "\n", "\n\n", '"', '"""', 'R"(', ')"', "/*", "*/", "```\n", "//", "}", BODY]
            ),
        ),
        max_size=5,
    ),
)
def test_following_edits_gives_what_reading_afresh_does(sample, edits):
    name, file = sample[0], parsed(*sample)
    for line, column, lines, end, text in edits:
        ends = sorted(clamp(file.lines, Position(*at)) for at in ((line, column), (line + lines, end)))
        file.apply_in_turn([Edit(Range(*ends), text)])
        assert summary(file) == summary(parsed(name, "".join(file.lines)))


def test_typing_in_code_gives_the_document_no_edit():
    place = Range(Position(0, 3), Position(0, 3))
    assert list(parsed("a.cc", CPP).host.apply([Edit(place, "eger")])) == []


def test_typing_in_one_string_keeps_the_others_nodes():
    file = parsed("a.cc", CPP)
    before = list(file.document.modules[1].instructions())
    file.apply_in_turn([Edit(Range(Position(4, 0), Position(4, 0)), "}\nf {\n")])
    assert list(file.document.modules[1].instructions()) == before


@pytest.mark.parametrize(
    ("start", "end", "text"),
    [((0, 0), (0, 3), "long"), ((5, 2), (11, 0), ""), ((4, 2), (4, 3), ')x"'), ((4, 2), (4, 3), "$0")],
)
def test_an_edit_may_not_leave_its_string(start, end, text):
    with pytest.raises(Refused, match="withheld"):
        parsed("a.cc", CPP).real_edits([Edit(Range(Position(*start), Position(*end)), text)])
