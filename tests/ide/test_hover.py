"""What a hover says at the cursor, `$0`.

It must contain what follows each `// says:`, and not what follows `// never says:`. `⏎` is a line break.
Line 1 is the module's header, and lines that are only a comment are not counted.
"""

import re
from textwrap import dedent

import pytest

from hlo_lsp.analysis.memory.timeline import peaks
from hlo_lsp.analysis.program import program_of
from hlo_lsp.ide.hover.hover import hover
from hlo_lsp.ide.hover.pending import Pending
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.verify.checked import Checked
from tests.support.cases import answers, cases, filled, with_header
from tests.support.modules import DATA, jax_dump, with_cursor

SOURCES = Sources({"/far": "/near"}, "file:///dump/m.hlo")
SCHEDULED = "is_scheduled=true"
ENTRY = """
    ENTRY main {
      ...
    }
"""


def markdown(marked):
    text, position = with_cursor(marked)
    found = hover(Checked(text).document, position, SOURCES)
    return found and found.markdown


def shown(text, header=SCHEDULED):
    """As Neovim shows it: without the targets of links and the marks for bold."""
    found = markdown(with_header(text, header))
    return re.sub(r"\[([^\[\]]*)\]\(file:[^)]*\)", r"\1", found).replace("**", "")


def check(text):
    said = [re.sub(" ?⏎ ?", "\n", each) for each in answers(text, "says")]
    assert said or answers(text, "never says")
    found = shown(re.sub(r"(?m)^ *//.*\n", "", text))
    for each in said:
        assert each in found
    for each in answers(text, "never says"):
        assert each not in found


def test_an_array():
    text = """
        ENTRY main {
          x = f32[4] parameter(0)
          $0a = f32[4]{0} sine(x), metadata={op_name="jit(f)/sin" source_file="/far/net.py" source_line=7}
          t = (f32[4]) tuple(a)
          g = f32[4] get-tuple-element(t), index=0
          wide = f32[8] concatenate(g, x), dimensions={0}
          ROOT r = f32[8] negate(wide)
        }
    """
    lines = [line for line in shown(text).split("\n") if not line.startswith(("- Peak", "- Allocation"))]
    assert "\n".join(lines) == dedent(
        """\
        ```hlo
        a = f32[4]{0} sine
        ```

        16 B · in main

        - Operation: `jit(f)/sin`
        - Python: net.py:7
        - Live: lines 4\N{EN DASH}7, steps 1\N{EN DASH}4; last read by wide
        - Aliases: t{0}, g
        - Users: t; read elsewhere by wide
        - Cost: 4 transcendentals, 32 B accessed
        - Interferes with: wide (32 B), x (16 B)"""
    )
    assert "[wide](file:///dump/m.hlo#L7,3)" in markdown(with_header(text))
    assert "[net.py:7](file:///near/net.py#L7,1)" in markdown(with_header(text))


def test_a_use_shows_what_its_definition_does():
    text = """
        ENTRY main {
          x = f32[4] parameter(0)
          a = f32[4] sine(x)
          ROOT r = f32[4] negate(a)
        }
    """
    assert shown(text.replace("a =", "$0a =")) == shown(text.replace("(a)", "($0a)"))


