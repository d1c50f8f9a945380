"""Python 3.11.0 to 3.11.4 mishandle a possessive quantifier on a group, as in `(?:,[0-9])*+`.

When an iteration fails halfway, they go on from there rather than from its start. An atomic group,
`(?>,[0-9])*+`, means the same and puts the position back itself.
"""

import ast
import re
from pathlib import Path

import pytest

import hlo_lsp

ROOT = Path(hlo_lsp.__file__).parent
# An escape, a class, a group's start, or its end with any possessive quantifier.
PIECE = re.compile(r"\\.|\[\^?(?:[^\]\\]|\\.)+\]|\(\?>|\(|\)(?:(?:[*+?]|\{[0-9,]+\})\+)?", re.DOTALL)


def is_faulty(pattern):
    """A group that starts in another string cannot be checked, so it counts too."""
    groups = []
    for piece in PIECE.findall(pattern):
        if piece[0] == "(":
            groups.append(piece)
        elif piece[0] == ")" and (groups.pop() if groups else "") != "(?>" and len(piece) > 1:
            return True
    return False


def strings(path):
    """With their lines. An f-string's fields stand as groups, since they may be."""
    if path.suffix == ".lark":
        yield from enumerate(path.read_text().splitlines(), 1)
        return
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    joined = [node for node in nodes if isinstance(node, ast.JoinedStr)]
    pieces = {piece for node in joined for piece in node.values}
    for node in joined:
        yield node.lineno, "".join(p.value if isinstance(p, ast.Constant) else "(?:x)" for p in node.values)
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in pieces:
            yield node.lineno, node.value


@pytest.mark.parametrize(
    "pattern", ["(?:,a)*+", "(ab)++", r"(?:a\))?+", "(?:[)]a){1,3}+", "(?>(?:ab)*+)", "a)*+"]
)
def test_the_construct_is_recognised(pattern):
    assert is_faulty(pattern)


@pytest.mark.parametrize("pattern", ["(?>,a)*+", "a*+", r"\)*+", "[()]++", "(?:ab)+", "(?>(?:a|b)c){2}+"])
def test_others_are_not(pattern):
    assert not is_faulty(pattern)


def test_no_pattern_repeats_a_plain_group_possessively():
    grammars = [*ROOT.rglob("*.lark"), *ROOT.parent.glob("grammar/*.lark")]
    assert grammars
    paths = [*ROOT.rglob("*.py"), *grammars]
    assert [f"{path}:{line}" for path in paths for line, text in strings(path) if is_faulty(text)] == []
