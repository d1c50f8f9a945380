import re

from hlo_lsp.base import patterns
from hlo_lsp.base.patterns import regex


def test_a_pattern_serves_wherever_a_compiled_one_does():
    pattern = regex("a(.)", re.DOTALL)
    assert pattern.findall("a\nab") == re.findall(pattern, "a\nab") == ["\n", "b"]
    assert (pattern.pattern, pattern.groups) == ("a(.)", 1)


def test_a_packed_pattern_is_not_translated_again(tmp_path, monkeypatch):
    arguments = r"(?P<letter>[a-c\d])(?>,.)*+", re.DOTALL | re.IGNORECASE
    expected = re.compile(*arguments)
    monkeypatch.setattr(patterns, "_FILE", str(tmp_path / "patterns.bin"))
    monkeypatch.setattr(patterns, "_declared", set())
    monkeypatch.setattr(patterns, "_translations", patterns._translations.__wrapped__)
    pattern = regex(*arguments)
    patterns.pack()
    with monkeypatch.context() as patch:
        patch.delattr(re, "compile")
        match = pattern.match("B,\n,x")
    assert match.re == expected and (match[0], match["letter"], match.lastgroup) == ("B,\n,x", "B", "letter")
