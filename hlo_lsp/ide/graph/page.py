"""The graph as a page that needs no network. dagre lays it out."""

from hlo_lsp.ide.graph.neighbourhood import Graph
from hlo_lsp.reports.render.page import self_contained

_ASSETS = "ide/graph/assets"


def graph_html(graph: Graph) -> str:
    scripts = (f"{_ASSETS}/{name}" for name in ("dagre.min.js", "scope.js", "picture.js", "main.js"))
    return self_contained("Graph", f"{_ASSETS}/graph.html", [f"{_ASSETS}/graph.css"], scripts, graph)
