"""Holds the hovers' formulas against XLA's evaluator, on random instructions: `pytest tests/xla --xla`."""

import random
import re

import pytest

from hlo_lsp.ide.formulas.notes import formula_of
from tests.support.formulas import evaluated, places
from tests.support.modules import module_of
from tests.support.samples import EFFORT
from tests.xla.test_against_xla import xla

__all__ = ["xla"]

CALLEES = "".join(
    f"{name} {{\n p = s32[] parameter(0)\n q = s32[] parameter(1)\n ROOT r = s32[] {root}\n}}\n"
    for name, root in {"plus": "add(q, p)", "most": "maximum(p, q)", "minus": "subtract(q, p)"}.items()
)
CALLEES += "last {\n p = s32[] parameter(0)\n ROOT q = s32[] parameter(1)\n}\n"
CALLEES += "both {\n" + "".join(f" p{n} = s32[] parameter({n})\n" for n in range(4))
CALLEES += " s = s32[] add(p0, p2)\n m = s32[] maximum(p1, p3)\n ROOT t = (s32[], s32[]) tuple(s, m)\n}\n"


def both(*values):
    a, b, c, d = values if len(values) == 4 else (*values[0], *values[1])
    return [a + c, max(b, d)]


def commas(numbers):
    return ",".join(map(str, numbers))


def literal(array, dims, at=()):
    if len(at) == len(dims):
        return str(array[at])
    return "{" + ",".join(literal(array, dims, (*at, n)) for n in range(dims[len(at)])) + "}"


class Maker:
    """Each public method gives a random instruction. Its operands are constants."""

    def __init__(self, seed):
        self.rng, self.lines, self.arrays = random.Random(seed), [], {}

    def _array(self, dims, low=-9, high=9):
        name = "abikxyz"[len(self.arrays)]  # Some are the usual letters of indices.
        array = self.arrays[name] = {place: self.rng.randint(low, high) for place in places(dims)}
        self.lines.append(f"{name} = s32[{commas(dims)}] constant({literal(array, dims)})")
        return name

    def _sizes(self, count, most=4):
        return [self.rng.randint(1, most) for _ in range(count)]

    def _shuffled(self, items):
        return self.rng.sample(list(items), len(items))

    def _indexing(self, names):
        """The operand's sizes, the indices, the sizes of all windows and of one, and attributes."""
        rng = self.rng
        dims = self._sizes(rng.randint(1, 4))
        roles = [rng.choice(["kept", "kept", "dropped", "batching"]) for _ in dims]
        kept, dropped, batching = (
            [d for d, own in enumerate(roles) if own == role] for role in ("kept", "dropped", "batching")
        )
        widths = [rng.randint(1, size) if d in kept else 1 for d, size in enumerate(dims)]
        mapped = self._shuffled(kept + dropped)[: rng.randint(1, 3)]
        owners = self._shuffled([*batching, *[None] * rng.randint(0, 2)])
        batch = [rng.randint(1, 3) if owner is None else dims[owner] for owner in owners]
        vector = rng.randint(0, len(batch))
        is_implicit = len(mapped) == 1 and vector == len(batch) and rng.random() < 0.7
        indices = self._array(
            batch if is_implicit else [*batch[:vector], len(mapped), *batch[vector:]], -1, 3
        )
        partners = [owners.index(d) + (owners.index(d) >= vector) for d in batching]
        window = sorted(rng.sample(range(len(kept) + len(batch)), len(kept)))
        sizes = batch[:]
        for own, dimension in zip(window, kept, strict=True):
            sizes.insert(own, widths[dimension])
        lists = zip(names.split(), (window, dropped, mapped, batching, partners), strict=True)
        attributes = "".join(f"{name}={{{commas(numbers)}}}, " for name, numbers in lists)
        return dims, indices, sizes, widths, f"{attributes}index_vector_dim={vector}"

    def gather(self):
        dims, indices, _, widths, attributes = self._indexing(
            "offset_dims collapsed_slice_dims start_index_map operand_batching_dims "
            "start_indices_batching_dims"
        )
        return f"gather({self._array(dims)}, {indices}), {attributes}, slice_sizes={{{commas(widths)}}}"

    def scatter(self):
        dims, indices, sizes, _, attributes = self._indexing(
            "update_window_dims inserted_window_dims scatter_dims_to_operand_dims input_batching_dims "
            "scatter_indices_batching_dims"
        )
        callee = self.rng.choice(["plus", "most", "minus", "last", "both"])
        count = range(2 if callee == "both" else 1)
        operands = [*(self._array(dims) for _ in count), indices, *(self._array(sizes) for _ in count)]
        return f"scatter({', '.join(operands)}), {attributes}, to_apply={callee}"

    def _slice(self):
        dims = self._sizes(self.rng.randint(1, 3), 5)
        starts = ", ".join(self._array([], -2, 5) for _ in dims)
        return self._array(dims), starts, [self.rng.randint(1, size) for size in dims]

    def dynamic_slice(self):
        operand, starts, sizes = self._slice()
        taken = commas(sizes)
        return f"s32[{taken}] dynamic-slice({operand}, {starts}), dynamic_slice_sizes={{{taken}}}"

    def dynamic_update_slice(self):
        operand, starts, sizes = self._slice()
        shape = self.lines[-1].split()[2]
        return f"{shape} dynamic-update-slice({operand}, {self._array(sizes)}, {starts})"

    def pad(self):
        rng, dims = self.rng, [size + 2 for size in self._sizes(self.rng.randint(1, 3), 3)]
        amounts = "x".join(f"{rng.randint(-1, 2)}_{rng.randint(-1, 2)}_{rng.randint(0, 2)}" for _ in dims)
        return f"pad({self._array(dims)}, {self._array([])}), padding={amounts}"

    def dot(self):
        shared = {role: self._sizes(self.rng.randint(0, 2), 3) for role in ("batch", "contracting")}
        operands, attributes = [], []
        for side in ("lhs", "rhs"):
            axes = [(role, n, size) for role in shared for n, size in enumerate(shared[role])]
            axes = self._shuffled(
                axes + [("free", 0, size) for size in self._sizes(self.rng.randint(0, 2), 3)]
            )
            operands.append(self._array([size for _, _, size in axes]))
            for role, sizes in shared.items():
                numbers = [axes.index((role, n, size)) for n, size in enumerate(sizes)]
                attributes.append(f"{side}_{role}_dims={{{commas(numbers)}}}")
        return f"dot({', '.join(operands)}), {', '.join(attributes)}"

    def _window(self, sizes, may_reverse):
        rng = self.rng
        fields = {name: self._sizes(len(sizes), 2) for name in ("stride", "lhs_dilate", "rhs_dilate")}
        fields |= {"size": sizes, "pad": [f"{rng.randint(-1, 2)}_{rng.randint(0, 2)}" for _ in sizes]}
        fields["rhs_reversal"] = [rng.randint(0, may_reverse) for _ in sizes]
        return (
            "window={" + " ".join(f"{name}={'x'.join(map(str, each))}" for name, each in fields.items()) + "}"
        )

    def convolution(self):
        rng, digits = self.rng, "01"[: self.rng.randint(1, 2)]
        feature_groups, batch_groups = rng.choice([(1, 1), (2, 1), (3, 1), (1, 2), (1, 3)])
        batch, inputs, outputs = self._sizes(3, 2)
        spans = self._sizes(len(digits), 3)
        image = {"b": batch * batch_groups, "f": inputs * feature_groups} | {
            d: rng.randint(6, 7) for d in digits
        }
        kernel = {"i": inputs, "o": outputs * feature_groups * batch_groups} | dict(
            zip(digits, spans, strict=True)
        )
        lhs, rhs, result = ("".join(self._shuffled(labels)) for labels in (image, kernel, image))
        return (
            f"convolution({self._array([image[c] for c in lhs])}, {self._array([kernel[c] for c in rhs])}), "
            f"{self._window(spans, True)}, dim_labels={lhs}_{rhs}->{result}, "
            f"feature_group_count={feature_groups}, batch_group_count={batch_groups}"
        )

    def reduce_window(self):
        """A sum starts from 0, since backends differ in how often they add the initial value."""
        dims = [size + 5 for size in self._sizes(self.rng.randint(1, 2), 2)]
        callee, starts = self.rng.choice([("plus", [0]), ("most", [-3]), ("both", [0, -3])])
        operands = [*(self._array(dims) for _ in starts), *(self._array([], n, n) for n in starts)]
        window = self._window(self._sizes(len(dims), 3), False)
        return f"reduce-window({', '.join(operands)}), {window}, to_apply={callee}"


