"""Random attention, to fit the cost model to. tools/fit/shapes.py prints it."""
from draw import Draw


def problem(draw: Draw) -> str | None:
    kind = draw.among(bf16=6, f16=3, f32=1)
    dim = draw.random.choices([32, 40, 64, 72, 80, 96, 112, 128, 160, 192, 256], [1, 1, 8, 1, 1, 1, 1, 10, 1, 1, 2])[0]
    value_dim = 128 if dim == 192 and draw.chance(0.7) else dim
    kv_heads, group = draw.size(1, 32), draw.random.choices([1, 2, 4, 7, 8, 16], [8, 1, 4, 1, 3, 1])[0]
    use = draw.among(train=5, decode=3, cross=1, chunk=1)
    batch, keys = draw.size(1, 256 if use == "decode" else 64), draw.size(48, 512 if use == "cross" else 16384)
    queries = {"train": keys, "decode": draw.random.choice([1, 1, 1, 2, 4, 8]), "cross": draw.size(256, 16384),
               "chunk": draw.size(16, keys)}[use]
    elements = batch * kv_heads * (group * queries + keys) * (dim + value_dim)
    too_slow = batch * kv_heads * group * queries * keys * dim > (2e9 if draw.cpu else 1e10 if kind == "f32" else 2e11)
    if too_slow or not draw.fits(kind, elements // 2 if use == "decode" else 2 * elements):
        return None
    pages = -(-keys // 16) if use == "decode" and draw.chance(0.7) else 0
    cache = f"{batch * pages}x{kv_heads}x16" if pages else f"{batch}x{kv_heads}x{keys}"
    line = f"q={kind}:{batch}x{kv_heads * group}x{queries}x{dim}@0,2,1,3"
    line += f" k={kind}:{cache}x{dim}@0,2,1,3 v={kind}:{cache}x{value_dim}@0,2,1,3"
    line += f" block_table=i32:{batch}x{pages} seqlens_k=i32:{batch}" * (pages > 0)
    causal = use != "cross" and draw.chance(0.6)
    line += " causal=bottom_right" * causal + f" window={draw.size(64, 4096)},0" * (causal and draw.chance(0.15))
    line += f" mask=bool:{batch}x1x1x{keys}" * (not pages and draw.chance(0.08))
    line += " softcap=50" * draw.chance(0.03)
    return f"attention_{'bwd' if use in ('train', 'cross') and draw.chance(0.45) else 'fwd'} {line}"
