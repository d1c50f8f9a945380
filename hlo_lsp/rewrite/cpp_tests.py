"""Prints tests for XLA's own C++ suite."""

from itertools import count

from hlo_lsp.ir.pass_classes import pass_constructor
from hlo_lsp.syntax.hosts.escapes import RealText
from hlo_lsp.syntax.naming import name_from, pascal_case


def as_cpp_test(name: str, text: RealText) -> str:
    return _test(name, text, "  TF_ASSERT_OK_AND_ASSIGN(auto module, ParseAndReturnVerifiedModule(kHlo));\n")


def as_pass_test(name: str, text: RealText, pass_name: str, checks: list[str]) -> str:
    expected = _raw_string("".join(f"// {line}\n" for line in checks))
    body = (
        f"  constexpr absl::string_view kExpected = {expected};\n"
        f"  RunAndFilecheckHloRewrite(kHlo, {pass_constructor(pass_name)}, kExpected);\n"
    )
    return _test(name, text, body)


def _test(name: str, text: RealText, body: str) -> str:
    return (
        f"TEST_F(HloHardwareIndependentTestBase, {pascal_case(name_from(name) or 'module')}) {{\n"
        f"  constexpr absl::string_view kHlo = {_raw_string(text)};\n{body}}}\n"
    )


def _raw_string(text: str) -> str:
    delimiters = (f"hlo{number or ''}" for number in count())
    delimiter = next(each for each in delimiters if f'){each}"' not in text)
    return f'R"{delimiter}(\n{text}){delimiter}"'
