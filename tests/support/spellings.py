"""Lines of HLO with a hole, and the values that may fill it.

Each inner list spells one value in several ways. An empty spelling of an attribute leaves it out.
"""

FRAME = """HloModule m, replica_count=4%(header)s

sum {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT s = f32[] add(a, b)
}

less {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT s = pred[] compare(a, b), direction=LT
}

ENTRY e {
  x = f32[4,4] parameter(0)
  n = s32[4] parameter(1)
  image = f32[1,4,1] parameter(2)
  zero = f32[] constant(0)
  r = %(line)s
  ROOT all = tuple(x, n, image, zero, r)
}
"""


def module(line="f32[] negate(zero)", header=""):
    return FRAME % {"line": line, "header": header}


def _constants(shape, *values):
    return [[f"{shape} constant({spelling})" for spelling in value] for value in values]


def _attribute(line, name, *values):
    return [[f"{line}, {name}={text}" if text else line for text in value] for value in values]


CALL = 'f32[4,4] custom-call(x), custom_call_target="k"'
COPY = "f32[4,4] copy(x)"
DOT = "f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}"
REDUCE = "f32[4,4] all-reduce(x), to_apply=sum"
TOP = "(f32[4,2], s32[4,2]) topk(x), k=2"
CONVOLVE = 'f32[1,4,1] custom-call(image), custom_call_target="k"'

