"""Random quantizations, to fit the cost model to. tools/fit/shapes.py prints them."""
from draw import Draw


def problem(draw: Draw) -> str | None:
    kind, result = draw.among(bf16=6, f16=2, f32=2), draw.among(f8e4m3=6, f8e5m2=1, i8=2, f4e2m1=1)
    rows, length = draw.size(1, 65536), draw.side(128, 32768, draw.among(power=2, round=3, aligned=1))
    block = draw.random.choice([f"1,{length}", "1,128", "1,32", "128,128", f"{rows},1", f"{rows},{length}"])
    return f"quantize x={kind}:{rows}x{length} y={result} block={block}" if draw.fits(kind, 2 * rows * length) else None
