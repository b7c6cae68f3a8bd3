"""Random BatchNorm problems of every kind of shape, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def problem(draw: Draw) -> str | None:
    kind, op = draw.floats(), draw.among(fwd=4, bwd=4, infer=2)
    channels = draw.side(3, 4096, draw.among(power=4, round=2, aligned=2, any=1))
    rank = draw.random.choices([0, 1, 2, 3], [1, 1, 7, 1])[0]
    side = draw.random.choice([7, 14, 28, 56, 112]) if rank == 2 and draw.chance(0.4) else draw.size(2, [2, 4000, 200, 40][rank])
    images = draw.side(2, 256 if rank else 65536, draw.among(power=3, any=1))
    shape = [images, channels, *[side] * rank]
    if not draw.fits(kind, 3 * math.prod(shape)):
        return None
    x, fused = tensor(kind, shape, rank > 0 and draw.chance(0.5)), draw.chance(0.1)
    if op == "bwd":
        return f"batchnorm_bwd x={x} stats={draw.among(saved=6, recompute=1, frozen=1)}"
    return f"batchnorm_{op} x={x}{' fn=relu' * fused}"
