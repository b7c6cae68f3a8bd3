#!/usr/bin/env python3
"""Prints seeded random problems of every kind of shape, to sweep for the cost model or to test it on."""
import argparse
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

SIZES = {"f64": 8, "f32": 4, "f16": 2, "bf16": 2, "i8": 1}


def joined(values: Sequence[int], separator: str = "x") -> str:
    return separator.join(map(str, values))


def tensor(kind: str, shape: Sequence[int], channels_last: bool = False) -> str:
    order = "@" + joined([0, *range(2, len(shape)), 1], ",") if channels_last else ""
    return f"{kind}:{joined(shape)}{order}"


@dataclass
class Draw:
    """Each op's method gives a line, or None for one that would take too long to sweep."""

    random: random.Random
    cpu: bool

    def among(self, **weights: float) -> str:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def size(self, least: float, most: float, multiple: int = 1) -> int:
        """Even in its logarithm."""
        value = math.exp(self.random.uniform(math.log(least), math.log(most + 1)))
        return max(int(value / multiple + (0.5 if multiple > 1 else 0)), 1) * multiple

    def side(self, least: int, most: int, kind: str) -> int:
        if kind == "power":
            return 1 << round(math.log2(self.size(least, most)))
        return self.size(least, most, {"round": self.random.choice([32, 64, 128, 256]), "aligned": 8, "any": 1}[kind])

    def fits(self, kind: str, elements: float, products: float = 0) -> bool:
        most = 6e8 if self.cpu else {"f64": 6e9, "f32": 9e9}.get(kind, 1.2e11)
        rare = 6 if self.chance(0.15) else 1
        return elements * SIZES[kind] <= (7e7 if self.cpu else 7e8) and products <= most * rare

    def floats(self) -> str:
        return self.among(f32=8, f16=1, bf16=1) if self.cpu else self.among(f16=5, bf16=2, f32=3)

    def elementwise(self) -> str | None:
        kind = self.floats() if self.chance(0.9) else self.among(f64=1, i8=1)
        form = self.among(flat=3, broadcast=3, permute=6)
        sides, total = self.among(power=2, aligned=2, any=3), self.size(200, 1e7 if self.cpu else 1.5e8)
        rank = self.random.randint(1, 2) if form == "flat" else self.random.randint(2, 5)
        shares = [self.random.random() + 0.15 for _ in range(rank)]
        shape = [max(round(total ** (share / sum(shares))), 2) for share in shares]
        shape = [self.side(size, size, sides) if size > 5 else size for size in shape]
        first = tensor(kind, shape) + ("+1" if self.chance(0.08) else "")
        unary = self.among(copy=3, scale=3, relu=1, gelu=1) if kind != "i8" else "copy"
        if not self.fits(kind, 3 * math.prod(shape)):
            return None
        if form == "permute":
            order = self.random.sample(range(rank), rank)
            cast = f" y={self.among(f16=1, bf16=1)}" if kind == "f32" and unary == "copy" and self.chance(0.3) else ""
            return f"elementwise fn={unary} x={first} perm={joined(order, ',')}{cast}"
        if form == "flat" and self.chance(0.5):
            return f"elementwise fn={unary} x={first}"
        other = [size if form == "flat" or self.chance(0.5) else 1 for size in shape]
        return f"elementwise fn={'add' if kind == 'i8' else self.among(add=2, mul=1, axpby=1)} a={first} b={tensor(kind, other)}"

    def batchnorm(self) -> str | None:
        kind, op = self.floats(), self.among(fwd=4, bwd=4, infer=2)
        channels = self.side(3, 4096, self.among(power=4, round=2, aligned=2, any=1))
        rank = self.random.choices([0, 1, 2, 3], [1, 1, 7, 1])[0]
        side = self.random.choice([7, 14, 28, 56, 112]) if rank == 2 and self.chance(0.4) else self.size(2, [2, 4000, 200, 40][rank])
        images = self.side(2, 256 if rank else 65536, self.among(power=3, any=1))
        shape = [images, channels, *[side] * rank]
        if not self.fits(kind, 3 * math.prod(shape)):
            return None
        x, fused = tensor(kind, shape, rank > 0 and self.chance(0.5)), self.chance(0.1)
        if op == "bwd":
            return f"batchnorm_bwd x={x} stats={self.among(saved=6, recompute=1, frozen=1)}"
        return f"batchnorm_{op} x={x}{' fn=relu' * fused}"

    def gemm(self) -> str | None:
        kind = self.floats() if self.chance(0.92) else self.among(f64=1, i8=1)
        form, sides = self.among(square=5, skinny=4, tiny=1, deep=1, batched=1.5), self.among(power=2, round=4, aligned=2, any=2)
        most = 3072 if self.cpu else 16384
        m, n, k = (self.side(4, 128, sides) if form == "tiny" else self.side(64, most, sides) for _ in range(3))
        batch = []
        if form == "skinny":
            short = self.side(1, 128, self.among(power=2, any=1))
            m, n, k = (short, 2 * n, k) if self.chance(0.6) else (2 * m, short, k)
        elif form == "deep":
            m, n, k = self.side(8, 1024, sides), self.side(8, 1024, sides), self.side(4096, 500000, sides)
        elif form == "batched":
            m, n, k, batch = *(self.side(16, 1024, sides) for _ in range(3)), [self.size(2, 512)]
        if not self.fits(kind, math.prod(batch) * (m * k + k * n + m * n), math.prod(batch) * m * n * k):
            return None
        turned = "@0,2,1" if batch else "@1,0"
        a, b = tensor(kind, [*batch, m, k]) + turned * self.chance(0.3), tensor(kind, [*batch, k, n]) + turned * self.chance(0.5)
        epilogue = f" epilogue={self.among(bias=1, bias_relu=1, bias_gelu=1)}" if kind not in ("f64", "i8") and self.chance(0.06) else ""
        return f"gemm a={a} b={b}{epilogue}"

    def conv(self) -> str | None:
        kind, form = self.floats(), self.among(usual=9, pointwise=4, first=1.2, depthwise=2.5, grouped=1)
        rank, sides = self.random.choices([1, 2, 3], [1, 12, 1])[0], self.among(power=5, round=2, aligned=2, any=1)
        channels, filters = self.side(24, 2048, sides), self.side(24, 2048, sides)
        filters = channels if self.chance(0.35) else filters
        taps, groups = 1 if form == "pointwise" else self.random.choices([3, 5, 7], [8, 1, 1])[0], 1
        if form == "first":
            channels, filters = self.random.choice([1, 3, 3, 4, 8]), self.side(16, 128, "power")
        elif form == "depthwise":
            filters = groups = channels
        elif form == "grouped":
            groups = self.random.choice([2, 4, 8, 32])
            channels = filters = groups * self.side(4, 64, "power")
        side = self.random.choice([7, 14, 28, 56, 112, 224]) if rank == 2 and self.chance(0.6) else self.size(7, [0, 8000, 256, 48][rank])
        stride, dilation = 1 + self.chance(0.3), 1 + (taps > 1 and self.chance(0.06))
        pad, images = dilation * (taps // 2), self.side(1, 16 if self.cpu else 256, "power")
        out = (side - 1) // stride + 1
        shapes = [images, channels, *[side] * rank], [filters, channels // groups, *[taps] * rank], [images, filters, *[out] * rank]
        # Narrow groups and few channels leave much of a tile empty.
        products = math.prod(shapes[2]) * max(channels // groups, 8) * taps**rank
        if not self.fits(kind, sum(map(math.prod, shapes)), 2 * products):
            return None
        last = self.chance(0.72)
        x, w, y = (tensor(kind, shape, last) for shape in shapes)
        settings = f"stride={stride} dilation={dilation} pad={pad} groups={groups}"
        return {"fwd": f"conv_fwd x={x} w={w} {settings}",
                "data": f"conv_bwd_data dy={y} w={w} dx={x} {settings}",
                "weight": f"conv_bwd_weight x={x} dy={y} dw={w} {settings}"}[self.among(fwd=4, data=3, weight=3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="+", choices=["elementwise", "batchnorm", "gemm", "conv"])
    parser.add_argument("--count", type=int, default=1000, help="of each op")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="smaller, and mostly f32")
    options = parser.parse_args()
    for op in options.ops:
        draw: Callable[[], str | None] = getattr(Draw(random.Random(f"{op} {options.seed}"), options.cpu), op)
        lines: dict[str | None, None] = {None: None}
        while len(lines) <= options.count:
            lines[draw()] = None
        print(*filter(None, lines), sep="\n")


if __name__ == "__main__":
    main()
