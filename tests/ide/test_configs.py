"""Checking, explaining and completing `backend_config`s, targets and mesh axes."""

import json

import pytest

from hlo_lsp.base.text import apply_edits
from hlo_lsp.ide.code_actions import quick_fixes
from hlo_lsp.ide.completion.completer import complete
from hlo_lsp.ide.diagnostics import backend_config, misspelt_target
from hlo_lsp.ide.explain.explanation import explain
from hlo_lsp.ir.document import Document
from hlo_lsp.verify.checked import Checked
from tests.support.marks import in_entry
from tests.support.modules import with_cursor


def call(config="{}", target="__cublas$gemm"):
    attributes = f'custom_call_target="{target}", backend_config={config}'
    return in_entry("x = f32[4] parameter(0)", f"ROOT y = f32[4] custom-call(x), {attributes}")


def findings(checked):
    (module,) = checked.document.modules
    return backend_config.check(module) + misspelt_target.check(module)


@pytest.mark.parametrize("written", [str, json.dumps])
@pytest.mark.parametrize(
    ("config", "marked", "severity", "said"),
    [
        ('{"a":1 "b":2}', '"b"', "warning", "not valid JSON: expected ',' or '}'"),
        ('{"a":[1,2}', "}", "warning", "expected ',' or ']'"),
        ('{"a" 1}', "1", "warning", "expected ':'"),
        ('{"a":}', "}", "warning", "expected a value"),
        ('{"a":True}', "True", "warning", "with quotes around text"),
        ('{"gemm_backend_confg":{}}', "gemm_backend_confg", "warning", "did you mean 'gemm_backend_config'"),
        ('{"gemmBackendConfig":{"alphaRael":1}}', "alphaRael", "warning", "did you mean 'alphaReal'"),
        ('{"gemm_backend_config":{"epilogue":"relu"}}', "relu", "warning", "did you mean 'RELU'"),
        ('{"gemm_backend_config":{"epilogue":RELU}}', "RELU", "warning", "needs quotes"),
        ('{"gemm_backend_config":{"beta":"one"}}', "one", "warning", "'beta' takes a number"),
        ('{"gemm_backend_config":3}', "3", "warning", "takes an object"),
        ('{"operation_queue_id":[1]}', "[", "warning", "takes an integer"),
        ('{"fusion_backend_config":{"kind":"__triton_gem"}}', "__triton_gem", "warning", "'__triton_gemm'"),
        ('{"fusion_backend_config":{"block_m":1}}', "block_m", "warning", "inside 'triton_gemm_config'"),
        ('{"reification_cost":[{"name":"a"},{"exec_time_u":1}]}', "exec_time_u", "warning", "did you mean"),
        ('{"gemm_backend_config":{"brand_new":{"a":1}}}', "brand_new", "information", "that we know"),
        ('{"beta":1}', "beta", "information", "inside 'gemm_backend_config'"),
    ],
)
def test_a_mistake_in_a_config(written, config, marked, severity, said):
    (found,) = findings(Checked(call(written(config))))
    assert (found.span.text.replace("\\", ""), found.severity) == (marked, severity)
    assert said in found.message


def test_an_escaped_config_may_lack_its_end():
    (found,) = findings(Checked(call(json.dumps('{"a":{"b":1}'))))
    assert "a '}' is missing" in found.message


@pytest.mark.parametrize(
    "text",
    [
        call("{fusion_backend_config: {kind: '__triton', block_level_fusion_config: {num_warps: '4',},}}"),
        call('{"fusion_backend_config":{"block_level_fusion_config":{"is_tma_allowed":FILLED_IN_BY_SED}}}'),
        call('{"gemm_backend_config":{"epilogue":"2","beta":null,"grad_x":"true"}}'),
        call('{"flag_configs":[],"custom_call_config":{"body":"TUzv"}}', "tpu_custom_call"),
        call('{uplo = 76 : ui8, "name" = "x"}'),
        call('"\\001\\377"'),
        call("""\"{'python': True}\"""", "mine"),
        call('"{1, 2}"', "mine"),
        call('{"beta":NaN}', "mine"),
        call('{"a":' + "[" * 5000 + "]" * 5000 + "}"),
        *(
            call(target=name)
            for name in ("Pun", "Sharding2", "__cublas$$gemm", "__cublas$lt$matmul$f4", "MoveToHostNow")
        ),
    ],
    ids=lambda text: text[80:170],
)
def test_what_is_no_mistake(text):
    assert findings(Checked(text)) == []


def test_a_target_of_ones_own_has_its_json_checked():
    (found,) = findings(Checked(call('{"beta":1 "b":2}', "mine")))
    assert "JSON" in found.message


