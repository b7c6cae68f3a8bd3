"""Random GEMMs of every kind of shape, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def scaled(draw: Draw) -> str | None:
    """A language model's layer, in fp8 or with narrow weights."""
    m = draw.side(1, 128, draw.among(power=2, any=1)) if draw.chance(0.55) else draw.side(128, 8192, draw.among(power=1, round=1, any=1))
    n, k = (128 * draw.size(4, 32 if draw.cpu else 224) for _ in range(2))
    a, b, scales = {
        "tensor": ("f8e4m3", "f8e4m3", "a_scale=f32 b_scale=f32"),
        "row": ("f8e4m3", "f8e4m3", f"a_scale=f32:{m}x1 b_scale=f32:{n}"),
        "block": ("f8e4m3", "f8e4m3", f"a_scale=f32:{m}x{k // 128}@1,0 a_block=1,128 b_scale=f32 b_block=128,128"),
        "i8": ("i8", "i8", f"a_scale=f32:{m}x1 b_scale=f32:{n}"),
        "int4": ("bf16", "u4", f"b_scale=bf16 b_zero=bf16 b_block={draw.random.choice([128, 128, 128, 32])},1"),
        "mxfp4": ("bf16", "f4e2m1", f"b_scale=e8m0:{k // 32}x{n}@1,0 b_block=32,1"),
        "bytes": ("bf16", draw.among(i8=1, f8e4m3=1), f"b_scale=f32:{n}"),
    }[draw.among(tensor=2, row=2, block=3, i8=0.5, int4=4, mxfp4=1, bytes=2)]
    return f"gemm a={a}:{m}x{k} b={b}:{k}x{n}@1,0 {scales}" if draw.fits("i8", m * k + k * n + m * n, m * n * k // 2) else None


def problem(draw: Draw) -> str | None:
    if draw.chance(0.15):
        return scaled(draw)
    kind = draw.floats() if draw.chance(0.92) else draw.among(f64=1, i8=1)
    form, sides = draw.among(square=5, skinny=4, tiny=1, deep=1, batched=1.5), draw.among(power=2, round=4, aligned=2, any=2)
    most = 3072 if draw.cpu else 16384
    m, n, k = (draw.side(4, 128, sides) if form == "tiny" else draw.side(64, most, sides) for _ in range(3))
    batch = []
    if form == "skinny":
        short = draw.side(1, 128, draw.among(power=2, any=1))
        m, n, k = (short, 2 * n, k) if draw.chance(0.6) else (2 * m, short, k)
    elif form == "deep":
        m, n, k = draw.side(8, 1024, sides), draw.side(8, 1024, sides), draw.side(4096, 500000, sides)
    elif form == "batched":
        m, n, k, batch = *(draw.side(16, 1024, sides) for _ in range(3)), [draw.size(2, 512)]
    if not draw.fits(kind, math.prod(batch) * (m * k + k * n + m * n), math.prod(batch) * m * n * k):
        return None
    turned = "@0,2,1" if batch else "@1,0"
    a, b = tensor(kind, [*batch, m, k]) + turned * draw.chance(0.3), tensor(kind, [*batch, k, n]) + turned * draw.chance(0.5)
    epilogue = f" epilogue={draw.among(bias=1, bias_relu=1, bias_gelu=1)}" if kind not in ("f64", "i8") and draw.chance(0.06) else ""
    return f"gemm a={a} b={b}{epilogue}"
