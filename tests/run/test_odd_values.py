"""`run --find-nan`"""

import hlo_lsp

X = "x = f32[2] constant({-1, 4})\n zero = f32[2] constant({0, 0})\n"
GUARDED = (
    "ok = pred[2] compare(x, zero), direction=GT\n l = f32[2] log(x)\n safe = f32[2] select(ok, l, zero)\n"
)


def found(entry, before=""):
    return hlo_lsp.load(f"{before}ENTRY main {{\n {entry}\n}}").run(find_nan=True)


def loop(name, trips, step):
    return (
        f"{name}_more {{\n s = (s32[], f32[2]) parameter(0)\n i = s32[] get-tuple-element(s), index=0\n"
        f" n = s32[] constant({trips})\n ROOT go = pred[] compare(i, n), direction=LT\n}}\n"
        f"{name} {{\n s = (s32[], f32[2]) parameter(0)\n i = s32[] get-tuple-element(s), index=0\n"
        f" v = f32[2] get-tuple-element(s), index=1\n one = s32[] constant(1)\n j = s32[] add(i, one)\n"
        f" {step}\n ROOT t = (s32[], f32[2]) tuple(j, out)\n}}\n"
    )


def entered(name, value):
    return (
        f"z = s32[] constant(0)\n init = (s32[], f32[2]) tuple(z, {value})\n"
        f" w = (s32[], f32[2]) while(init), condition={name}_more, body={name}\n"
        " out = f32[2] get-tuple-element(w), index=1"
    )


def test_one_that_a_select_throws_away_does_not_count():
    report = found(X + GUARDED)
    assert (report.first_nan, report.first_infinity) == (None, None)
    assert str(report).startswith("No instruction makes a NaN")
    report = found(X + GUARDED + "r = f32[2] sqrt(x)\n ROOT sum = f32[2] add(safe, r)")
    assert report.first_nan.name == "main/r"
    assert [each.leaves[0].values for each in report.first_nan.operands] == [(-1, 4)]


def test_a_select_is_followed_by_the_elements_that_it_takes():
    both = "ok = pred[2] compare(x, zero), direction=GT\n l = f32[2] log(x)\n r = f32[2] sqrt(x)\n"
    assert found(X + both + "ROOT s = f32[2] select(ok, l, r)").first_nan.name == "main/r"


def test_one_that_is_lost_in_another_way_is_told():
    nan = found(X + "r = f32[2] sqrt(x)\n ROOT n = s32[2] convert(r)").first_nan
    assert (nan.name, nan.reaches_result) == ("main/r", False)


def test_it_is_found_in_nested_loops_and_a_branch():
    branches = (
        "skip {\n ROOT p = f32[2] parameter(0)\n}\n"
        "shrink {\n p = f32[2] parameter(0)\n ones = f32[2] constant({1, 1})\n"
        " less = f32[2] subtract(p, ones)\n"
        ' root = f32[2] sqrt(less), metadata={source_file="model.py" source_line=7}\n'
        " ROOT square = f32[2] multiply(root, root)\n}\n"
    )
    step = (
        "later = pred[] compare(i, one), direction=GE\n"
        " out = f32[2] conditional(later, v, v), true_computation=shrink, false_computation=skip"
    )
    loops = loop("inner", 3, step) + loop("outer", 4, entered("inner", "v"))
    nan = found(
        "start = f32[2] constant({99, 3.5})\n " + entered("outer", "start"), branches + loops
    ).first_nan
    assert (nan.name, nan.iterations, nan.python.line) == ("shrink/root", (1, 2), 7)
    assert nan.operands[0].leaves[0].values[1] < 0


def test_the_overflow_behind_it_is_found_and_a_mask_is_not():
    report = found(
        "mask = f32[2] constant({0, -inf})\n x = f32[2] constant({200, 1})\n masked = f32[2] add(x, mask)\n"
        " e = f32[2] exponential(masked)\n big = f32[2] exponential(x)\n ROOT d = f32[2] divide(big, big)"
    )
    assert (report.first_nan.name, report.first_infinity.name) == ("main/d", "main/big")


def test_an_overflow_beside_a_mask_is_found():
    report = found(
        "mask = f32[2] constant({0, -inf})\n x = f32[2] constant({200, 1})\n masked = f32[2] add(x, mask)\n"
        " ROOT e = f32[2] exponential(masked)"
    )
    assert (report.first_nan, report.first_infinity.name) == (None, "main/e")


def test_it_is_followed_to_another_device():
    add = "add {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT c = f32[] add(a, b)\n}\n"
    nan = found(
        "id = u32[] replica-id()\n f = f32[] convert(id)\n n = f32[] negate(f)\n r = f32[] sqrt(n)\n"
        " ROOT s = f32[] all-reduce(r), replica_groups={{0,1}}, to_apply=add",
        add,
    ).first_nan
    assert (nan.name, nan.device) == ("main/r", 1)


def test_show_picks_an_iteration():
    program = hlo_lsp.load(
        loop("body", 30, "out = f32[2] add(v, v)") + f"ENTRY e {{\n {X} {entered('body', 'x')}\n}}"
    )
    (shown,) = program.run(show="body/out", iteration=2).shown
    assert (shown.runs, [(each.iterations, each.leaves[0].values) for each in shown.values]) == (
        30,
        [((2,), (-8, 32))],
    )
    assert program.run(show="go").shown[0].runs == 31
