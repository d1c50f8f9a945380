"""Finds the Lark grammars: inside the package once installed, beside it in a checkout."""

from pathlib import Path


def grammar_text(name: str) -> str:
    package = Path(__file__).parent.parent
    folder = package / "grammar" if (package / "grammar").is_dir() else package.parent / "grammar"
    return (folder / f"{name}.lark").read_text(encoding="utf-8")
