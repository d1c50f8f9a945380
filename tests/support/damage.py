"""Modules as they are while someone types them, in each kind of file that can hold one."""

import json
import re

from hlo_lsp.ir.opcodes import OPCODES
from tests.support.modules import DATA
from tests.support.programs import random_module
from tests.support.samples import as_edit, sample_texts, slip

ESCAPES = "\x1b]0;title\x07\x9b2J"  # A terminal would obey these.
ALL_OPCODES = [name + stage for name in OPCODES for stage in ("", "-start", "-update", "-done")]
_OF_EACH_OPCODE = [
    case
    for path in sorted([*DATA.glob("opcodes/*.hlo"), *DATA.glob("newest/*.hlo"), *DATA.glob("cost/*.hlo")])
    for case in re.sub(r"(?m)^// *\^.*\n", "", path.read_text()).split("// -----\n")
]
_SAMPLES = sample_texts()
_SHAPES = [
    "",
    "()",
    "token[]",
    "f32[0]",
    "f32[?]",
    "s32[<=2]",
    "(f32[], (s32[2]))",
    "((f32[4]), f32[4], s32[])",
]
_INSTRUCTION = re.compile(
    r"(?m)^ +(?P<root>ROOT )?(?P<name>\S+) = (?P<shape>.+?) "
    r"(?P<opcode>[a-z-]+)\((?P<operands>[^()\n]*)\)(?P<rest>.*)"
)
_NUMBERS = ["0", "1", "-1", "7", "99999999999", "9" * 30, ""]
# What to look for, and what may take its place.
_CHANGES = [
    (r"(?<= )[a-z-]+(?=\()", ALL_OPCODES),
    (r"(?<=[a-z])(?=\()", ["-start", "-update", "-done"]),
    (r"(?<=[a-z]\()[^()\n]*", ["", "nothing", "f32[] constant(1)"]),
    (r", %?[\w.-]+(?=[,)])", [""]),
    (r", [\w-]+=(?:\{[^{}\n]*\}|[^\s,{]+)", [""]),
    (r"(?<=\w=)(?:\{[^{}\n]*\}|[^\s,{]+)", ["", "{}", "{{}}", '""', '"{"', "0", "x"]),
    (r"\w+\[[^\]\n]*\](?:\{[^}\n]*\})?|(?<= = )\(.*?\)(?= [a-z])", _SHAPES),
    (r"(?<![\w.])\d+", _NUMBERS),
    (r"(?<=[ (,={\[])[^\n]*", [""]),  # The rest of the line is not typed yet.
    (r"ROOT |ENTRY |HloModule.*", [""]),
    (r"(?m)^ .*\n", ["", "  ...\n", "$0\n", f"  // {ESCAPES}\n"]),
    (r"(?m)(?<=\))$", [f', metadata={{op_name="{ESCAPES}" source_file="{ESCAPES}" source_line=1}}']),
    (r'(?<==")', [ESCAPES]),
    (r"(?m)(?<=^HloModule )[\w.]+$", ["m, is_scheduled=true", "m, num_partitions=2, replica_count=2"]),
]


def sound_module(rng):
    kind = rng.random()
    if kind < 0.3:
        text = random_module(rng.randrange(10**6))
    else:
        text = rng.choice(_SAMPLES if kind < 0.55 else _OF_EACH_OPCODE)
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        text = with_shorthand(text, rng)
    return text


def _some_instruction(text, rng):
    """A line with operands, most often a caller's, and the operands' names and shapes."""
    found = list(_INSTRUCTION.finditer(text))
    shapes = {each["name"]: each["shape"] for each in found}
    readers = [each for each in found if each["operands"].split(", ")[0] in shapes]
    callers = [each for each in readers if re.search("calls=|to_apply=|body=", each["rest"])]
    if not readers:
        return None, []
    chosen = rng.choice(callers if callers and rng.random() < 0.6 else readers)
    return chosen, [(name, shapes.get(name, "f32[]")) for name in chosen["operands"].split(", ")]


def with_shorthand(text, rng):
    """One instruction becomes the start and done of XLA's async shorthand."""
    line, operands = _some_instruction(text, rng)
    if not line or line["opcode"].endswith(("-start", "-done")):
        return text
    name, shape, opcode = line["name"], line["shape"], line["opcode"]
    state = f"(({', '.join(shape for _, shape in operands)}), {shape}, s32[])"
    start = f"  {name}.start = {state} {opcode}-start({line['operands']}){line['rest']}\n"
    done = f"  {line['root'] or ''}{name} = {shape} {opcode}-done({name}.start)"
    return text[: line.start()] + start + done + text[line.end() :]


def with_copy(text, rng):
    """The module stays as valid as it was, so that the analyses get to see the change."""
    line, operands = _some_instruction(text, rng)
    if not line:
        return text
    name, shape = rng.choice(operands)
    added = f"added.{rng.randrange(1000)}"
    rewired = ", ".join(added if each == name else each for each, _ in operands)
    before, after = text[line.start() : line.start("operands")], text[line.end("operands") :]
    return f"{text[: line.start()]}  {added} = {shape} copy({name})\n{before}{rewired}{after}"


