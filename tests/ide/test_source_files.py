"""What is reported in source files. `//~ CODE` marks each line that must get a diagnostic."""

import re

import pytest

from hlo_lsp.base.text import Position
from hlo_lsp.ide import diagnostics
from hlo_lsp.ide.settings import DiagnosticSettings
from hlo_lsp.workspace.file import File
from tests.support.samples import all_diagnostics


def check(text, name="a_test.cc"):
    checked, settings = File.parse(f"file:///{name}", None, text).checked, DiagnosticSettings()
    found = diagnostics.local(checked, settings)
    found += diagnostics.whole_module(checked, settings, lambda _, error: pytest.fail(repr(error)))
    marks = [(n, code) for n, line in enumerate(text.split("\n")) for code in re.findall(r"//~ (\S+)", line)]
    assert sorted((each.range.start.line, each.code) for each in found) == marks
    return found


def entry(*lines):
    return (
        "HloModule m\nENTRY e {\n  p = f32[4] parameter(0)\n" + "".join(f"  {line}\n" for line in lines) + "}"
    )


def raw(module):
    return f'const char* hlo = R"(\n{module})";\n'


MARKS = ["$0", "$name", "${name}", "%s", "%d", "%1$s", "{{NAME}}", "<<name>>"]


@pytest.mark.parametrize(
    "line",
    [
        "ROOT r = @[4] negate(q)",
        "ROOT r = f32[@] negate(q)",
        "ROOT r = @ negate(q)",
        "ROOT r = f32[4] @(q)",
        "ROOT r = f32[4] add(@)",
        "ROOT r = (f32[4], f32[4]) tuple(p, @)",
        "ROOT r = pred[4] compare(p, q), direction=@",
        "ROOT r = f32[4] call(q), to_apply=@",
        "ROOT r = f32[4] negate(q), @",
        "@",
        "@\n  ROOT r = f32[4] negate(made_there)",
        "x.@ = f32[4] negate(q)\n  ROOT r = f32[4] negate(x.@)",
    ],
)
def test_a_placeholder_stands_for_anything(line):
    for mark in MARKS:
        check(raw(entry("q = f32[4] abs(p)", line.replace("@", mark))))


def test_the_rest_of_a_template_is_checked():
    check(
        raw(
            entry(
                "a = $0[4] convert(p)",
                "b = $0[4,2]{1,0} add(a, typo) //~ undefined-name",
                "c = f32[5] negate(p) //~ shape-mismatch",
                "unread = f32[4] convert(a)",
                "ROOT t = tuple(b, c)",
            )
        )
    )


def test_a_percent_sign_before_a_defined_name_is_no_placeholder():
    check(raw(entry("%d = f32[4] abs(p)", "ROOT %s = f32[5] negate(%d) //~ shape-mismatch")))


def test_a_format_string_doubles_its_percent_signs():
    check(raw(entry("%%a = f32[%d] abs(%%p)", "ROOT %%b = f32[4] add(%%a, %%c) //~ undefined-name")))


def test_the_keys_that_the_code_replaces_are_placeholders():
    text = raw(entry("ROOT r = TYPE[4] negate(p)"))
    check(text + 'Run(absl::StrReplaceAll(hlo, {{"TYPE", "f32"}}));\n')
    check(text.replace("(p)", "(p) //~ syntax"))


@pytest.mark.parametrize("use", ["Run(Reducer() + hlo);", "Run(absl::StrCat(kHead, hlo));"])
def test_a_piece_may_call_what_another_defines(use):
    text = raw(entry("ROOT r = f32[4] call(p), to_apply=other"))
    check(text + use)
    check(text.replace("other", "other //~ undefined-name") + "Run(hlo);")


def test_python_strings():
    module = entry("q = f32[{n}]{{0}} abs(p)", "ROOT r = f32[4]{{0}} add(q, x) //~ undefined-name")
    module = module.replace("e {", "e {{") + "}"
    check(f'a = f"""{module}"""\n\nb = """\n{module}""".format(n=4)\n', "a.py")
    line = entry('ROOT r = f32[4] negate(x), metadata={op_name=\\"r\\"}').replace("\n", "\\n")
    text = f'a = "{line}"  # //~ undefined-name'
    assert check(text, "a.py")[0].range.start.column == text.index("x)")


