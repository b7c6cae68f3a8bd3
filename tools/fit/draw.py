"""What each family's instances/FAMILY/check/shapes.py draws its random problems with."""
import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass


def joined(values: Sequence[int], separator: str = "x") -> str:
    return separator.join(map(str, values))


def tensor(kind: str, shape: Sequence[int], channels_last: bool = False) -> str:
    order = "@" + joined([0, *range(2, len(shape)), 1], ",") if channels_last else ""
    return f"{kind}:{joined(shape)}{order}"


def bytes_of(kind: str) -> float:
    """A type's name has its bits, but for bool."""
    bits = re.search(r"\d+", kind)
    return int(bits[0]) / 8 if bits else 1


@dataclass
class Draw:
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

    def rows(self, longest: int = 200000) -> list[int]:
        """Rows and their length, and now and then a further axis that is inner in memory."""
        length = self.side(8, longest, self.among(power=3, round=3, aligned=2, any=2))
        inner = [self.side(16, 65536, self.among(power=2, aligned=1, any=1))] if self.chance(0.25) else []
        return [self.size(1, 1 << 20), length, *inner]

    def fits(self, kind: str, elements: float, products: float = 0) -> bool:
        """Whether a problem is quick enough to sweep."""
        most = 6e8 if self.cpu else {"f64": 6e9, "f32": 9e9}.get(kind, 1.2e11)
        rare = 6 if self.chance(0.15) else 1
        return elements * bytes_of(kind) <= (7e7 if self.cpu else 7e8) and products <= most * rare

    def floats(self) -> str:
        return self.among(f32=8, f16=1, bf16=1) if self.cpu else self.among(f16=5, bf16=2, f32=3)