def damaged(text, rng):
    if rng.random() < 0.3:
        for _ in range(rng.randint(1, 6)):
            text = with_copy(text, rng)
        return text.replace(" negate(", " abs(").replace(" add(", " maximum(") if rng.random() < 0.5 else text
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        kind = rng.random()
        pattern, replacements = rng.choice(_CHANGES)
        places = list(re.finditer(pattern, text))
        if kind < 0.06:  # An excerpt.
            lines = text.splitlines(keepends=True)
            first = rng.randint(0, len(lines) // 2)
            text = "".join(lines[first : rng.randint(first + 1, len(lines) + 1)])
        elif kind < 0.2 or not places:
            *_, text = as_edit(text, *slip(text, rng))
        else:
            start, end = rng.choice(places).span()
            text = text[:start] + rng.choice(replacements) + text[end:]
    return text


def _f_string(text):
    doubled = text.replace("{", "{{").replace("}", "}}")
    return f'hlo = f"""\n{doubled.replace("f32", "{kind}", 1)}"""\n'


def _notebook(text):
    return json.dumps({"cells": [{"source": f'hlo = """\n{text}"""'.splitlines(keepends=True)}]}, indent=1)


# By the end of the file's name. `str` leaves the text as it is.
FORMS = [
    *[(".hlo", str)] * 3,
    *[(".after_optimizations.txt", str)] * 3,
    (".hlo", lambda text: f"{text}\n// -----\n{text}"),
    (".log", lambda text: "".join(f"I0102 03:04:05.6 7 a.cc:8] {line}" for line in text.splitlines(True))),
    (
        ".cc",
        lambda text: f'TEST(A, B) {{\n  auto hlo = R"(\n{text})";\n  FindInstruction(module, "a");\n}}\n',
    ),
    (".py", lambda text: f'hlo = """{text}"""\n'),
    (".py", _f_string),
    (".md", lambda text: f"Text.\n\n```hlo\n{text}\n```\n"),
    (".ipynb", _notebook),
]


def every_opcode(operand_count):
    """Each alone and as async shorthand, before its attributes, its done or all its operands are typed."""
    operands, shapes = (", ".join([each] * operand_count) for each in ("p", "f32[4]"))
    state, callees, calls = f"(({shapes}), f32[4], s32[])", "", ""
    for n, opcode in enumerate(OPCODES):
        callees += f"c{n} {{\n  p = f32[4] parameter(0)\n  v = f32[4] {opcode}({operands})\n"
        callees += f"  ROOT s = {state} {opcode}-start({operands})\n}}\n"
        calls += f"  v{n} = {state} call(p), to_apply=c{n}\n"
    return f"HloModule m, is_scheduled=true\n{callees}ENTRY e {{\n  p = f32[4] parameter(0)\n{calls}}}\n"


DEEP = "(" * 1000 + "f32[]" + ")" * 1000
HUGE = "f32[4611686018427387904,4611686018427387904]"
AWKWARD = {
    "deep tuple": f"ENTRY e {{\n  p = {DEEP} parameter(0)\n  ROOT r = {DEEP[1:-1]} "
    "get-tuple-element(p), index=0\n}",
    "deep calls": "HloModule m\nlevel0 {\n  ROOT r = f32[] parameter(0)\n}\n"
    + "".join(
        f"level{n + 1} {{\n  p = f32[] parameter(0)\n  ROOT r = f32[] call(p), to_apply=level{n}\n}}\n"
        for n in range(999)
    ),
    "recursive calls": "a {\n  ROOT r = f32[] call(), to_apply=b\n}\n"
    "ENTRY b {\n  ROOT r = f32[] call(), to_apply=a\n}",
    "cyclic operands": "ENTRY e {\n  a = f32[] negate(b), control-predecessors={b}\n"
    "  ROOT b = f32[] negate(a)\n}",
    "huge dimensions": f"ENTRY e {{\n  p = {HUGE} parameter(0)\n  ROOT r = {HUGE} negate(p)\n}}",
    "large dimensions": "ENTRY e {\n  p = f32[] parameter(0)\n"
    "  ROOT r = f32[1073741824,1073741824] broadcast(p), dimensions={}\n}",
    "lone surrogate": 'ENTRY e {\n  /* \ud800 */ p = f32[] parameter(0), metadata={op_name="\udc00"}\n}',
    "empty computation": "HloModule m\nf {\n}\nENTRY e {\n  r = f32[] call(), to_apply=f\n}",
    "header alone": "HloModule m, input_output_alias={ {}: (0, {}) }",
    "nothing": "",
    "not hlo": "module @f {\n}",
    "cut off": "HloModule m\nENTRY e {\n  a = f32[] add(",
    "no opening": "a = f32[] parameter(0)\nb = f32[] add(a, f32[] c)\n}",
    "bare": "f32[2] add(f32[2] a, f32[2])",
    "no names": "HloModule\nENTRY {\n  ROOT = f32[] call(), to_apply=\n}\n",
    "inline": "ENTRY e {\n  a = f32[] call(), to_apply={\n  ROOT b = f32[] constant(1)\n  }\n}",
    "odd characters": "\ufeffHloModule m\rENTRY e { /*\U0001f600\u2028\f*/\r\n\ta = s8[1] constant({1})\r}",
    "huge sharding": f"ENTRY e {{\n  a = {HUGE} parameter(0), sharding={{devices=[{'9' * 18},9]<=[4]}}\n}}",
    "every opcode alone": every_opcode(0),
    "every opcode on one operand": every_opcode(1),
}
