"""Random elementwise problems of every kind of shape, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, joined, tensor


def problem(draw: Draw) -> str | None:
    kind = draw.floats() if draw.chance(0.9) else draw.among(f64=1, i8=1)
    form = draw.among(flat=3, broadcast=3, permute=6)
    sides, total = draw.among(power=2, aligned=2, any=3), draw.size(200, 1e7 if draw.cpu else 1.5e8)
    rank = draw.random.randint(1, 2) if form == "flat" else draw.random.randint(2, 5)
    shares = [draw.random.random() + 0.15 for _ in range(rank)]
    shape = [max(round(total ** (share / sum(shares))), 2) for share in shares]
    shape = [draw.side(size, size, sides) if size > 5 else size for size in shape]
    first = tensor(kind, shape) + ("+1" if draw.chance(0.08) else "")
    unary = draw.among(copy=3, scale=3, relu=1, gelu=1) if kind != "i8" else "copy"
    if not draw.fits(kind, 3 * math.prod(shape)):
        return None
    if form == "permute":
        order = draw.random.sample(range(rank), rank)
        cast = f" y={draw.among(f16=1, bf16=1)}" if kind == "f32" and unary == "copy" and draw.chance(0.3) else ""
        return f"elementwise fn={unary} x={first} perm={joined(order, ',')}{cast}"
    if form == "flat" and draw.chance(0.5):
        return f"elementwise fn={unary} x={first}"
    other = [size if form == "flat" or draw.chance(0.5) else 1 for size in shape]
    return f"elementwise fn={'add' if kind == 'i8' else draw.among(add=2, mul=1, axpby=1)} a={first} b={tensor(kind, other)}"
