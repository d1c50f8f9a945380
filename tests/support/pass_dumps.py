"""A small folder of pass dumps, named as XLA names them."""

FIRST = """HloModule jit_f

ENTRY main {
  x = f32[4,8]{1,0} parameter(0)
  unused = f32[4,8]{1,0} negate(x)
  e = f32[4,8]{1,0} exponential(x), metadata={op_name="jit(f)/exp"}
  ROOT t = f32[4,8]{1,0} tanh(e)
}
"""
CLEANED = FIRST.replace("  unused = f32[4,8]{1,0} negate(x)\n", "")
COPIED = CLEANED.replace("  e = ", "  copy = f32[4,8]{0,1} copy(x)\n  e = ").replace("tial(x)", "tial(copy)")
FUSED = """HloModule jit_f

fused {
  p = f32[4,8]{0,1} parameter(0)
  e.1 = f32[4,8]{1,0} exponential(p), metadata={op_name="jit(f)/exp"}
  ROOT t.1 = f32[4,8]{1,0} tanh(e.1)
}

ENTRY main {
  x = f32[4,8]{1,0} parameter(0)
  copy = f32[4,8]{0,1} copy(x)
  ROOT fusion = f32[4,8]{1,0} fusion(copy), kind=kLoop, calls=fused
}
"""
PLACED = FUSED.replace("{0,1} copy", "{0,1:S(1)} copy")
RENAMED = PLACED.replace("  copy =", "  copy.9 =").replace("fusion(copy)", "fusion(copy.9)")
STAGES = {
    "0000.clean.after_pipeline-start.before_dce": FIRST,
    "0001.clean.after_dce.before_pipeline-end": CLEANED,
    "0002.layout.after_pipeline-start.before_layout-assignment": CLEANED,
    "0003.tiler.before_tiling": COPIED,
    "0004.layout.after_layout-assignment.before_fusion": COPIED,
    "0005.layout.after_fusion.before_memory-space-assignment": FUSED,
    "0006.layout.after_memory-space-assignment.before_rename": PLACED,
    "0007.layout.after_rename.before_pipeline-end": RENAMED,
}


def write_passes(folder, module="module_0003.jit_f"):
    """Returns the paths in order."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{module}.{stage}.txt" for stage in STAGES]
    for path, text in zip(paths, STAGES.values(), strict=True):
        path.write_text(text)
    return paths
