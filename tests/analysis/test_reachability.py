import random

import pytest

from hlo_lsp.analysis.ordering.hlo_reachability_map import HloReachabilityMap
from hlo_lsp.analysis.program import program_of
from hlo_lsp.base.text import Edit, Position, Range
from tests.support.analysed import SUM, program, text_of
from tests.support.modules import checked

TRANSFER = """
    k = token[] after-all()
    receive = (V, u32[], token[]) recv(k), channel_id=1
    received = (V, token[]) recv-done(receive), channel_id=1
    got = V get-tuple-element(received), index=0
    x = V parameter(0)
    sending = (V, u32[], token[]) send({sent}, k), channel_id={channel}
    sent = token[] send-done(sending), channel_id={channel}
"""


def reduce(name, operand, channel):
    return f"{name} = V all-reduce({operand}), channel_id={channel}, replica_groups={{}}, to_apply=sum\n"


def check(entry, ordered="", unordered=""):
    computation = program(entry, SUM).module.entry
    reachability, names = HloReachabilityMap(computation), computation.names
    for pair in ordered.split():
        first, second = (names[name] for name in pair.split("<"))
        assert reachability.reaches(first, second), pair
        assert not reachability.reaches(second, first), pair
    for pair in unordered.split():
        first, second = (names[name] for name in pair.split("|"))
        assert not reachability.reaches(first, second), pair
        assert not reachability.reaches(second, first), pair


def test_operands_and_control_predecessors():
    check(
        "x = V parameter(0)\n a = V sine(x)\n b = V cosine(x)\n"
        "c = V negate(x), control-predecessors={a}\n d = V abs(c)",
        "x<d a<c a<d",
        "a|b b|d",
    )


def test_a_recv_done_follows_its_channels_send():
    check(TRANSFER.format(sent="x", channel=1), "sending<received x<got", "sending|receive sent|received")
    check(TRANSFER.format(sent="x", channel=2), unordered="sending|received")


def test_a_send_of_what_was_received_adds_no_cycle():
    check(TRANSFER.format(sent="got", channel=1), "received<sending")


def test_all_reduces_of_a_channel_share_predecessors_and_users():
    start = "x = V parameter(0)\n y = V parameter(1)\n" + reduce("a", "x", 1) + "after_a = V negate(a)\n"
    check(
        start + reduce("b", "y", 1) + "after_b = V negate(b)",
        "y<a x<b b<after_a a<after_b",
        "a|b after_a|after_b",
    )
    check(start + reduce("b", "y", 2), unordered="y|a b|after_a")


def test_a_reused_channel_keeps_the_edges_that_close_no_cycle():
    entry = "x = V parameter(0)\n y = V parameter(1)\n z = V parameter(2)\n" + reduce("waits", "z", 2)
    entry += reduce("a", "x", 1) + reduce("beside", "y", 1) + reduce("b", "a", 1) + reduce("late", "b", 2)
    check(entry, "a<b y<a beside<b b<waits", "a|beside")


def test_it_is_right_after_an_edit():
    document = checked(text_of("x = V parameter(0)\na = V sine(x)\nb = V cosine(x)"))

    def is_ordered():
        module = document.document.modules[0]
        return program_of(module).ordering.reaches(module.entry.names["a"], module.entry.names["b"])

    assert not is_ordered()
    line = next(n for n, text in enumerate(document.document.lines) if "cosine" in text)
    column = document.document.lines[line].index("(x)") + 1
    document.apply([Edit(Range(Position(line, column), Position(line, column + 1)), "a")])
    assert is_ordered()


@pytest.mark.parametrize("seed", range(20))
def test_equals_the_transitive_closure_and_channels_add_no_cycle(seed):
    rng, lines, above = random.Random(seed), ["v0 = V parameter(0)\n"], [{0}]
    has_channels = seed % 2
    for n in range(1, 50):
        a, b = rng.randrange(n), rng.randrange(max(0, n - 6), n)
        if has_channels and rng.random() < 0.3:
            lines.append(reduce(f"v{n}", f"v{a}", rng.randint(1, 3)))
            b = a
        else:
            lines.append(f"v{n} = V add(v{a}, v{b})\n")
        above.append({n} | above[a] | above[b])
    computation = program("".join(lines), SUM).module.entry
    reachability, instructions = HloReachabilityMap(computation), computation.instructions
    found = [{a.position for a in instructions if reachability.reaches(a, b)} for b in instructions]
    assert found == above or has_channels
    for n, earlier in enumerate(found):
        assert above[n] <= earlier
        assert all(found[other] < earlier for other in earlier - {n})
