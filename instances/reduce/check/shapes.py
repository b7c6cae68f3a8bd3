"""Random problems of `reduce`, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def problem(draw: Draw) -> str | None:
    kind = draw.floats() if draw.chance(0.9) else draw.among(i32=2, i64=1, u8=1)
    how = draw.among(sum=6, max=2, argmax=2, var=1, norm2=1, logsumexp=1)
    shape = draw.rows(1 << 22)
    axes = "0,2" if len(shape) == 3 and draw.chance(0.3) else "0" if draw.chance(0.3) else "1"
    return f"reduce x={tensor(kind, shape)} kind={how} reduce={axes}" if draw.fits(kind, math.prod(shape)) else None