@cases("""
    // A parameter that is not donated.
    $0x = f32[4] parameter(0)  // says: held to the end, because the parameter is not donated
    a = f32[4] sine(x)
    ROOT r = f32[4] negate(a)

    // The result.
    x = f32[4] parameter(0)
    ROOT $0r = f32[4] negate(x)  // says: Status: Live out

    // Dead code.
    x = f32[4] parameter(0)
    $0spare = f32[4] sine(x)  // says: Status: Dead
    ROOT r = f32[4] negate(x)

    // A side effect.
    x = f32[4] parameter(0)
    $0log = () custom-call(x), custom_call_target="log", custom_call_has_side_effect=true
    // says: it has a side effect
    ROOT r = f32[4] negate(x)

    // A tuple holds a value without reading it.
    x = f32[4] parameter(0)
    $0a = f32[4] sine(x)  // says: held until line 7
    b = f32[4] abs(x)
    c = f32[4] cosine(b)
    t = (f32[4]) tuple(a)
    ROOT r = f32[4] negate(c)

    // A misspelt opcode.
    x = f32[4] parameter(0)
    $0a = f32[4] sin(x)  // says: It could not be checked
    ROOT r = f32[4] negate(a)

    // A half-typed user.
    $0x = f32[4] parameter(0)  // says: Users: a
    a = f32[4] add(x,
    ROOT r = f32[4] negate(a)

    // A name that looks like Markdown.
    x = f32[4] parameter(0)
    $0jit__f = f32[4] sine(x)  // says: Users: `_r_`
    ROOT _r_ = f32[4] negate(jit__f)

    // A tuple has a row for each element.
    x = f32[4] parameter(0)
    a = f32[] constant(1)
    inner = (f32[]) tuple(a)
    ROOT $0t = (f32[4], (f32[])) tuple(x, inner)
    // says: 20 B in 2 elements
    // says: - {0} `f32[4]` 16 B · x on line 3 ⏎   - Live: lines
    // says: - {1,0} `f32[]` 4 B · a on line 4
    // says: an output of the program

    // Several values are behind a tuple-select.
    c = pred[] parameter(0)
    a = (f32[4]) parameter(1)
    b = (f32[4]) parameter(2)
    s = (f32[4]) tuple-select(c, a, b)
    ROOT $0g = f32[4] get-tuple-element(s), index=0
    // says: Value: one of 2 ⏎   - a{0} on line 4
    // says:   - b{0} on line 5

    // A long list is cut short, largest first.
    $0x = f32[] parameter(0)  // says: Users: b8, b7, b6, b5, b4 and 3 more
    b1 = f32[1] broadcast(x)
    b2 = f32[2] broadcast(x)
    b3 = f32[3] broadcast(x)
    b4 = f32[4] broadcast(x)
    b5 = f32[5] broadcast(x)
    b6 = f32[6] broadcast(x)
    b7 = f32[7] broadcast(x)
    b8 = f32[8] broadcast(x)

    // A memory space has no name on an unknown backend.
    ROOT $0x = f32[4]{0:S(1)} parameter(0)  // says: 16 B in memory space S(1)

    // A tiled layout shows that it is a TPU's.
    $0x = f32[4]{0:S(1)} parameter(0)  // says: 16 B in VMEM
    ROOT y = f32[4]{0:T(128)} copy(x)

    // A custom call.
    ROOT $0c = f32[4] custom-call(), custom_call_target="__cublas$gemm"  // says: Target: `__cublas$gemm`
""")
def test_in_the_entry(case):
    check(filled(ENTRY, case))


