import pytest

from hlo_lsp.analysis.scopes import scope_of


@pytest.mark.parametrize(
    ("name", "path", "phase"),
    [
        ("", "", "other"),
        ("params['a/b']", "", "other"),
        ("jit(f)/jit(main)/decoder/attention/btd,df->btf/dot_general", "decoder/attention", "other"),
        ("jit(f)/jvp(attention)/vmap(BNTS,BSNH->BTNH)/dot_general", "attention", "forward"),
        ("jit(f)/jvp(a/b)/transpose[permutation=(1, 0)]", "a/b", "forward"),
        ("jit(f)/transpose(jvp())/while/body/closed_call/checkpoint/mlp/mul", "mlp", "backward"),
        ("jit(f)/transpose(jvp())/checkpoint/rematted_computation/mlp/div", "mlp", "recomputed"),
        ("jit(f)/transpose(jvp(net))/mlp/jvp(net)/mlp/checkpoint/mul", "net/mlp", "backward"),
        ("jit(f)/transpose(jvp(jit(log_softmax)))/jit(_where)/select_n", "log_softmax", "backward"),
        ("jit(f)/body/cond/branch_1_fun/shard_map/neg", "body", "other"),
        ("jit(f)/jvp(a)/add;jit(f)/transpose(jvp(b))/add", "a", "forward"),
        ("model/dense_1/MatMul", "model/dense_1", "other"),
    ],
)
def test_scope_and_phase(name, path, phase):
    assert scope_of(name) == (path, phase)