def text_of(maker, operation):
    def module(root):
        return f"HloModule m\n{CALLEES}ENTRY e {{\n" + "\n".join(maker.lines) + f"\nROOT out = {root}\n}}\n"

    if not operation.startswith("reduce-window") or not operation.endswith("both"):
        return module(operation)
    # XLA's parser cannot infer this shape, so it comes from one of the two arrays.
    single = re.sub(r"\((\w), \w, (\w), \w\)(.*)both", r"(\1, \2)\3plus", operation)
    shape = module_of(module(single)).entry.root.shape
    return module(f"({shape}, {shape}) {operation}")


@pytest.mark.parametrize("opcode", [name for name in vars(Maker) if not name.startswith("_")])
def test_a_formula_gives_what_xla_does(xla, opcode):
    for seed in range(40 * EFFORT):
        maker = Maker(seed)
        text = text_of(maker, getattr(maker, opcode)())
        root = module_of(text).entry.root
        if any(0 in each.shape.dims for each in root.operands):
            continue  # Every dimension is a batching one, so the indices are empty and there is no formula.
        reply = xla.ask("evaluate", text)
        assert "result" in reply, (reply, text)
        numbers = re.findall(r"-?\d+", re.sub(r"s32\[.*?\](\{[\d,]*\})?|/\*.*?\*/", "", reply["result"]))
        shapes = [leaf for _, leaf in root.shape.leaves()]
        names = ["out{0}", "out{1}"] if root.shape.is_tuple else ["out"]
        known = maker.arrays | {"%minus": lambda old, new: new - old, "%both": both}
        results = evaluated(formula_of(root)[1], names, known)
        assert [sorted(each) for each in results] == [list(places(leaf.dims)) for leaf in shapes], text
        assert [each[place] for each in results for place in sorted(each)] == list(map(int, numbers)), text
