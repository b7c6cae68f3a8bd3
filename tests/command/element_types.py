"""Every type of the table through .npy files, against exact arithmetic in Python."""
import json
import math
import re
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from support import programs


class Type(NamedTuple):
    name: str
    kind: str
    bits: int
    exponent: int
    mantissa: int
    bias: int
    specials: str
    numpy: str
    aliases: str

    def rounded(self, value: float) -> float:
        """By the rules of docs/types.md. Python's round takes a tie to even."""
        if self.kind == "BOOL":
            return int(value != 0)
        if self.kind != "FLOAT":
            lowest = -(1 << self.bits - 1) if self.kind == "SIGNED" else 0
            return 0 if math.isnan(value) else round(max(lowest, min(value, lowest + (1 << self.bits) - 1)))
        if self.specials == "FNU":
            within = value if math.isnan(value) else min(max(Fraction(value) if math.isfinite(value) else value, 2.0**-127), 2.0**127)
            return next((2.0**power for power in range(-127, 128) if within < 1.5 * 2.0**power), math.nan)
        top = (1 << self.exponent) - 1 - self.bias - (self.specials == "IEEE")
        largest = Fraction(2) ** top * (2 - Fraction(1 + (self.specials == "FN"), 1 << self.mantissa))
        if math.isnan(value):
            return 0 if self.specials == "NONE" else value
        if math.isfinite(value):
            power = value.bit_length() if isinstance(value, int) else math.frexp(value)[1]
            ulp = Fraction(2) ** (max(power - 1, 1 - self.bias) - self.mantissa)
            nearest = round(Fraction(value) / ulp) * ulp
            if abs(nearest) <= largest:
                return float(nearest)
        return math.copysign(largest if self.bits <= 8 else math.inf, value)

    def saved(self) -> np.dtype:
        return np.dtype(self.numpy or ("f4" if self.kind == "FLOAT" else "i1"))


ROW = r'ROW\(KILN_\w+, +\d+, +(\w+), +(\w+), +(\d+), +(\d+), +(\d+), +(\d+), +(\w+), +"(\w*)", +\d+, +"(.*)"'
TYPES = [Type(name, kind, int(bits), int(exponent), int(mantissa), int(bias), specials, numpy, aliases)
         for name, kind, bits, exponent, mantissa, bias, specials, numpy, aliases
         in re.findall(ROW, (programs.ROOT / "include/kiln/type_table.h").read_text())]
# Beside each type's ties, at several sizes.
INTEGERS = [sign * ((1 << top) + (odd << top - digits) + step)
            for digits in sorted({each.mantissa + 1 for each in TYPES if each.kind == "FLOAT" and each.mantissa})
            for top in (6, 14, 24, 30, 55, 62)
            for odd in (1, 3) for step in (-1, 0, 1) for sign in (1, -1) if top > digits + 1]
INTEGERS += [0, 1, -1, 200, 256, 16842753, 2**53 + 1, 2**63 - 1, -2**63]
FLOATS = [value / scale for value in INTEGERS for scale in (1, 2**30, 2**47)]
FLOATS += [0.5, 1.5, -2.5, 65519.999, 65520, 1e39, 2.0**-134, 1e-320, math.inf, -math.inf, math.nan]


class Types(programs.Case):
    def run_with(self, words: str, **arrays: np.ndarray) -> tuple[np.ndarray, str]:
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        done = self.kiln(f"run elementwise {words} --out y=y.npy --verify")
        return np.load(self.folder / "y.npy"), done.stderr

    def test_the_manual_and_the_errors_list_the_table(self) -> None:
        names = [each.name for each in TYPES]
        manual = (programs.ROOT / "docs/types.md").read_text()
        self.assertEqual(re.findall(r"^\| `(\w+)` \| `KILN_", manual, re.M), names)
        self.refused("run elementwise fn=copy x=f33:2", ", ".join(names))

    def test_specs_and_their_schema_take_every_name(self) -> None:
        schema = json.loads((programs.BUILD / "generated/spec.schema.json").read_text())
        listed, pattern = schema["definitions"]["type"]["anyOf"]
        self.assertEqual(listed["enum"], [each.name for each in TYPES])
        for each in TYPES:
            for word in (each.name, *each.aliases.upper().split()):
                self.assertRegex(word, pattern["pattern"])
                self.write("specs/x.yaml", f"instances: [{{algorithm: elementwise/cpu_stream, fn: add, type: {word}}}]")
                if each.bits < 8:
                    self.assertIn(f"{each.name} has 4 bits", self.generate("--dry-run", status=2).stderr)
                else:
                    self.assertIn(f"elementwise_cpu_stream_add_{each.name}_", self.generate("--dry-run").stdout)

    def test_every_cast_rounds_once(self) -> None:
        for source in TYPES:
            values = np.array(FLOATS, "f8") if source.kind == "FLOAT" else np.array(INTEGERS, "i8")
            stored = [source.rounded(value) for value in values.tolist()]
            for target in TYPES:
                got, _ = self.run_with(f"fn=copy x={source.name}:x.npy y={target.name}", x=values)
                wanted = np.array([target.rounded(value) for value in stored], target.saved())
                np.testing.assert_array_equal(got, wanted, f"{source.name} to {target.name}", strict=True)

    def test_a_file_gives_its_own_type(self) -> None:
        for each in (each for each in TYPES if each.numpy):
            array = np.array([each.rounded(value) for value in INTEGERS], each.numpy)
            got, said = self.run_with("fn=copy x=x.npy", x=array)
            np.testing.assert_array_equal(got, array, strict=True)
            self.assertEqual(said, "")

    def test_integer_functions_are_exact_and_saturate(self) -> None:
        limit = next(each for each in TYPES if each.name == "i64").rounded
        a, b = INTEGERS, INTEGERS[::-1]
        for words, meaning in (("add", lambda a, b: a + b),
                               ("fma c=a.npy", lambda a, b: limit(a * b) + a),
                               ("axpby alpha=3 beta=-1", lambda a, b: limit(3 * a) + limit(-b))):
            got, _ = self.run_with(f"fn={words} a=a.npy b=b.npy", a=np.array(a, "i8"), b=np.array(b, "i8"))
            self.assertEqual(got.tolist(), [limit(meaning(*pair)) for pair in zip(a, b, strict=True)], words)

    def test_values_out_of_range_are_reported(self) -> None:
        for array, name, warning in (
            (np.array([5, 200], "u1"), "i8", "1 of 2 values is out of range for i8: the first, 200, becomes 127"),
            (np.array([-1, 0, -2], "i1"), "u8", "2 of 3 values are out of range for u8: the first, -1, becomes 0"),
            (np.array([2**63], "u8"), "i64", "out of range for i64"),
            (np.array([math.nan], "f4"), "i32", "the first, nan, becomes 0"),
            (np.array([1e5], "f4"), "f16", "the first, 100000, becomes inf"),
            (np.array([-1e39], "f8"), "f32", "becomes -inf"),
        ):
            self.assertIn(warning, self.run_with(f"fn=copy x={name}:x.npy", x=array)[1])

    def test_rounding_is_not_reported(self) -> None:
        for array, name in ((np.array([127.4, -128.5], "f8"), "i8"), (np.array([200], "u1"), "bool"),
                            (np.array([0.1, 1e-30, math.inf, math.nan], "f8"), "f16"), (np.zeros((3, 0)), "u8")):
            self.assertEqual(self.run_with(f"fn=copy x={name}:x.npy", x=array)[1], "")
