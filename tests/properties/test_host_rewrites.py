"""After any rewrite of a string, its file still compiles, and its value is the module that was meant.

What was meant is the same rewrite of the value as a file of its own. Python and g++ give the values.
"""

import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide.code_actions import fix_all, quick_fixes
from hlo_lsp.ide.navigation.rename import verified_rename
from hlo_lsp.ide.refactorings import refactorings
from hlo_lsp.rewrite.extract import extract
from hlo_lsp.rewrite.formatting import formatted_strings
from hlo_lsp.rewrite.real import real, real_text
from hlo_lsp.rewrite.tidy import tidy
from hlo_lsp.workspace.file import File
from tests.support.programs import random_module
from tests.support.samples import EFFORT, all_diagnostics

SMALL = """HloModule m
f {
  %p = f32[4]{0} parameter(0)
  %n = f32[4]{0} negate(%p)  // Why.
  ROOT %s = f32[4]{0} custom-call(%n), custom_call_target="t", backend_config={"a":{"b":"50%d"}}
}
ENTRY e {
  %x = f32[4]{0} parameter(0), sharding={replicated}
  %spare = f32[4]{0} abs(%x)
  %inferred = add(%x, %x), metadata={op_name="a" scheduling_name="inferred"}
  %input = f32[4]{0} call(%inferred), to_apply=f
  ROOT %d = (f32[4]{0}, f32[4]{0}) tuple(%input, %x)
}
"""
VALUES = ["50%a", "%%", "{x}", "}{{", r"a\\b", r"a\"b", r"\n", "it's", "\xe9", "a  b", "// no", "a$b", ""]
FILLED = "FILLED"  # Where the host has a placeholder, which it fills with this word.
SLIPS = [("f32[", "f32[7,"), ("negate", "negat"), ("), ", ") "), ("index=", "indx="), ("\n}\n", "\n")]


def doubled(text):
    return text.replace("{", "{{").replace("}", "}}")


def escaped(text):
    return text.replace("\\", "\\\\")


def triple(text):
    return '"""' + escaped(text).replace('"', '\\"') + '"""'


PYTHON = {
    "raw": lambda text: f"r'''{text}'''",
    "escapes": triple,
    "one line": lambda text: ascii(text),
    "continued": lambda text: "'\\\n" + escaped(text).replace("'", "\\'").replace("\n", "\\n\\\n") + "'",
    "bytes": lambda text: "b" + triple(text).replace("\xe9", r"\xc3\xa9") + ".decode()",
    "f-string": lambda text: "f" + triple(doubled(text)).replace(FILLED, "{word}"),
    "raw f-string": lambda text: "rf'''" + doubled(text).replace(FILLED, "{word}") + "'''",
    "format": lambda text: triple(doubled(text)).replace(FILLED, "{w}") + ".format(w=word)",
    "percent": lambda text: triple(text.replace("%", "%%")).replace(FILLED, "%(w)s") + " % dict(w=word)",
}
CPP = {
    "raw": lambda text: f'R"x({text})x"',
    "format": lambda text: 'StrFormat(R"x({})x", word)'.format(
        text.replace("%", "%%").replace(FILLED, "%1$s")
    ),
}
CPP_PROGRAM = f"""#include <stdio.h>
const char* word = "{FILLED}";
const char* StrFormat(const char* form, const char* argument) {{
  static char text[1 << 20];
  snprintf(text, sizeof text, form, argument);
  return text;
}}
"""


def module_text(rng):
    text = SMALL if rng.random() < 0.5 else random_module(rng.randrange(10**6))
    while len(text) > 2500:
        text = random_module(rng.randrange(10**6))
    values = [*VALUES, FILLED] if rng.random() < 0.3 else VALUES

    def with_value(line):
        return f'{line[0]}, metadata={{op_name="{rng.choice(values)}"}}' if rng.random() < 0.5 else line[0]

    text = re.sub(r"(?m)^[^/\r\n]* = [^/\r\n]*\)$", with_value, text.replace("\r\n", "\n"))
    return text.replace(*rng.choice(SLIPS), 1) if rng.random() < 0.3 else text


