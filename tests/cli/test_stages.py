import json
import re

import pytest

from hlo_lsp.base.diagnostic import Severity
from hlo_lsp.cli.stages import Finding, once_each
from tests.support.commands import run


def module(*dead):
    spare = "".join(f"  {name} = f32[3] abs(v)\n" for name in dead)
    return f"HloModule m\nENTRY e {{\n  v = f32[3] parameter(0)\n{spare}  ROOT r = f32[3] negate(v)\n}}\n"


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_text_has_a_finding_once_and_json_has_them_all(tmp_path):
    stages = {
        "before_optimizations": module("lasting", "early"),
        "0000.p.after_a.before_b": module("early", "lasting"),
        "0001.p.after_b.before_c": module("lasting", "passing"),
        "0002.p.after_c.before_d": module("lasting"),
        "0010.p.after_d.before_e": module("passing", "lasting"),
        "cpu_after_optimizations": module("lasting", "late"),
    }
    write(tmp_path, {f"module_0001.jit_f.{stage}.txt": text for stage, text in stages.items()})
    *shown, summary = run("check", ".", cwd=tmp_path).stdout.split("\n\n")
    pattern = re.compile(r"'(\w+)'.*?jit_f\.(\w+).*?(?:= also: (.*))?$", re.DOTALL)
    assert [pattern.search(text).groups() for text in shown] == [
        ("passing", "0001", "in 1 other stage: 0010"),
        ("early", "before_optimizations", "in 1 other stage: 0000"),
        ("lasting", "cpu_after_optimizations", "in 5 other stages: before_optimizations, 0000-0002, 0010"),
        ("late", "cpu_after_optimizations", None),
    ]
    assert summary.startswith("Checked 6 files: 4 hints, and 7 repeats in other stages")
    assert len(json.loads(run("check", tmp_path, "--format", "json").stdout)) == 11


def test_other_modules_folders_and_files_are_not_stages(tmp_path):
    names = ["module_0001.f.a.txt", "module_0001.g.a.txt", "module_0002.g.a.txt", "x/module_0002.g.a.txt"]
    write(tmp_path, dict.fromkeys([*names, "a.hlo", "b.hlo"], module("spare")))
    assert "Checked 6 files: 6 hints.\n" in run("check", tmp_path).stdout


def test_two_findings_in_one_stage_stay_two(tmp_path):
    twice = module("spare") * 2
    write(tmp_path, {"module_0001.f.a.txt": module("spare"), "module_0001.f.b.txt": twice})
    assert "2 hints, and 1 repeat " in run("check", tmp_path).stdout


@pytest.mark.parametrize(
    ("stage", "severity", "wins"),
    [
        ("0003.p", Severity.WARNING, False),
        ("0003.p", Severity.ERROR, True),
        ("before_optimizations", Severity.WARNING, True),
    ],
)
def test_which_stage_wins_over_a_hint_in_the_final_one(stage, severity, wins):
    hint = Finding(("dead-element", "loop", "", 1), Severity.HINT, "text", True)
    other = hint._replace(severity=severity)
    stages = {"module_0001.f.after_optimizations.txt": [hint], f"module_0001.f.{stage}.txt": [other]}
    assert [finding for finding, _ in once_each(stages)] == [other if wins else hint]
