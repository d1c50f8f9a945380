"""Running a module, and reading its values."""

from tests.editors.samples import COUNTDOWN_TEST, written
from tests.editors.vscode.driver import expect, place
from tests.editors.vscode.steps import spaced
from tests.support.installed import jaxlib_python


def test_a_lens_runs_a_module_in_a_string_and_its_first_nan_is_found(code, tmp_path):
    code.configure({"hlo-lsp.xlaPython": jaxlib_python()})
    path = written(tmp_path / "a_test.cc", COUNTDOWN_TEST)
    editor = code.open(path)
    code.run_lens(
        "Run", code.notifications.filter(has_text=spaced("the module")).or_(editor.get_by_text("→"))
    )
    expect(editor).to_contain_text(spaced("multiply(steps, steps) → {0, 1, 4}"))
    expect(code.hover(path, "squares =")).to_contain_text("{0, 1, 4}. Measured on XLA's CPU back end")
    code.press("Escape")

    code.run_lens("Pick an iteration", code.picker.filter(has_text="outermost first"))
    code.type("1\n")
    expect(editor).to_contain_text(spaced("sqrt(left) → 1 (iteration 1)"))

    code.command("HLO: Find the First NaN")
    expect(editor).to_contain_text(spaced("→ nan (iteration 3)"))
    code.expect_line(place(path, "root =")[0])
    code.press("End")
    code.type(" // Why?")
    expect(editor).to_contain_text(spaced("stale → nan"))
    code.command("HLO: Clear Values")
    expect(editor).not_to_contain_text("→")
