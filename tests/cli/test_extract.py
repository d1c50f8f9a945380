from tests.support.commands import run_bytes

MODULE = b"""\
helper {
  ROOT value = f32[9] constant({...})
}
ENTRY main {
  value = f32[9] call(), to_apply=helper
  ROOT result = f32[9] negate(value)
}
"""


def extract(*arguments):
    done = run_bytes("extract", "-", *arguments, given=MODULE)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_depth():
    status, text, warnings = extract("%result", "--depth", "0")
    assert (status, warnings) == (0, "")
    assert text.endswith("{\n  value = f32[9] parameter(0)\n  ROOT result = f32[9] negate(value)\n}\n")


def test_a_shared_name_means_the_entrys_instruction_unless_it_is_qualified():
    _, text, warnings = extract("value")
    assert "ROOT value = f32[9] call()" in text
    assert "2 things are named 'value'; this is the one on line 5" in warnings
    _, text, warnings = extract("helper/value")
    assert "call" not in text
    assert "leaves out the data of 'value'" in warnings


def test_bad_calls():
    assert extract("reslt") == (2, "", "hlo-lsp: nothing in - is named 'reslt'; did you mean 'result'?\n")
    assert extract("result", "--depth", "-1")[0] == 2
