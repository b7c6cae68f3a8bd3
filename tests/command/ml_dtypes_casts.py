"""Every code and every rounding boundary of the narrow types, against ml_dtypes."""
# ctest: builds=release labels=slow,elementwise needs=cpu
import ctypes
import re

import numpy as np

from support import programs

# scripts/test --all installs it.
PYTHON = programs.ROOT / "build/ml_dtypes/bin/python"
MAX_INPUTS = int(re.search(r"KILN_MAX_INPUTS (\d+)", (programs.ROOT / "include/kiln/kiln.h").read_text())[1])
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
    kiln = ctypes.CDLL(str(programs.BUILD / "lib/libkiln.so"))
    device, problem, plan = (ctypes.c_void_p() for _ in range(3))
    codes, values = np.arange(count, dtype="u1"), np.empty(count, "f4")
    codes = codes if count == 256 else codes[::2] | codes[1::2] << 4
    args = (ctypes.c_void_p * 64)(codes.ctypes.data)
    args[MAX_INPUTS] = values.ctypes.data
    assert kiln.kiln_device_open(b"cpu", ctypes.byref(device)) == 0
    assert kiln.kiln_problem_parse(f"elementwise fn=copy x={name}:{count} y=f32".encode(), ctypes.byref(problem)) == 0
    assert kiln.kiln_plan_best(device, problem, None, ctypes.byref(plan)) == 0
    assert kiln.kiln_run(plan, args, None, None) == 0
    return values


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
