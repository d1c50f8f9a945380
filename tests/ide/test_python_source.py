import pytest

from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ir.source_map import StackFrame


@pytest.mark.parametrize(
    ("file", "source_map", "expected"),
    [
        ("/src/a.py", {}, ["file:///src/a.py"]),
        ("/src/a b#(1).py", {}, ["file:///src/a%20b%23%281%29.py"]),
        ("/src/a.py", {"/src": "/home/me"}, ["file:///home/me/a.py"]),
        ("/src/a.py", {"/src/": "/home/me/"}, ["file:///home/me/a.py"]),
        ("/srcs/a.py", {"/src": "/home/me"}, ["file:///srcs/a.py"]),
        ("/src/lib/a.py", {"/src": "/one", "/src/lib": "/two"}, ["file:///two/a.py"]),
        ("/src/a.py", {"/src": "C:\\code"}, ["file:///C:/code/a.py"]),
        ("D:\\job\\a.py", {"D:\\job": "/home/me"}, ["file:///home/me/a.py"]),
        ("pkg/a.py", {}, ["file:///my%20dumps/pkg/a.py", "file:///project/pkg/a.py"]),
        ("pkg/a.py", {"": "/repo"}, ["file:///repo/pkg/a.py"]),
        ("/src/a.py", {"/src": "../code"}, ["file:///code/a.py"]),
        ("<stdin>", {"": "/repo"}, []),
    ],
)
def test_candidates(file, source_map, expected):
    sources = Sources(source_map, "file:///my%20dumps/m.txt", ["file:///project"])
    assert sources.candidates(StackFrame(file, 1, 0, "")) == expected
