"""Two profiles compare by matched instruction."""

import hlo_lsp
from tests.support.profiles import gpu, logged, plane, project, xspace


def run_in(folder, events, renamed="sort.2"):
    folder.mkdir()
    dump = project(folder)
    dump.write_text(dump.read_text().replace("sort.2", renamed))
    name, lines, stats = events
    for listed in lines.values():
        for event in listed:
            event.stats["hlo_op"] = event.stats["hlo_op"].replace("sort.2", renamed)
    logged(folder / "logs", xspace(plane(name, lines, **stats)))
    return dump


def test_what_got_slower_is_found_under_another_name(tmp_path):
    result = hlo_lsp.diff(run_in(tmp_path / "a", gpu()), run_in(tmp_path / "b", gpu(sort=450), "sort.9"))
    assert result.same
    first, *others = result.measured.instructions
    assert (first.before, first.after, first.before_us, first.after_us) == (
        "body/sort.2",
        "body/sort.9",
        600,
        900,
    )
    assert all(each.before_us == each.after_us for each in others)
    assert "The measured time rose by 30%" in str(result).splitlines()[0]
    assert "+300 µs in sort.9 (was sort.2), 600 µs -> 900 µs, from model.py:4" in str(result)


def test_an_instruction_that_is_gone_has_its_time_back(tmp_path):
    name, lines, stats = gpu()
    lines["Stream #1(Compute)"] = [each for each in lines["Stream #1(Compute)"] if each.name != "MemcpyD2D"]
    before, after = run_in(tmp_path / "a", gpu()), run_in(tmp_path / "b", plane(name, lines, **stats))
    text = after.read_text().replace("  copy.3 = f32[512,512] copy(x)\n", "")
    after.write_text(text.replace("copy.3", "x"))
    assert "-10 µs in copy.3, which is gone" in str(hlo_lsp.diff(before, after))


def test_one_profile_is_not_compared_with_itself(tmp_path):
    dump = project(tmp_path)
    assert hlo_lsp.diff(dump, dump).measured is None
