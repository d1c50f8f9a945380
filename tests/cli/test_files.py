import codecs
import gzip
import json

import pytest

from hlo_lsp.cli import files
from hlo_lsp.workspace import disk
from tests.support.commands import run, run_bytes
from tests.support.modules import DATA

CLEAN = "HloModule m\nENTRY e {\n  v = f32[3] parameter(0)\n  ROOT r = f32[3] negate(v)\n}\n"
DEAD = CLEAN.replace("  ROOT", "  spare = f32[3] abs(v)\n  ROOT")
PACKED = gzip.compress(DEAD.encode())


@pytest.mark.parametrize("command", ["check", "analyze", "memory", "extract r"])
def test_every_command_reads_gzip(tmp_path, command):
    name, *rest = command.split()
    (tmp_path / "a.gz").write_bytes(PACKED)
    plain = run(name, "-", *rest, given=DEAD).stdout
    done = run(name, "a.gz", *rest, cwd=tmp_path)
    assert (done.returncode, done.stdout.replace("a.gz", "-")) == (0, plain)


def test_fix_compresses_again_in_a_file_and_through_a_pipe(tmp_path):
    path, packed = tmp_path / "a.hlo.gz", gzip.compress(DEAD.encode("utf-16"))
    path.write_bytes(packed)
    assert run("fix", tmp_path).returncode == 0
    for data in (path.read_bytes(), run_bytes("fix", "-", given=packed).stdout):
        assert gzip.decompress(data) == CLEAN.encode("utf-16")


def test_a_folder_is_searched_inside_gzip(tmp_path):
    contents = {
        "a.txt.gz": gzip.compress(f"A note\n{DEAD}".encode()),
        "cut.hlo.gz": PACKED[:30],
        "cut.tar.gz": PACKED[:30],
        "trace.json.gz": gzip.compress(b"{}"),
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    assert files.expand([str(tmp_path)]) == [str(tmp_path / "a.txt.gz"), str(tmp_path / "cut.hlo.gz")]


@pytest.mark.parametrize("data", [PACKED[:30], PACKED[:10] + b"\xff" * 40, PACKED[:-8] + bytes(8)])
def test_damaged_gzip_is_named_and_left_alone(tmp_path, data):
    (tmp_path / "a.gz").write_bytes(data)
    done = run("fix", "a.gz", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "a.gz").read_bytes()) == (2, data)
    assert done.stderr.startswith("hlo-lsp: cannot read a.gz: its gzip data is damaged")


def test_the_size_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MAX_CHARACTERS", 100_000)
    # Reading stops at the limit, before the damaged end.
    (tmp_path / "a.gz").write_bytes(gzip.compress(b" " * 2_000_000)[:-8])
    with pytest.raises(disk.Unfit) as raised:
        files.read(str(tmp_path / "a.gz"))
    assert raised.value.code == "too-large"


def test_memory_finds_the_compressed_report_beside_a_compressed_dump(tmp_path):
    for source in (DATA / "jax").glob("*dead_carry*after_optimizations*"):
        (tmp_path / f"{source.name}.gz").write_bytes(gzip.compress(source.read_bytes()))
    (dump,) = (DATA / "jax").glob("*dead_carry*after_optimizations.txt")
    plain = run("memory", dump.name, cwd=dump.parent).stdout
    assert plain != run("memory", "-", given=dump.read_text()).stdout.replace("-", dump.name, 1)
    packed = run("memory", f"{dump.name}.gz", cwd=tmp_path).stdout
    assert packed.replace(".gz", "").split() == plain.split()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", disk.BYTE_ORDER_MARK])
def test_a_file_is_written_as_it_was_read(tmp_path, encoding, mark):
    text = f"{DEAD}// \N{GRINNING FACE}\r\n"
    (tmp_path / "a").write_bytes(data := (mark + text).encode(encoding))
    file = files.read(str(tmp_path / "a"))
    assert (file.text, file.encode(text)) == (text, data)


def test_half_a_utf_16_character_is_one_error_that_names_the_cause():
    data = codecs.BOM_UTF16_LE + DEAD.encode("utf-16-le")[:-1]
    done = run_bytes("check", "-", "--format", "json", given=data)
    (item,) = json.loads(done.stdout)
    assert (done.returncode, item["code"]) == (1, "not-hlo")
    assert "damaged UTF-16" in item["message"]


@pytest.mark.parametrize("command", ["memory", "analyze"])
def test_a_file_cut_before_its_entry_gets_no_figure(command):
    text = "HloModule m\nfused {\n  p = f32[8] parameter(0)\n  e = f32[8] exponential(p)\n"
    done = run(command, "-", "--format", "json", given=text)
    assert (done.returncode, done.stdout) == (1, "")
    assert "only part of a module" in done.stderr
