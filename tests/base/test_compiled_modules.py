"""What mypyc compiles without a word, though it then runs otherwise than in pure Python."""

import ast
import tomllib

from tests.support.modules import ROOT


def places(is_wanted):
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    return [
        f"{name}.py:{node.lineno}"
        for name in build["targets"]["wheel"]["hooks"]["custom"]["modules"]
        for node in ast.walk(ast.parse((ROOT / f"hlo_lsp/{name}.py").read_text("utf-8")))
        if is_wanted(node)
    ]


def test_no_cached_property_since_mypyc_works_it_out_at_every_read():
    def is_cached(node):
        return any("cached_property" in ast.unparse(each) for each in getattr(node, "decorator_list", ()))

    assert places(is_cached) == []


def test_no_generator_expression_is_kept_for_later_since_mypyc_runs_it_at_once():
    def keeps_one(node):
        is_unpacked = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple)
        is_kept = isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.Return)
        return is_kept and not is_unpacked and isinstance(node.value, ast.GeneratorExp)

    assert places(keeps_one) == []
