"""Random GEMMs of every kind of shape, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def problem(draw: Draw) -> str | None:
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
