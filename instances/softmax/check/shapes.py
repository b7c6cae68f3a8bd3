"""Random softmax and cross-entropy problems, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def problem(draw: Draw) -> str | None:
    kind, op = draw.floats(), draw.among(softmax_fwd=4, softmax_bwd=3, cross_entropy_fwd=2, cross_entropy_bwd=1)
    shape = draw.rows()
    if not draw.fits(kind, 3 * math.prod(shape)):
        return None
    if op.startswith("cross_entropy"):
        return f"{op} x={tensor(kind, shape)}"
    masked = op == "softmax_fwd" and draw.chance(0.1)
    mask = f" mask={tensor(draw.random.choice([kind, 'bool']), shape[1:])}" * masked
    return f"{op} {'x' if op == 'softmax_fwd' else 'y'}={tensor(kind, shape)}{mask} reduce=1"
