"""`run --bisect` and `--against`, and the tests that `reduce` has built in."""

import json

import pytest

import hlo_lsp
from tests.support.commands import run

# XLA's algebraic simplifier multiplies by a third instead, which rounds differently.
THIRDS = """HloModule thirds
ENTRY main {
  x = f32[64] parameter(0)
  n = f32[64] negate(x)
  three = f32[] constant(3)
  threes = f32[64] broadcast(three), dimensions={}
  third = f32[64] divide(n, threes)
  ROOT r = f32[64] abs(third)
}
"""


def test_the_pass_and_the_instruction_are_found(tmp_path):
    out = tmp_path / "small.hlo"
    done = run(
        "run", "-", "--bisect", "--tolerance", 0, "--reproducer", out, "--format", "json", given=THIRDS
    )
    report = json.loads(done.stdout)
    assert (done.returncode, report["pass"]) == (1, "algsimp")
    assert report["bisection"]["first_difference"]["name"] == "main/third"
    assert "abs(" not in out.read_text()
    assert hlo_lsp.load(out).run(bisect=True, tolerance=0).pass_ == "algsimp"


def test_a_rounding_is_within_the_usual_tolerance():
    assert hlo_lsp.load(THIRDS).run(bisect=True).pass_ is None


def test_two_modules_are_compared():
    module = hlo_lsp.load(THIRDS)
    assert module.run(against=THIRDS.replace("f32", "bf16")).differences == ()
    (difference,) = module.run(against=THIRDS.replace("constant(3)", "constant(4)")).differences
    assert difference.relative == pytest.approx(0.25)
    with pytest.raises(hlo_lsp.HloError, match="their parameters differ"):
        module.run(against=THIRDS.replace("64", "8"))


def test_reduce_keeps_what_differs_without_a_pass():
    done = run("reduce", "-", "--differs-without", "algsimp", "--tolerance", 0, given=THIRDS)
    assert "divide(" in done.stdout
    assert "abs(" not in done.stdout


def test_reduce_keeps_the_instruction_that_makes_a_nan():
    done = run("reduce", "-", "--nan", given=THIRDS.replace("negate", "sqrt"))
    assert "sqrt(" in done.stdout
    assert "divide(" not in done.stdout


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (["--aborts"], "XLA does not abort on it"),
        (["--differs-without", "algsim"], "no pass 'algsim' changes"),
    ],
)
def test_reduce_says_why_the_input_will_not_do(test, message):
    done = run("reduce", "-", *test, given=THIRDS)
    assert done.returncode == 2
    assert message in done.stderr
