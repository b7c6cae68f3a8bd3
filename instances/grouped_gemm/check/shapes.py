"""Random layers of experts, to fit the cost model to. tools/fit/shapes.py prints them."""
from draw import Draw


def problem(draw: Draw) -> str | None:
    groups, rows = draw.size(2, 256), draw.size(1, 64 if draw.cpu else 1024)
    n, k = (128 * draw.size(1, 8 if draw.cpu else 64) for _ in range(2))
    tokens, kind = groups * rows, draw.among(plain=4, gradient=1, fp8=2, int4=2)
    if not draw.fits("bf16", groups * n * k + tokens * (n + k), tokens * n * k):
        return None
    if kind == "gradient":
        return f"grouped_gemm a=bf16:{k}x{tokens}@1,0 b=bf16:{tokens}x{n} offsets=i32:{groups}"
    a, b, scales = {
        "plain": ("bf16", "bf16", ""),
        "fp8": ("f8e4m3", "f8e4m3", f" a_scale=f32:{tokens}x1 b_scale=f32:{groups}x1x{n}"),
        "int4": ("bf16", "u4", " b_scale=bf16 b_zero=bf16 b_block=128,1"),
    }[kind]
    return f"grouped_gemm a={a}:{tokens}x{k} b={b}:{groups}x{k}x{n}@0,2,1 offsets=i32:{groups}{scales}"
