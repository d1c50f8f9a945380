"""Test cases as HLO text, with the right answers in comments of the form `// label: answer`."""

import re
from textwrap import dedent

import pytest


def cases(text):
    """Runs a test on each `case`. Blank lines separate them, and each starts with a comment that names it."""
    found = dedent(text).strip().split("\n\n")
    return pytest.mark.parametrize("case", found, ids=[each.split("\n")[0].strip("/. ") for each in found])


def filled(template, case):
    """The template, with the case in place of its line `...`."""
    before, after = template.split("...\n")
    return f"{before}{case}\n{after}"


def with_header(text, *attributes):
    """The text as a module, whose first line is its header."""
    return ", ".join(["HloModule m", *filter(None, attributes)]) + "\n" + dedent(text).lstrip("\n")


def answers(text, label):
    """What follows each `// label:`."""
    return re.findall(rf"// {label}: (.*)", text)