def rewrites(file):
    """Each by a key that is the same in the string and in the file of its own."""
    checked, module = file.checked, file.document.modules[0]
    found = {("fix",): fix_all(checked).edits}
    for diagnostic in all_diagnostics(checked):
        for action in quick_fixes(checked, diagnostic):
            where = getattr(diagnostic.anchor, "computation", None)
            found.setdefault(
                ("quick fix", diagnostic.message, action.title, where and where.name), action.edits
            )
    for home in module.computations:
        for each in (each for each in home.instructions if not each.anonymous):
            for action, _ in refactorings(checked, each) if each.kind == each.opcode else ():
                found["refactoring", action.title, home.name] = action.edits
            at = each.name_span.range.start
            found["rename", each.name, home.name] = lambda at=at: verified_rename(checked, at, "renamed")
    return found


def tokens(text):
    """White space counts only inside quotes."""
    return re.findall(r'"(?:[^"\\]|\\.)*"|//.*|[\w.%-]+|\S', text)


def cases(rng, name, before, spell, count):
    """The kind of each rewrite, the source after it, and the module that was meant."""
    text = module_text(rng)
    source = f"{before}{spell(text)}"
    file, plain = File.parse(f"file:///{name}", None, source), File.parse("file:///a.hlo", None, text)
    assert len(file.host.regions) == 1, source
    yield "unchanged", source, text
    yield "format", apply_edits(file.lines, file.real_edits(formatted_strings(file.host))), text
    if FILLED not in text:
        check_printing(file.document, plain.document, rng)
    own, meant = rewrites(file), rewrites(plain)
    by_kind = {}
    for key in sorted(own.keys() & meant.keys(), key=repr):
        by_kind.setdefault(key[0], []).append(key)
    for key in (key for keys in by_kind.values() for key in rng.sample(keys, min(count, len(keys)))):
        try:
            edits = file.real_edits(own[key]())
        except Refused:
            continue
        if edits:
            yield key[0], apply_edits(file.lines, edits), apply_edits(plain.lines, meant[key]())


def check_printing(document, plain, rng):
    (module,), (twin,) = document.modules[:1], plain.modules[:1]
    assert real_text(document, module).strip() == real_text(plain, twin).strip()
    if not plain.is_troubled(twin) and all(each.shape for each in twin.instructions()):
        assert tidy([real(document, module)]).text == tidy([real(plain, twin)]).text
        index = rng.randrange(len(twin.entry.instructions))
        ours, meant = (each.entry.instructions[index] for each in (module, twin))
        assert extract(real(document, ours)).text == extract(real(plain, meant)).text


def check(kind, source, value, meant):
    assert tokens(value) == tokens(meant), f"{kind}:\n{source}"
    assert "\t" not in value or "\t" in meant, f"{kind} copied padding:\n{source}"


@pytest.mark.parametrize("spelling", PYTHON)
@pytest.mark.parametrize("seed", range(EFFORT))
def test_python(spelling, seed):
    rng, kinds = random.Random(f"{spelling} {seed}"), Counter()
    for _ in range(6):
        for kind, source, meant in cases(rng, "a.py", "hlo = ", PYTHON[spelling], 3):
            names = {"word": FILLED}
            exec(compile(source, "a.py", "exec"), names)
            check(kind, source, names["hlo"], meant)
            kinds[kind] += 1
    assert kinds.keys() >= {"quick fix", "refactoring", "rename"}


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_cpp(tmp_path):
    rng = random.Random(0)
    found = [
        case
        for _ in range(5 * EFFORT)
        for spell in CPP.values()
        for case in cases(rng, "a.cc", "return ", spell, 3)
    ]
    program = CPP_PROGRAM + "".join(f"const char* F{n}() {{ {case[1]}; }}\n" for n, case in enumerate(found))
    calls = "".join(f"fputs(F{n}(), stdout); putchar(0);\n" for n in range(len(found)))
    (tmp_path / "a.cc").write_text(f"{program}int main() {{\n{calls}}}\n", encoding="utf-8")
    subprocess.run(["g++", "-w", "a.cc", "-o", "a"], cwd=tmp_path, check=True)
    values = subprocess.run([tmp_path / "a"], capture_output=True, check=True).stdout.decode().split("\0")
    for (kind, source, meant), value in zip(found, values[:-1], strict=True):
        check(kind, source, value, meant)
    assert {kind for kind, _, _ in found} >= {"fix", "quick fix", "refactoring", "rename", "format"}
