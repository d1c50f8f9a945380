import random
import re

import pytest

from hlo_lsp.base.text import apply_edits
from hlo_lsp.rewrite import formatting
from hlo_lsp.verify.checked import Checked
from tests.support.fixes import sides
from tests.support.modules import DATA
from tests.support.programs import random_module

CASES = [
    """
    -  HloModule   m ,is_scheduled=true
    +HloModule m, is_scheduled=true
    -sum(a:f32[],b:   f32[])->f32[]{
    +sum (a: f32[], b: f32[]) -> f32[] {
    -a =f32[]   parameter( 0 )
    +  a = f32[] parameter(0)
    -        %b   = f32[] parameter(1)   // Aligned.
    +  %b = f32[] parameter(1)   // Aligned.
    -   // About the root.
    +  // About the root.
    -ROOT   s = f32[] add ( a,f32[]   %b )
    +  ROOT s = f32[] add(a, f32[] %b)
    -   }
    +}
    """,
    """
     ENTRY main {
    -  p = (f32[2, 3]{1, 0 : T(8, 128)},/*index=1*/s32[ <=2 ]) parameter(0)
    +  p = (f32[2,3]{1,0:T(8,128)}, /*index=1*/s32[<=2]) parameter(0)
    -  q = (f32[],s32[]) parameter(1)
    +  q = (f32[], s32[]) parameter(1)
    -  c = f32[2] custom-call(p#0,q),custom_call_target="a  ,b" ,backend_config={"a":  [1,2]}
    +  c = f32[2] custom-call(p#0, q), custom_call_target="a  ,b", backend_config={"a":  [1,2]}
     }
    """,
    """
     ENTRY main {
    -m = f32[2,2] constant({
    -{1, 2},
    -            {3, 4}
    -})
    +  m = f32[2,2] constant({
    +        {1, 2},
    +        {3, 4}
    +      })
    -      /* Not now:
    -         n = f32[] constant(1) */
    +  /* Not now:
    +  n = f32[] constant(1) */
    -    ROOT r = f32[] reduce(m,f32[] constant(0)),
    -dimensions={0,1},to_apply={
    -x = f32[] parameter(0)
    -y = f32[] parameter(1)
    -ROOT s = f32[] add(x,y)
    -}
    +  ROOT r = f32[] reduce(m, f32[] constant(0)),
    +      dimensions={0,1}, to_apply={
    +    x = f32[] parameter(0)
    +    y = f32[] parameter(1)
    +    ROOT s = f32[] add(x, y)
    +  }
     }
    """,
]
UNTIDY = "ENTRY main {\na = f32[]  parameter(0)\nROOT b = f32[]  negate(a)\n}\n"
TIDY = "ENTRY main {\n  a = f32[] parameter(0)\n  ROOT b = f32[] negate(a)\n}\n"


def formatted(text, how=formatting.formatted, *arguments):
    checked = Checked(text)
    return apply_edits(checked.document.lines, how(checked, *arguments))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("case", CASES)
def test_spacing(case, line_end):
    before, after = (side.replace("\n", line_end) for side in sides(case))
    assert formatted(before) == after
    assert formatted(after) == after


def test_line_ends_lose_their_spaces_and_the_last_line_gets_an_end():
    assert formatted(TIDY.replace("\n", " \t\n  \n").rstrip()) == TIDY.replace("\n", "\n\n")[:-1]
    assert formatted(TIDY[:-1] + "  ") == TIDY
    assert formatted(TIDY + "// End.  ") == TIDY + "// End.\n"


def test_a_dump_is_formatted_already():
    for path in (DATA / "jax").glob("*optimizations.txt"):
        assert formatting.formatted(Checked(path.read_text())) == []


def test_any_spacing_comes_to_the_same():
    rng = random.Random(0)
    for text in map(formatted, map(random_module, range(5))):
        # What follows a brace or a slash may be a value or a comment, whose spaces stay.
        spread = re.sub(r" ?[{/].*|( )", lambda m: rng.choice([" ", "  ", "\t "]) if m[1] else m[0], text)
        assert formatted(spread) == text


def test_a_module_with_a_syntax_error_is_left_and_the_others_are_not():
    broken = UNTIDY.replace("parameter(0)", "parameter(0) )")
    assert formatted(f"{broken}// -----\n{UNTIDY}") == f"{broken}// -----\n{TIDY}"
    assert formatted(UNTIDY.replace("(a)", "(z)")) == TIDY.replace("(a)", "(z)")


@pytest.mark.parametrize(
    "text", [f"Text.\n```\n{UNTIDY}```\n", "".join(f"INFO:root:{line}" for line in UNTIDY.splitlines(True))]
)
def test_a_page_or_a_log_is_left(text):
    assert formatted(text) == text


def test_a_range_changes_only_its_lines_whatever_is_wrong_elsewhere():
    broken = UNTIDY.replace("negate(a)", "negate(a) )")
    for text in (UNTIDY, broken):
        assert formatted(text, formatting.formatted_lines, 1, 1) == text.replace("a = f32[] ", "  a = f32[]")


@pytest.mark.parametrize(
    ("before", "line", "is_new_line", "after"),
    [
        ("ENTRY main {\n\n}\n", 1, True, "ENTRY main {\n  \n}\n"),
        ("e {\na =f32[] parameter(0)\n\n}\n", 2, True, "e {\n  a = f32[] parameter(0)\n  \n}\n"),
        ("e {\n  a = f32[] parameter(0)\n  }\n", 2, False, "e {\n  a = f32[] parameter(0)\n}\n"),
        ("e {\n  a = f32[] parameter(0)\n}\n  ", 3, True, "e {\n  a = f32[] parameter(0)\n}\n"),
        ("e {\n  a = f32[] add(x,\n      \n}\n", 2, True, "e {\n  a = f32[] add(x,\n      \n}\n"),
    ],
)
def test_typing(before, line, is_new_line, after):
    assert formatted(before, formatting.after_typing, line, is_new_line) == after