@pytest.mark.parametrize(
    ("before", "inside", "after", "name"),
    [
        ("", "", "// hlo-lsp: ignore", "a.cc"),
        ("", "", "// hlo-lsp: ignore syntax, shape-mismatch", "a.cc"),
        ("", "", "// hlo-lsp: ignore syntax //~ shape-mismatch", "a.cc"),
        ("", "// hlo-lsp: ignore\n", "", "a.cc"),
        ("// hlo-lsp: ignore shape-mismatch\n", "", "", "a.cc"),
        ("// hlo-lsp: ignore\nint other;\n", "", "//~ shape-mismatch", "a.cc"),
        ("# hlo-lsp: ignore\n", "", "", "a.py"),
        ("<!-- hlo-lsp: ignore -->\n", "", "", "a.md"),
        ("", "// hlo-lsp: ignore\n", "", "a.hlo"),
    ],
)
def test_ignore_comments(before, inside, after, name):
    wrapper = {
        "a.cc": 'auto a =\n R"(\n@)";\n',
        "a.py": 'a = """\n@"""\n',
        "a.md": "```\n@\n```\n",
        "a.hlo": "@\n",
    }[name]
    wrong = "ROOT r = f32[5] negate(p) "
    check(
        before
        + wrapper.replace("@", inside + entry(wrong + after))
        + wrapper.replace("@", entry(wrong + "//~ shape-mismatch")),
        name,
    )


@pytest.mark.parametrize("name", ["a.hlo", "a.cc"])
def test_what_filecheck_names_is_not_greyed_out(name):
    module = "// CHECK: %kept = f32[4]\n// CHECK-NOT: %gone\n" + entry(
        "feeds = f32[4] abs(p)",
        "kept = f32[4] abs(feeds)",
        "gone = f32[4] abs(p) //~ dead-instruction",
        "ROOT r = f32[4] negate(p)",
    )
    check(raw(module) if name == "a.cc" else module, name)


def test_an_undefined_name_of_one_letter_is_no_format():
    check(raw(entry("ROOT r = f32[4] add(%p, %x) //~ undefined-name")))


ONE_LINE = "ENTRY e { ROOT r = f32[] negate(nothing) }"


@pytest.mark.parametrize("between", [", ", ",\n"])
@pytest.mark.parametrize("first", ["HloModule a ENTRY e { ROOT r = f32[] parameter(0) } // Fine.", ONE_LINE])
def test_strings_need_no_line_between_them(first, between):
    text = f'f(R"({first})"{between}R"({ONE_LINE})"{between}R"({ONE_LINE.replace("f32", "$0")})");'
    found = all_diagnostics(File.parse("file:///a.cc", None, text).checked)
    starts = [Position(0, 0).after(text[: word.start()]) for word in re.finditer("nothing", text)]
    assert [(each.code, each.range.start) for each in found] == [("undefined-name", at) for at in starts]


@pytest.mark.parametrize("between", [";\nauto b = ", ", "])
@pytest.mark.parametrize(
    ("opener", "closer"),
    [(" /* oops", " /* fine */"), (', custom_call_target="oops', ' // "'), (", sharding={{", " // }}")],
)
def test_what_one_string_leaves_open_ends_with_it(opener, closer, between):
    modules = [
        entry(f"ROOT r = f32[4] negate(p){opener}"),
        entry("ROOT r = f32[4] add(p, nothing)"),
        entry(f"ROOT r = f32[4] negate(p){closer}"),
    ]
    text = between.join(f'R"({module})"' for module in modules)
    found = all_diagnostics(File.parse("file:///a.cc", None, text).checked)
    assert [each.code for each in found] == ["syntax", "undefined-name"]
    assert (found[0].range.start.line, found[1].span.text) == (3, "nothing")


def test_a_lower_case_key_is_a_placeholder():
    text = raw(entry("q = f32[row_count] abs(p)", "ROOT r = f32[4] negate(q)"))
    check(text + 'Run(absl::StrReplaceAll(hlo, {{"row_count", "4"}}));\n')
    check(text.replace("abs(p)", "abs(p) //~ syntax"))


def test_the_code_may_give_the_number_of_replicas():
    text = raw(entry("ROOT r = (f32[4], f32[4]) all-to-all(p, p), replica_groups={}"))
    check(text + "Parse(hlo, /*replica_count=*/2);\n")
    wrong = text.replace("={}", "={} //~ shape-mismatch")
    check(wrong)
    check(wrong + "const int kCount = 4;\nParse(hlo, /*replica_count=*/kCount);\n")
    check(text + "Parse(hlo, /*replica_count=*/GetParam());\n")
