"""A profile's times, in a dump and in the Python file that made it."""

import re

from tests.support.installed import jaxlib_python
from tests.support.profiles import project
from tests.support.protos import PROFILE, PROTOS, saved


def test_a_profile_nearby_shows_in_hints_lenses_the_hover_the_list_and_the_python_file(nvim, tmp_path):
    dump, hover, slowest, python = nvim(
        project(tmp_path),
        """
        vim.o.lines, vim.o.columns, vim.wo.wrap = 60, 140, false
        local function shown(text)
          return wait(text, function() return screen():find(text, 1, true) and screen() end)
        end
        shown('600 µs, 60%')
        local dump = shown('in each of 2 iterations')
        at('dot.1 =')
        local said = hover()
        local slowest = quickfix(':Hlo slowest<CR>')
        vim.cmd('cclose | edit model.py')
        return { dump, said, slowest, shown('MiB result') }
        """,
    )
    assert re.search(r"sort\.2 █{3} 600 µs, 60% =", dump)
    assert re.search("50 µs measured for one run, against .* H100", hover)
    assert slowest["items"][0]["line"].startswith("sort.2 =")
    assert re.search(r"x = sort\(y\) █{3} 600 µs, 60% · 1 MiB", python)


def test_a_python_file_takes_a_real_profile_without_any_dump(nvim, tmp_path, monkeypatch):
    monkeypatch.setenv("HLO_LSP_PYTHON", jaxlib_python())
    saved(tmp_path / "far" / "away" / "host.xplane.pb", PROFILE)
    screen = nvim(
        saved(tmp_path / "make.py", (PROTOS / "make.py").read_bytes()),
        """
        vim.o.lines, vim.o.columns = 60, 160
        keys(':Hlo profile far/nowhere<CR>')
        message('there is no such file')
        keys(':Hlo profile far/away<CR>')
        message('Attached')
        return wait('a hint', function() return screen():find('· jit_layer', 1, true) and screen() end)
        """,
    )
    assert re.search(r"jnp\.tanh\(x @ w\).* █+ .*% · .* · jit_layer", screen)
