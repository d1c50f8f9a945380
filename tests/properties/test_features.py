"""The editing features on damaged text: none fails, and each keeps its promises."""

import random
import re
from itertools import accumulate

import pytest

from hlo_lsp.base.text import Position, apply_edits, clamp, text_between
from hlo_lsp.ide import code_lenses, python_source
from hlo_lsp.ide.completion.completer import complete
from hlo_lsp.ide.cursor import name_at, subject_at
from hlo_lsp.ide.explain.explanation import explain
from hlo_lsp.ide.folding import folds
from hlo_lsp.ide.inlay_hints import hints
from hlo_lsp.ide.navigation import call_hierarchy, following, names
from hlo_lsp.ide.navigation.rename import rename
from hlo_lsp.ide.semantic_tokens import WIDTH, Tokenizer
from hlo_lsp.ide.settings import InlayHintSettings
from hlo_lsp.ide.symbols.outline import outline
from hlo_lsp.ide.symbols.search import search
from hlo_lsp.ide.symbols.symbol import computation_symbol
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.lexis import NAME
from hlo_lsp.verify.checked import Checked
from tests.support.samples import EFFORT, as_edit, sample_texts, slip

TEXTS = sample_texts()
SEEDS = range(4 * EFFORT)


def damaged(rng, tokenizer):
    text = rng.choice(TEXTS)
    checked = Checked(text)
    for _ in range(rng.randrange(4)):
        tokenizer.runs(checked.document, 0, len(text))
        edit, _, text = as_edit(text, *slip(text, rng))
        checked.apply([edit])
    return checked


def of_whole(document, tokenizer):
    last = len(document.lines)
    return {
        "outline": outline(document),
        "folds": folds(document),
        "tokens": tokenizer.runs(document, 0, last),
        "hints": hints(document, 0, last, InlayHintSettings(True, True)),
        "search": search(document, "a"),
        "lenses": [
            (code_lenses.callers_title(computation), code_lenses.caller_places(computation))
            for computation in code_lenses.with_callers_lens(document)
        ],
    }


def check_nesting(symbols, outer=None):
    for symbol in symbols:
        assert symbol.name.strip()
        assert symbol.whole.start <= symbol.name_range.start <= symbol.name_range.end <= symbol.whole.end
        assert not outer or outer.start <= symbol.whole.start <= symbol.whole.end <= outer.end
        check_nesting(symbol.children, symbol.whole)


def check_position(document, position):
    explanation = explain(document, position)
    assert not explanation or explanation.span.range.start <= position <= explanation.span.range.end
    replaced = complete(document, position).replaced
    assert replaced.end == position and replaced.start.column >= 0
    python_source.frame_at(document, position)
    if isinstance(subject := subject_at(document, position), Instruction):
        for found in following.makers(subject) + following.readers(subject) + following.other_names(subject):
            assert found.computation.module is subject.computation.module
    if computation := call_hierarchy.computation_at(document, position):
        related = [computation, *call_hierarchy.incoming(computation), *call_hierarchy.outgoing(computation)]
        check_nesting(map(computation_symbol, related))
    if named := name_at(document, position):
        assert names.definitions(named.target)
        assert {text_between(document.lines, *use) for use in names.uses(named.target)} <= {named.target.name}


def somewhere(document, rng):
    line = rng.randrange(len(document.lines))
    return clamp(document.lines, Position(line, rng.randint(0, len(document.lines[line]))))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_text_and_position(seed):
    rng = random.Random(seed)
    for _ in range(25):
        tokenizer = Tokenizer()
        document = damaged(rng, tokenizer).document
        whole = of_whole(document, tokenizer)
        assert whole == of_whole(Checked(document.text).document, Tokenizer())
        check_nesting(whole["outline"])
        lines, runs = whole["tokens"]
        assert lines == sorted(set(lines))
        for line, run in zip(lines, runs, strict=True):
            for column, length in zip(accumulate(run[::WIDTH]), run[1::WIDTH], strict=True):
                assert re.fullmatch(NAME, document.lines[line][column : column + length])
        for _ in range(25):
            check_position(document, somewhere(document, rng))


@pytest.mark.parametrize("seed", SEEDS)
def test_short_cuts_agree_with_the_grammar(seed):
    for text in random.Random(seed).sample(TEXTS, 8):
        quick, slow = (of_whole(Checked(text, fast).document, Tokenizer()) for fast in (True, False))
        assert quick == slow


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rename_changes_the_name_and_no_diagnostic(seed):
    rng, renames = random.Random(seed), 0
    for text in rng.sample(TEXTS, 8):
        checked = Checked(text)
        codes = [found.code for found in checked.diagnostics()]
        named = [i for m in checked.document.modules for i in m.instructions() if not i.anonymous]
        named = [i for i in named if i.has_written_name and "duplicate-name" not in codes]
        for target in rng.sample(named, min(len(named), 10)):
            target = rng.choice([target, *(c for c in target.callees if c.has_written_name)])
            start = names.name_range(target).start
            renamed = Checked(apply_edits(checked.document.lines, rename(checked.document, start, "novel")))
            assert "novel" in renamed.document.lines[start.line]
            assert [found.code for found in renamed.diagnostics()] == codes
            renames += 1
    assert renames
