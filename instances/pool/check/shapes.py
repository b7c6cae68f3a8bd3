"""Random pools, to fit the cost model to. tools/fit/shapes.py prints them."""
import math

from draw import Draw, tensor


def problem(draw: Draw) -> str | None:
    kind, rank = draw.floats(), draw.random.choices([1, 2, 3], [1, 8, 1])[0]
    window, stride, pad = draw.random.choice([(2, 2, 0), (2, 2, 0), (3, 2, 1), (3, 2, 1), (3, 1, 1), (5, 1, 2), (7, 7, 0)])
    channels = draw.side(3, 1024, draw.among(power=4, aligned=2, any=1))
    shape = [draw.size(1, 256), channels, *[draw.size(7, [0, 16000, 224, 48][rank])] * rank]
    if not draw.fits(kind, 3 * math.prod(shape)):
        return None
    image, how = tensor(kind, shape, draw.chance(0.5)), draw.among(max=3, avg=2)
    settings = f"kind={how} window={window} stride={stride} pad={pad}"
    if draw.chance(0.4):
        return f"pool_bwd dx={image} {settings}"
    return f"pool_fwd x={image} {settings}{' indices=i64' * (how == 'max' and draw.chance(0.4))}"