@cases("""
    // A loop-carried value.
    body {
      state = (f32[4]) parameter(0)
      $0old = f32[4] get-tuple-element(state), index=0
      // says: Value: state{0} on line 3, loop-carried: first a, then new
      // says: Shares its buffer with: a, tested{0}, new, w{0} (loop state)
      // says: for the values that share it
      new = f32[4] negate(old)
      ROOT t = (f32[4]) tuple(new)
    }
    test {
      tested = (f32[4]) parameter(0)
      ROOT go = pred[] constant(true)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      a = f32[4] sine(x)
      init = (f32[4]) tuple(a)
      ROOT w = (f32[4]) while(init), body=body, condition=test
    }

    // A shared callee shows its first site and links the others.
    f {
      $0p = f32[4] parameter(0)
      // says: Value: x on line 7 in main
      // says: Shown for the first of 2 calls, from a; also called by b.
      ROOT r = f32[4] negate(p)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      a = f32[4] call(x), to_apply=f
      ROOT b = f32[4] call(a), to_apply=f
    }

    // A fusion's parameter.
    f {
      $0p = f32[4] parameter(0)  // says: the fusion passes x
      ROOT r = f32[4] negate(p)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      ROOT y = f32[4] fusion(x), kind=kLoop, calls=f
    }

    // A reducer.
    sum {
      lhs = f32[] parameter(0)
      rhs = f32[] parameter(1)
      ROOT $0total = f32[] add(lhs, rhs)  // says: Runs inside y
    }
    ENTRY main {
      x = f32[4] parameter(0)
      z = f32[] constant(0)
      ROOT y = f32[] reduce(x, z), dimensions={0}, to_apply=sum
    }

    // A computation that nothing calls.
    f {
      $0p = f32[4] parameter(0)  // says: The entry does not reach this computation
      ROOT r = f32[4] negate(p)
    }
    ENTRY main {
      x = f32[4] parameter(0)
    }

    // A callee's name.
    f {
      p = f32[4] parameter(0)
      ROOT r = f32[4] negate(p)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      ROOT y = f32[4] call(x), to_apply=$0f
      // says: f (f32[4]) -> f32[4] ⏎ ``` ⏎ ⏎ 2 instructions ⏎ ⏎ - Root: r ⏎ - Called by: y (call)
    }

    // A fusion without a source takes its body's.
    f {
      p = f32[4] parameter(0)
      ROOT r = f32[4] negate(p), metadata={source_file="net.py" source_line=3}
    }
    ENTRY main {
      x = f32[4] parameter(0)
      ROOT $0y = f32[4] fusion(x), kind=kLoop, calls=f  // says: Python: net.py:3
    }

    // A name that repeats gets its computation.
    f {
      p = f32[4] parameter(0)
      ROOT r = f32[4] negate(p)
    }
    g {
      p = f32[4] parameter(0)
      ROOT r = f32[4] negate(p)
    }
    ENTRY main {
      $0x = f32[4] parameter(0)  // says: Aliases: f/p, g/p
      a = f32[4] call(x), to_apply=f
      ROOT b = f32[4] call(x), to_apply=g
    }

    // An async done says what its start computes.
    f {
      p = f32[4] parameter(0)
      ROOT r = f32[4] negate(p)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      start = ((f32[4]), f32[4]) call-start(x), to_apply=f
      ROOT $0done = f32[4] call-done(start)
      // says: done = f32[4] call-done ⏎
      // says: Computes: `negate(p0)`
      // says: Operands: p0 is x
    }
""")
def test_across_computations(case):
    check(case)


@cases("""
    // One slice.
    ROOT $0r = f32[2] negate(d1)  // says: Operands: d1 is a slice of x

    // All slices, joined again.
    ROOT $0r = f32[4] negate(whole)  // says: Operands: whole is a copy of x

    // The array itself.
    ROOT $0r = f32[4] negate(x)  // never says: Operands
""")
def test_operands_are_followed_through_async_slices(case):
    sliced = """
        ENTRY main {
          x = f32[4] parameter(0)
          start0 = ((f32[4]), f32[2]) slice-start(x), slice={[0:2]}
          d0 = f32[2] slice-done(start0)
          start1 = ((f32[4]), f32[2]) slice-start(x), slice={[2:4]}
          d1 = f32[2] slice-done(start1)
          whole = f32[4] custom-call(d0, d1), custom_call_target="ConcatBitcast"
          ...
        }
    """
    check(filled(sliced, case))


def test_an_unscheduled_module_is_an_estimate():
    text = filled(ENTRY, "ROOT $0x = f32[4] parameter(0)")
    assert "estimates" in shown(text, header="")
    assert "estimates" not in shown(text)


def test_a_wide_tuple_shows_its_largest_elements():
    elements = ", ".join(f"f32[{n}]" for n in range(1, 41))
    text = shown(filled(ENTRY, f"ROOT $0p = ({elements}) parameter(0)"))
    assert re.findall(r"^- \{(\d+)\}", text, re.MULTILINE) == [str(n) for n in range(39, 29, -1)]
    assert "and 30 more elements" in text


