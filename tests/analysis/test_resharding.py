"""The causes of collectives, in dumps of small JAX programs on a mesh of 2 data, 2 fsdp and 2 tp.

`layers` is compiled for an H100, and the others for 8 CPU devices. `pin` is a helper that sets a sharding.

    16  h = jnp.tanh(x @ w)                                  gathered
    17  h = pin(h, "data", None)
    20  y = jnp.sin(pin(x, "data", None))                    swapped
    21  return pin(y, None, "data")
    30  a = jax.nn.relu(h @ w[0])                            layers, in a scan under grad
    31  a = pin(a, ("data", "fsdp"), None, None)
    32  return pin(a @ w[1], ("data", "fsdp"), None, None)
    36  f = jax.shard_map(lambda a: psum(a * 2, "tp"), in_specs=P(None, "tp"), ...)       manual
    37  return f(x), jnp.sort(y, axis=0), jnp.roll(y, 1, 0)
    39  y = jnp.sin(pin(x, ("data", "fsdp"), None, None))    involuntary
    40  return pin(y, None, "tp", "fsdp")
"""

import random
import shutil

import pytest

import hlo_lsp
from hlo_lsp.ide.cost_notes import hover_notes
from hlo_lsp.syntax.values.meshes import spec_in
from tests.support.commands import run
from tests.support.modules import DATA, module_of

DUMPS = DATA / "cost" / "sharded"


def compiled(name, folder=DUMPS):
    (path,) = folder.glob(f"*jit_{name}.*after_optimizations.txt*")
    return str(path)


def causes(name, folder=DUMPS):
    return [each.cause for each in hlo_lsp.load(compiled(name, folder)).cost().collectives]


def gist(cause):
    return cause and (cause.kind, cause.before, cause.after, cause.python and cause.python.line)


@pytest.fixture
def without_partitioned(tmp_path):
    return shutil.copytree(DUMPS, tmp_path / "dump", ignore=shutil.ignore_patterns("*after_spmd*"))


def test_a_constraint_is_told_apart_from_a_product():
    forced, ordinary = causes("gathered")
    assert (gist(forced), forced.forced) == (("constraint", "[data, tp]", "[data, -]", 17), True)
    assert [frame.function for frame in forced.stack][:2] == ["pin", "gathered"]
    assert (gist(ordinary), ordinary.forced) == (("operand", "[fsdp, tp]", "[-, tp]", 16), False)


def test_shardings_are_followed_through_an_exchange_and_to_the_result():
    (swapped,) = causes("swapped")
    assert (gist(swapped), swapped.set_by.line) == (("constraint", "[data, -]", "[-, data]", 21), 20)
    assert list(map(gist, causes("output"))) == [("output", "[data, tp]", "[data, -]", None)]


def test_a_loop_on_a_gpu_whose_collectives_are_combined():
    found = causes("layers")
    assert [gist(each) for each in found if each.forced] == [
        ("constraint", "[(data, fsdp), -, tp]", "[(data, fsdp), -, -]", 31)
    ]
    assert {(*gist(each), each.combined) for each in found} >= {
        ("operand", "[tp, fsdp]", "[-, -]", 32, False),
        ("sum", "[(data, fsdp), -, -]", "[(data, fsdp), -, -]", 32, False),
        ("sum", "[-, tp]", "[-, tp]", 30, True),
    }


def test_written_collectives_and_those_inside_an_operation():
    assert {(each.kind, each.operation) for each in causes("manual")} == {
        ("constraint", "shard_map"),
        ("written", "psum_invariant"),
        ("operand", "sort"),
        ("operand", "concatenate"),
    }


def test_without_the_partitioned_stage_only_what_is_settled_is_said(without_partitioned):
    assert list(map(gist, causes("gathered", without_partitioned))) == [
        ("constraint", "[data, tp]", "[data, -]", 17),
        ("operand", None, None, 16),
    ]
    report = hlo_lsp.load(compiled("output", without_partitioned)).cost()
    assert report.collectives[0].cause is None
    assert "--xla_dump_hlo_pass_re=spmd-partitioning" in report.notes[0]


def test_a_warning_in_a_log_marks_its_transfer_and_no_other(without_partitioned):
    change = "[(data, fsdp), -, -]", "[-, tp, fsdp]"
    (cause,) = causes("involuntary")
    assert (gist(cause), cause.involuntary) == (("constraint", *change, 40), "train.log:1")
    assert list(map(gist, causes("involuntary", without_partitioned))) == [("involuntary", *change, None)]
    assert not any(each.involuntary for each in causes("gathered"))
    log = without_partitioned / "train.log"
    log.write_text(log.read_text().replace("stack_frame_id=", "stack_frame_id=7"))
    report = hlo_lsp.load(compiled("involuntary", without_partitioned)).cost()
    assert (report.collectives[0].cause, "train.log:1" in report.notes[0]) == (None, True)


def test_the_text_and_the_hover():
    said = "[data, tp] becomes [data, -], asked for by the sharding_constraint at sharded.py:17"
    output = run("cost", compiled("gathered")).stdout
    assert (
        f"Forced: 256 KiB of all-gather: {said}\n  pin (sharded.py:14) < gathered (sharded.py:17)" in output
    )
    assert "[fsdp, tp] becomes [-, tp], needed by the dot_general at sharded.py:16" in output
    with open(compiled("gathered")) as file:
        gather = module_of(file.read()).entry.names["all-gather.1"]
    assert dict(hover_notes(gather, compiled("gathered")))["Forced"] == said


def test_a_damaged_stage_is_no_error(tmp_path):
    chance = random.Random(1)
    for attempt in range(15):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        for path in DUMPS.glob("*jit_manual*"):
            lines = path.read_text().split("\n")
            for _ in range(0 if "after_optimizations" in path.name else 4):
                at = chance.randrange(len(lines))
                start = chance.randrange(len(lines[at]) + 1)
                lines[at] = lines[at][:start] + lines[at][start + chance.choice([2, 9, 999]) :]
            (folder / path.name).write_text("\n".join(lines))
        assert "written" in {each and each.kind for each in causes("manual", folder)}


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("{mesh['a'=2,'b'=2], [{'a', 'b'}, {}]}", (("a", "b"), ())),
        ('#sdy.sharding_per_value<[<@mesh, [{"a"}, {?}]>]>', (("a",), None)),
        ('#sdy.sharding<@mesh, [{"a":(1)2}, {"b"}p1]>', (None, ("b",))),
        ("{replicated}", ((), ())),
        ("{mesh['a'=2], [{'a'}]}", None),
        ("{devices=[2,1]<=[2]}", None),
    ],
)
def test_the_axes_of_a_sharding(text, spec):
    assert spec_in(text, 2) == spec
