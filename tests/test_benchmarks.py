"""The benchmark is not run here, but it must be able to call all that the product has."""

import hlo_lsp
from benchmarks import commands, inputs, modules
from tests.support import interfaces


def test_it_has_words_for_every_command(tmp_path):
    small = inputs.written("small", modules.model(30), tmp_path / "small")
    parsers = {name: parser for name, _, parser in interfaces.commands()}
    for name, words in commands.calls():
        assert parsers[name].parse_args(commands.words_for(words, small)).command == name
    assert hlo_lsp.load(small.path).value(small.name).bytes == 4096


def test_ten_times_a_module_is_valid_and_does_ten_times_the_work():
    text = modules.model(30)
    once, tenfold = hlo_lsp.load(text), hlo_lsp.load(inputs.tenfold(text))
    assert not tenfold.diagnostics()
    assert tenfold.cost().total.flops == 10 * once.cost().total.flops > 0


def test_only_the_modules_that_are_meant_to_have_errors_have_any():
    """A large one has names such as `c128`, and broken text takes other paths."""
    found = {
        kind: hlo_lsp.load(kind(450)).diagnostics()
        for kind in modules.KINDS
        if kind is not modules.many_modules
    }
    faulty = [kind for kind, own in found.items() if any(each.severity == "error" for each in own)]
    assert faulty == [modules.all_errors, modules.broken_lines]