def test_merged_call_sites_are_said_to_be():
    text = (DATA / "forms" / "call-diamond.hlo").read_text()
    assert "call sites are merged" in markdown(text.replace("ROOT r", "ROOT $0r", 1))


def test_metadata_stays_text():
    text = """
        ENTRY main {
          ROOT $0x = f32[4] parameter(0),
            metadata={op_name="`[a](b)<img>" source_file="<b>[c](d).py" source_line=1}
        }
    """
    found = markdown(with_header(text))
    assert "`` `[a](b)<img> ``" in found
    assert "`<b>[c](d).py:1`" in found


def test_anything_else_is_explained():
    text = """
        ENTRY main {
          x = f32[4] parameter(0)
          ROOT r = f32[4] negate(x)
        }
    """
    assert "negate" in markdown(with_header(text.replace("negate", "neg$0ate")))
    assert markdown("$0\n" + with_header(text)) is None


@pytest.mark.parametrize(
    "name", ["*nested_loops.before*", "*switch.cpu_after_optimizations.txt", "*effects.before*"]
)
def test_every_instruction_of_a_dump_has_one(name):
    document = Checked(jax_dump(name).read_text()).document
    for instruction in document.modules[0].instructions():
        found = hover(document, instruction.name_span.range.start, SOURCES)
        assert f"{instruction.name} = " in found.markdown


def test_a_fusion_says_first_what_it_computes():
    text = """
        f {
          p = f32[4] parameter(0)
          q = f32[4] parameter(1)
          m = f32[4] multiply(p, q), metadata={op_name="jit(f)/transpose(jvp())/mlp/mul"}
          ROOT r = f32[4] tanh(m),
            metadata={op_name="jit(f)/transpose(jvp())/mlp/tanh" source_file="net.py" source_line=3}
        }
        ENTRY main {
          x = f32[4] parameter(0), metadata={op_name="params.w"}
          s = (f32[4], f32[4], u32[]) copy-start(x)
          d = f32[4] copy-done(s)
          a = f32[4] sine(x)
          $0y = f32[4]{0:T(128)S(1)} fusion(d, a), kind=kLoop, calls=f
          ROOT r = f32[4] negate(y)
        }
    """
    _, size, facts, *_ = shown(text).split("\n\n")
    assert size == "16 B in VMEM · in main"
    assert facts.split("\n")[:6] == [
        "- Computes: `tanh(p0 * p1)`",
        "- Operations: `mul`, `tanh` in `mlp` (backward)",
        "- Python: net.py:3",
        "- Live: lines 14\N{EN DASH}15, steps 4\N{EN DASH}5; last read by r",
        "- Users: r",
        "- Operands: p0 is a copy of x `params.w`, p1 is a",
    ]


@pytest.mark.parametrize("header", [SCHEDULED, ""])
def test_a_large_program_answers_with_what_is_ready(header):
    template = """
        ENTRY main {
          v0 = f32[4] parameter(0)
          $0c = f32[4] copy(v0)
          ...
          ROOT r = f32[4] add(c, v3000)
        }
    """
    chain = "\n".join(f"v{n + 1} = f32[4] negate(v{n})" for n in range(3000))
    text, position = with_cursor(with_header(filled(template, chain), header))
    document, first, second = Checked(text).document, Pending(), Pending()
    early = hover(document, position, SOURCES, pending=first).markdown
    assert re.search("Still working out .*why it copies, the peak, .* and interference.", early)
    assert "**Live:**" in early
    assert "Interferes" not in early
    assert not program_of(document.modules[0]).ready(peaks)
    complete = hover(document, position, SOURCES).markdown
    assert hover(document, position, SOURCES, pending=second).markdown == complete
    assert "Interferes" in complete
    assert not second.subjects


def test_a_small_program_never_leaves_anything_out():
    marked = with_header("""
        ENTRY main {
          x = f32[4] parameter(0)
          ROOT $0c = f32[4] copy(x)
        }
    """)
    text, position = with_cursor(marked)
    assert hover(Checked(text).document, position, SOURCES, pending=Pending()).markdown == markdown(marked)