# fmt: off
AS_IN_XLA = {
    "f32": _constants(
        "f32[]", ["0.1", "0.100000001", "1e-1"], ["0.10000001"], ["1", "1.0", "1.", " 10e-1 /*one*/"],
        ["0", "0.0", "1e-60"], ["-0.0"], ["inf"], ["-inf"], ["nan", "nan(0x400000)"], ["-nan"], ["nan(0x1)"],
        ["16777216", "16777217"],
    ),
    "f64": _constants("f64[]", ["0.1", "0.10000000000000001"], ["0.100000001"]),
    "bf16": _constants("bf16[2]", ["{0.1, 1}", "{0.1001,1.001}", "{ 0.100097656, 1.0 }"], ["{0.101, 1}"]),
    "f16": _constants("f16[]", ["2048", "2049"], ["2050"], ["2051", "2052"], ["6e-8", "4e-8"], ["0", "2e-8"]),
    "f8": _constants("f8e4m3fn[]", ["1", "1.06"], ["1.07", "1.125"], ["448", "450"]),
    "complex": _constants("c64[]", ["(0.1, 1)", "(0.100000001,1.0)"], ["(1, 0.1)"]),
    "pred": _constants("pred[2]", ["{true, false}", "{1, 0}"], ["{false, true}"]),
    "integers": _constants("s32[2]", ["{-1, 7}", "{-1,007}"], ["{-2, 7}"], ["{7, -1}"]),
    "lone value": _constants("f32[3]", ["1", "{1, 0, 0}"], ["{1, 1, 1}"], ["0", "{0, 0, 0}"], ["{0, 0, 1}"]),
    "u64": _constants("u64[]", ["18446744073709551615"], ["18446744073709551614"]),
    "tuple": _constants("(f32[], s32[1])", ["(0.1, {1})", "( 0.100000001, { 1 } )"], ["(0.1, {2})"]),
    "long": _constants(
        "f32[999]", *([f"{{{', '.join([each] * 998)}, {last}}}" for each in ("1", "1.0")] for last in "12")
    ),
    "opaque config": _attribute(
        CALL, "backend_config", ["", '""'], [r'"\200"', r'"\x80"'], [r'"\300"'], ['"é"', r'"\303\251"'],
        ['"a b"', r'"a\040b"'], ['"a  b"'], ['" "'], [r'"\n"'], ['"/*a*/"'], ['"/*b*/"'], ["{}", '"{}"'],
    ),
    "JSON config": _attribute(
        CALL, "backend_config", ['{"a":1}', r'"{\"a\":1}"'], ['{"a":true}'], ['{"a":"1"}'], ['{"a":[1]}'],
        ['{"a":{"b":1}}'], ['{"a.b":1}'], ['{"a":{}}'], ['{"a":[]}'], ['{"a":0}'], ['{"a":[1,2]}'],
        ['{"a":[2,1]}'], ['{"a":"x y"}'], ['{"a":"xy"}'], [""],
    ),
    "MLIR config": _attribute(
        CALL, "backend_config", ["{a = 1 : i32}", '"{a = 1 : i32}"'], ["{a = 1 : i64}"], ["{a = 1.0 : f64}"],
        [r'{a = "\80"}'], [r'{a = "\C0"}'], ["{a = array<i32: 1>}"], ["{a = [1 : i32]}"], ['{"a":1}'],
    ),
    "string": _attribute(
        "f32[] custom-call()", "custom_call_target", ['"k"', r'"\153"', "'k'"], [r'"\200"'], [r'"\201"']
    ),
    "frontend attributes": _attribute(
        COPY, "frontend_attributes", ["", "{}"], ['{a="1",b="2"}', r'{b="2", a="\061"}'], ['{a="2",b="1"}'],
        ['{a={"x":1}}', r'{a="{\"x\":1}"}'], [r'{a="\200"}'], [r'{a="\300"}'], [r'{a="1\",b=\"2"}'],
    ),
    "sharding": _attribute(
        COPY, "sharding", [""], ["{replicated}", '{replicated metadata={op_name="a"}}'], ["{manual}"],
        ["{maximal device=0}"], ["{maximal device=1}"], ["{devices=[4,1]0,1,2,3}"],
        ["{devices=[2,2]0,2,1,3}"],
        ["{devices=[2,2]<=[4]}", '{devices=[2,2]<=[2,2]T(0,1) metadata={op_name="a"}}'],
        ["{devices=[2,1,2]<=[4] last_tile_dim_replicate}",
         "{devices=[2,1,2]<=[4] last_tile_dims={replicated}}"],
        ["{devices=[2,1,2]<=[4] last_tile_dims={manual}}"], ["{unknown shard_as 1}"],
        ["{unknown shard_as 2}"], ["{unknown shard_like 1}"], ["{unknown}"],
    ),
    "tuple sharding": _attribute(
        "(f32[], f32[]) tuple(zero, zero)", "sharding", ["{replicated}", "{{replicated}, {replicated}}"],
        ["{{replicated}, {manual}}"], ["{{manual}, {replicated}}"],
    ),
    "groups": _attribute(
        REDUCE, "replica_groups", ["", "{}"], ["{{0,1},{2,3}}", "{ {0, 1}, {2, 3} }"], ["{{1,0},{2,3}}"],
        ["[2,2]<=[2,2]T(1,0)"], ["[1,4]<=[4]"],
    ),
    "channel": _attribute(REDUCE, "channel_id", [""], ["1", "01"]),
    "flag": _attribute(CALL, "custom_call_has_side_effect", ["", "false"], ["true"]),
    "stable sort": _attribute(
        "f32[4,4] sort(x), dimensions={0}, to_apply=less", "is_stable", ["", "false"], ["true"]
    ),
    "largest": _attribute(TOP, "largest", ["", "true"], ["false"]),
    "stable topk": _attribute(TOP, "is_stable", ["", "true"], ["false"]),
    "lower": _attribute("f32[4,4] cholesky(x)", "lower", ["", "false"], ["true"]),
    "api": _attribute(CALL, "api_version", ["", "API_VERSION_ORIGINAL"], ["API_VERSION_STATUS_RETURNING"]),
    "schedule": _attribute(CALL, "schedule", ["", "SCHEDULE_NONE"], ["SCHEDULE_LATEST", "schedule_latest"]),
    "group count": _attribute(CALL, "feature_group_count", ["", "1"], ["2"]),
    "layouts": _attribute(CALL, "operand_layout_constraints", [""], ["{f32[4,4]{1,0}}"], ["{f32[4,4]{0,1}}"]),
    "aliases": _attribute(CALL, "output_to_operand_aliasing", ["", "{}"], ["{{}: (0, {})}", "{ {}:(0,{}) }"]),
    "literal": _attribute(CALL, "literal", ["f32[] 0.1", "f32[] 0.100000001"], ["f32[] 1"], ["s32[] 1"]),
    "window": _attribute(
        CONVOLVE, "window", ["{size=2}", "{size=2 stride=1 pad=0_0}", "{lhs_dilate=1 size=2}"],
        ["{size=2 pad=-1_0}"], ["{size=2 pad=-2_0}"], ["{size=2 rhs_reversal=1}"],
    ),
    "precision": _attribute(
        DOT, "operand_precision", ["", "{default,default}"], ["{high,default}", "{HIGH, DEFAULT}"],
        ["{default,high}"],
    ),
    "algorithm": _attribute(DOT, "algorithm", ["", "unset"], ["dot_f32_f32_f32"]),
    "batch dimensions": _attribute(DOT, "lhs_batch_dims", ["", "{}"]),
    "slice": _attribute("s32[1] slice(n)", "slice", ["{[0:1]}", "{[0:1:1]}"], ["{[0:1:2]}"]),
    "padding": _attribute("f32[4,4] pad(x, zero)", "padding", ["0_0x1_-1", "0_0_0x1_-1_0"], ["0_0x-1_1"]),
    "reshape": _attribute("f32[16] reshape(x)", "inferred_dimension", ["", "-1"], ["0"]),
    "float order": _attribute("pred[4,4] compare(x, x), direction=LT", "type", ["", "FLOAT"], ["TOTALORDER"]),
    "integer order": _attribute("pred[4] compare(n, n), direction=LT", "type", ["", "SIGNED"]),
    "accuracy": _attribute(
        "f32[] exponential(zero)", "result_accuracy", ["", "{mode=default}"], ["{mode=highest}"],
        ["{tolerance={atol=0.5,ulps=2}}", "{tolerance={ulps=2,rtol=0,atol=5e-1}}"],
        ["{tolerance={rtol=0.5,ulps=2}}"],
    ),
    "domain": _attribute(
        "f32[4,4] domain(x)", "domain",
        ['{kind="sharding", entry={manual}, exit={replicated}}',
         '{exit={replicated} entry={manual} kind="sharding"}'],
        ['{kind="sharding", entry={replicated}, exit={manual}}'],
    ),
    "origin": _attribute(COPY, "origin", [""], ['{{"a"}}', '{ {"a"} }'], ['{{"b"}}']),
    "statistics": _attribute(
        COPY, "statistics", [""], ["{visualizing_index=0,t=1.5}", "{visualizing_index=0, t=15e-1}"]
    ),
}

