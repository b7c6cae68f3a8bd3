"""Random layer, RMS and group norm problems, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def problem(draw: Draw) -> str | None:
    kind, norm, forward = draw.floats(), draw.among(layer=4, rms=3, group=3), draw.chance(0.55)
    op, scale = f"{norm}norm_{'fwd' if forward else 'bwd'}", "f32" if draw.chance(0.15) else kind
    if norm == "group":
        groups, side = draw.random.choice([1, 8, 32, 32, 32]), draw.side(4, 256, draw.among(power=3, any=1))
        shape = [draw.size(1, 64), groups * draw.size(1, 1280 // groups, 2), side, side]
        rest = f"x={tensor(kind, shape, draw.chance(0.5))} groups={groups}{' fn=silu' * (forward and draw.chance(0.5))}"
    else:
        shape = draw.rows(32768)
        added = f" {'residual' if forward else 'dsum'}={kind}" * (len(shape) == 2 and draw.chance(0.15))
        rest = f"x={tensor(kind, shape)} reduce=1{added}"
    return f"{op} {rest} scale={scale}" if draw.fits(kind, 3 * math.prod(shape)) else None
