"""Runs the LALR tables that Lark has made from a grammar, in `grammar/build.py`."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Self

from hlo_lsp.base.shipped import shipped_text
from hlo_lsp.base.tuples import NamedTuple

END = "$END"


class Token(str):
    __slots__ = ("start", "type")
    type: str
    start: int

    def __new__(cls, kind: str, text: str, start: int = 0) -> Self:
        token = str.__new__(cls, text)
        token.type, token.start = kind, start
        return token

    @property
    def end(self) -> int:
        return self.start + len(self)


class Tree(NamedTuple):
    rule: str
    children: "list[Tree | Token]"

    def descendants(self) -> "Iterator[Tree | Token]":
        """In the order of the text."""
        pending = self.children[::-1]
        while pending:
            yield (item := pending.pop())
            if isinstance(item, Tree):
                pending += item.children[::-1]


class Tables(NamedTuple):
    patterns: list[tuple[str, str]]  # Each terminal and its pattern, in the order in which to try them.
    words: list[tuple[str, str]]  # Each fixed text and its terminal. Some are matched by another's pattern.
    starts: list[tuple[str, int, int]]  # A rule, and the states in which reading it starts and ends.
    # A rule's symbol and name, its length, the places of its children, and whether one child stands for it.
    rules: list[tuple[str, str, int, list[int | None], bool]]
    states: list[dict[str, int]]  # For each symbol, the next state, or the complement of a rule to reduce by.

    @property
    def token_pattern(self) -> str:
        """Its `lastgroup` is the terminal. That is empty for a character that starts no token."""
        return "".join(f"(?P<{name}>{pattern})|" for name, pattern in self.patterns) + "(?s:.)"


@cache
def tables_of(grammar: str) -> Tables:
    return Tables(**json.loads(shipped_text("grammar", f"{grammar}.json")))


class _Spliced(list[Any]):
    """The children of a rule whose name starts with `_`. They join those of the rule around it."""


class Parser:
    """Reads one `rule`, a token at a time. `build` makes a rule's value from its name and its children."""

    def __init__(self, tables: Tables, rule: str, build: Callable[[str, list[Any]], Any] = Tree) -> None:
        self._states, self._rules, self._build = tables.states, tables.rules, build
        first, self._last = next((first, last) for name, first, last in tables.starts if name == rule)
        self._stack, self._values = [first], list[Any]()

    def fits(self, token: Token) -> bool:
        """Takes the token, if it may come next."""
        if (step := self._reduce_before(token.type)) is None:
            return False
        self._stack.append(step)
        self._values.append(token)
        return True

    def finished(self) -> Any:
        """The rule's value, or None if it cannot end here."""
        self._reduce_before(END)
        return self._values[-1] if self._stack[-1] == self._last else None

    def lists(self, terminal: str) -> bool:
        return terminal in self._states[self._stack[-1]]

    def acceptable(self) -> set[str]:
        """The terminals that may come next. LALR tables list more, so follow each one's reductions."""
        states, found = self._states, set()
        for terminal in filter(str.isupper, states[self._stack[-1]]):
            stack = self._stack[:]
            while (step := states[stack[-1]].get(terminal)) is not None and step < 0:
                symbol, _, length, _, _ = self._rules[~step]
                del stack[len(stack) - length :]
                stack.append(states[stack[-1]][symbol])
            if step is not None or (terminal == END and stack[-1] == self._last):
                found.add(terminal)
        return found

    def _reduce_before(self, terminal: str) -> int | None:
        """Returns the state after the terminal, if there is one."""
        states, stack, values = self._states, self._stack, self._values
        while (step := states[stack[-1]].get(terminal)) is not None and step < 0:
            symbol, name, length, places, is_transparent = self._rules[~step]
            first = len(values) - length
            children: list[Any] = _Spliced() if name[0] == "_" else []
            for place in places:
                child = None if place is None else values[first + place]
                if type(child) is not _Spliced:
                    children.append(child)
                elif children or name[0] != "_":
                    children += child
                else:  # Copying a list for each item that it gains would be quadratic.
                    children = child
            if name[0] == "_":
                value = children
            else:
                value = children[0] if is_transparent and len(children) == 1 else self._build(name, children)
            values[first:] = [value]
            del stack[first + 1 :]
            stack.append(states[stack[-1]][symbol])
        return step
