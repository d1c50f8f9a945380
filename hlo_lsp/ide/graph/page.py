"""The graph as a page that needs no network. dagre lays it out."""

from hlo_lsp.ide.graph.neighbourhood import Graph
from hlo_lsp.ide.pages import self_contained


def graph_html(graph: Graph) -> str:
    scripts = (f"graph/assets/{name}" for name in ("dagre.min.js", "scope.js", "picture.js", "main.js"))
    styles = ("assets/theme.css", "graph/assets/graph.css")
    return self_contained("Graph", "graph/assets/graph.html", styles, scripts, graph)