def test_a_dump_is_not_checked():
    assert findings(Checked(call('{"a":}', "__cublas$gem"), is_dump=True)) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (call(json.dumps('{"a":"\\n","device_typ":0}')), call(json.dumps('{"a":"\\n","device_type":0}'))),
        (call(target="MoveTohost"), call(target="MoveToHost")),
        (call(target="__cublas$$gem"), call(target="__cublas$$gemm")),
    ],
)
def test_the_fix(before, after):
    checked = Checked(before)
    (fix,) = quick_fixes(checked, *findings(checked))
    assert apply_edits(checked.document.lines, fix.edits()) == after


@pytest.mark.parametrize(
    ("text", "marked", "said"),
    [
        (
            call('{"gemm_backend_config":{"be$0ta":1}}'),
            "beta",
            "`gemm_backend_config.beta`: Scales the third",
        ),
        (
            call(json.dumps('{"deviceType":"DEVICE_$0TYPE_HOST"}')),
            "DEVICE_TYPE_HOST",
            "Known values: `DEVICE",
        ),
        (call(target="Move$0ToHost"), '"MoveToHost"', "offloaded to the host"),
    ],
)
def test_a_key_or_target_is_explained(text, marked, said):
    text, position = with_cursor(text)
    found = explain(Document(text), position)
    assert found.span.text == marked
    assert said in found.markdown


def completed(line, trigger=None, callees=""):
    """Each item's label, with the line that choosing it gives."""
    first = "x = f32[4] parameter(0), sharding={mesh['data'=2,'model'=4], [{'data'}]}"
    text, position = with_cursor(f"HloModule m\n{callees}ENTRY e {{\n{first}\ny = f32[4] {line}\n}}\n")
    found = complete(Document(text), position, trigger)
    before, after = line.split("$0")
    return {
        item.label: before.removesuffix(found.word) + (item.text or item.label) + after
        for item in found.items
    }


@pytest.mark.parametrize(
    ("typed", "label", "result"),
    [
        ("backend_config={$0}", "device_type", 'backend_config={"device_type":}'),
        ('backend_config={"dev$0":1}', "device_type", 'backend_config={"device_type":1}'),
        ('backend_config={"a":[1,{}],"dev$0', "device_type", 'backend_config={"a":[1,{}],"device_type":'),
        ('backend_config="{\\"dev$0}"', "device_type", 'backend_config="{\\"device_type\\":}"'),
        ("backend_config={gemmBackendConfig:{be$0", "beta", 'backend_config={gemmBackendConfig:{"beta":'),
        (
            'backend_config={"force_earliest_schedule":$0',
            "true",
            'backend_config={"force_earliest_schedule":true',
        ),
        (
            'backend_config={"device_type":"$0"}',
            "DEVICE_TYPE_HOST",
            'backend_config={"device_type":"DEVICE_TYPE_HOST"}',
        ),
        ('custom_call_target="__cublas$g$0"', "__cublas$gemm", 'custom_call_target="__cublas$gemm"'),
        ("custom_call_target=$0", "TopK", 'custom_call_target="TopK"'),
        ("sharding={mesh['a'=2,'b'=2], [{$0}]}", "b", "sharding={mesh['a'=2,'b'=2], [{'b'}]}"),
        ("sharding={mesh['a'=2,'b'=2], [{'a', '$0'}]}", "b", "sharding={mesh['a'=2,'b'=2], [{'a', 'b'}]}"),
        ("sharding={mesh[$0]}", "'data'=2,'model'=4", "sharding={mesh['data'=2,'model'=4]}"),
    ],
)
def test_a_completion(typed, label, result):
    assert completed(f"custom-call(x), {typed}")[label] == f"custom-call(x), {result}"


def test_what_is_written_is_not_offered_again():
    offered = completed('abs(x), backend_config={"gemm_backend_config":{"alphaReal":1,$0')
    assert "beta" in offered
    assert "alpha_real" not in offered
    assert list(completed("all-reduce(x), replica_groups=mesh['a'=2,'b'=2] {'a',$0}")) == ["b"]


def test_a_loop_has_keys_of_its_own():
    assert "known_trip_count" in completed("while(x), backend_config={$0")
    assert "known_trip_count" not in completed("abs(x), backend_config={$0")


@pytest.mark.parametrize(
    ("typed", "trigger"),
    [
        ('metadata={op_name="a"$0', '"'),
        ('metadata={op_name="$0', '"'),
        ('backend_config={"a"$0', '"'),
        ('backend_config={"unknown":{$0', None),
        ("backend_config={a = 1, $0", None),
        ("sharding={mesh['a'=2,'b'=2], [{'a'$0", "'"),
    ],
)
def test_where_nothing_is_offered(typed, trigger):
    assert completed(f"abs(x), {typed}", trigger) == {}


def test_a_condition_prefers_predicates():
    callees = "test {\n ROOT t = pred[] constant(true)\n}\nstep {\n ROOT s = f32[4] parameter(0)\n}\n"
    assert list(completed("while(x), condition=$0", callees=callees)) == ["test", "step"]
    assert list(completed("while(x), body=$0", callees=callees)) == ["step", "test"]
