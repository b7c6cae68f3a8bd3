"""Every code and every rounding boundary of the narrow types, against ml_dtypes."""
# ctest: builds=release labels=slow,elementwise needs=binding,cpu
import importlib
import sys

import numpy as np

from support import programs

# scripts/test --all installs it.
PYTHON = programs.ROOT / "build/pytorch/bin/python"
TYPES = {"f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2", "f8e4m3fnuz": "float8_e4m3fnuz",
         "f8e5m2fnuz": "float8_e5m2fnuz", "f4e2m1": "float4_e2m1fn", "e8m0": "float8_e8m0fnu", "i4": "int4", "u4": "uint4"}
# It saves each code's value; the values, the ties between them and their neighbours; and what those round to.
ORACLE = """
import sys, ml_dtypes, numpy as np
for name in sys.argv[1:]:
    kind = getattr(ml_dtypes, name)
    values = np.arange(256 if "8" in name else 16, dtype="u1").view(kind).astype("f4")
    finite = np.unique(values[np.isfinite(values)]).astype("f8")
    points = np.concatenate([finite, (finite[1:] + finite[:-1]) / 2]).astype("f4")
    near = np.concatenate([points, np.nextafter(points, np.float32(np.inf)), np.nextafter(points, np.float32(-np.inf))])
    # It does not saturate, it truncates to integers, and it rounds every subnormal f32 up to e8m0.
    near = near[(near >= finite[0]) & (near <= finite[-1]) & ((near >= 2.0**-126) | ("e8m0" not in name))]
    rounded = (np.rint(near) if "int" in name else near).astype(kind).astype("f4")
    np.savez(name, values=values, near=near, rounded=rounded)
"""


def widened(name, count):
    """A file holds values, so the codes go through the library."""
    codes = np.arange(count, dtype="u1")
    codes = codes if count == 256 else codes[::2] | codes[1::2] << 4
    sys.path.insert(0, str(programs.BUILD / "python"))
    kiln = importlib.import_module("kiln")
    return kiln.run("elementwise", fn="copy", x=kiln.Typed(codes, name), y="f32")


class Casts(programs.Case):
    def test_codes_and_boundaries(self):
        self.call(PYTHON, "-c", ORACLE, *TYPES.values())
        for ours, theirs in TYPES.items():
            with np.load(self.folder / f"{theirs}.npz") as oracle:
                np.save(self.folder / "x.npy", oracle["near"])
                for source in ("f32", "f64"):
                    self.kiln(f"run elementwise fn=copy x={source}:x.npy y={ours} --out y=y.npy")
                    np.testing.assert_array_equal(np.load(self.folder / "y.npy"), oracle["rounded"], ours)
                np.testing.assert_array_equal(widened(ours, len(oracle["values"])), oracle["values"], ours)