# XLA's canonical text keeps the spelling of these, though every backend gets the same value from it.
ONLY_BY_VALUE = {
    # To XLA's printer a config is bytes, but a backend parses it.
    "JSON": _attribute(
        CALL, "backend_config", ['{"a":1,"b":{"c":"é"}}', r'{ "b": {"c": "\u00e9"}, "a": 1.0 }'], ['{"a":1}']
    ),
    "MLIR": _attribute(
        CALL, "backend_config", ["{a = 1, b = 0.1 : f32}", "{b=1.00000001e-01:f32, a=1 : i64}"], ["{a = 1}"]
    ),
    # XLA remembers whether devices were listed, counted by an iota or named by a mesh, and prints them so.
    "groups": _attribute(
        REDUCE, "replica_groups", ["{{0,1},{2,3}}", "[2,2]<=[4]", "mesh['a'=2,'b'=2] {'b'}"],
        ["{{0,2},{1,3}}", "[2,2]<=[2,2]T(1,0)", "mesh['a'=2,'b'=2] {'a'}"],
    ),
    "sharding": _attribute(
        COPY, "sharding",
        ["{devices=[2,2]0,1,2,3}", "{devices=[2,2]<=[4]}", "{mesh['a'=2,'b'=2], [{'a'}, {'b'}]}"],
        ["{devices=[2,2]0,2,1,3}", "{devices=[2,2]<=[2,2]T(1,0)}", "{mesh['a'=2,'b'=2], [{'b'}, {'a'}]}"],
        ["{devices=[2,1,2]1,0,2,3 last_tile_dim_replicate}", "{mesh['a'=2,'b'=2], [{'a'}, {}]}"],
        ["{mesh['a'=2,'b'=2], [{'a', ?}, {}]}"], ["{mesh['a'=2,'b'=2], [{'a'}, {?}]}"],
    ),
    # Newer XLA has another word for it.
    "order": [
        [f"pred[4,4] compare(x, x), direction=LT{each}" for each in value]
        for value in (["", ", order=PARTIAL"], [", type=TOTALORDER", ", order=TOTAL"], [", order=WEAK"])
    ],
    # XLA prints a negative zero as `-0`, though its parser reads that as the integer.
    "negative zero": _constants("f32[]", ["-0", "-0.0"], ["0"]),
    # The canonical text leaves out a channel's number, which ties this to other programs.
    "channel": _attribute(REDUCE, "channel_id", ["1"], ["2"]),
}
# fmt: on

# The canonical text has no header.
HEADERS = {
    name: _attribute("", name, *values)
    for name, values in {
        "num_partitions": (["", "1"], ["2", "02"]),
        "is_scheduled": (["", "false"], ["true"]),
        "input_output_alias": (
            ["", "{}"],
            ["{ {0}: (0, {}), {1}: (1, {}) }", "{{1}: (1, {}, may-alias), {0}: (0, {})}"],
            ["{ {0}: (0, {}, must-alias), {1}: (1, {}) }"],
        ),
        "buffer_donor": (["", "{}"], ["{ (0, {}), (1, {}) }", "{(1,{}),(0,{})}"], ["{ (0, {}) }"]),
        "allow_spmd_sharding_propagation_to_parameters": (
            ["", "{false}", "{false,false,false}"],
            ["true", "{true}", "{true,true,true}"],
            ["{true,false,true}"],
        ),
        "frontend_attributes": (["", '{fingerprint_before_lhs="1"}'], [r'{a="\200"}'], [r'{a="\300"}']),
    }.items()
}
