"""The modules that several of the editors' tests open."""

SLIP = "HloModule m\n\nENTRY e {\n  value = f32[] parameter(0)\n  ROOT r = f32[] negate(valeu)\n}\n"
SPARE = SLIP.replace("valeu", "value").replace("  ROOT", "  spare = f32[] abs(value)\n  ROOT")
MARKUP = "<img src=x onerror='document.title=1'><b>bold</b> [link](command:hlo.showLog) **stars**"
MARKED_UP = f"""HloModule m, is_scheduled=true

ENTRY e {{
  x = f32[256] parameter(0)
  wide = f32[256,256] broadcast(x), dimensions={{0}}, metadata={{op_name="{MARKUP}"}}
  row = f32[1,256] slice(wide), slice={{[0:1], [0:256]}}
  ROOT flat = f32[256] reshape(row)
}}
"""
CLUTTERED = """HloModule m

FileNames
1 "model.py"

FunctionNames
1 "f"

FileLocations
1 {file_name_id=1 function_name_id=1 line=3 end_line=3 column=1 end_column=2}

StackFrames
1 {file_location_id=1 parent_frame_id=1}

ENTRY e {
  x = f32[256]{0:T(128)} parameter(0)
  ROOT r = f32[256]{0:T(128)S(1)} negate(x), metadata={stack_frame_id=1}, backend_config={"a":1}
}
"""


def small_module(name, size, opcode="negate"):
    lines = (
        f"  x = f32[{size}] parameter(0)\n  mid = f32[{size}] {opcode}(x)\n  ROOT r = f32[{size}] abs(mid)\n"
    )
    return f"HloModule {name}, is_scheduled=true\nENTRY e {{\n{lines}}}\n"


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


_SPARE = "ENTRY e {\n  x = f32[] parameter(0)\n  spare = f32[] abs(x)\n  ROOT y = f32[] negate(x)\n}\n"
# A file's name, its text, and why removing all dead code leaves it as it is.
KEEPS_DEAD_CODE = [
    ("broken.hlo", _SPARE.replace("negate(x)", "negate(nothing)"), "line 4 has an error"),
    ("lit.hlo", "// RUN: hlo-opt %s\n" + _SPARE, "this is a test"),
    ("spare_test.cc", f'auto hlo = R"(\nHloModule m\n{_SPARE})";\n', "this is a test"),
]
# The square root is of -1 in iteration 3.
COUNTDOWN = """HloModule m

body {
  state = (f32[], f32[]) parameter(0)
  left = f32[] get-tuple-element(state), index=0
  one = f32[] constant(1)
  root = f32[] sqrt(left)
  less = f32[] subtract(left, one)
  ROOT next = (f32[], f32[]) tuple(less, root)
}

condition {
  state = (f32[], f32[]) parameter(0)
  left = f32[] get-tuple-element(state), index=0
  end = f32[] constant(-2)
  ROOT more = pred[] compare(left, end), direction=GT
}

ENTRY e {
  noise = f32[64] parameter(0)
  steps = s32[3] iota(), iota_dimension=0
  squares = s32[3] multiply(steps, steps)
  two = f32[] constant(2)
  start = (f32[], f32[]) tuple(two, two)
  loop = (f32[], f32[]) while(start), condition=condition, body=body
  ROOT all = (f32[64], s32[3], (f32[], f32[])) tuple(noise, squares, loop)
}
"""
COUNTDOWN_TEST = f'TEST_F(T, Counts) {{\n  const char* text = R"(\n{COUNTDOWN})";\n}}\n'
