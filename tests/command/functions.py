"""What needs all the shipped functions: results against NumPy and ONNX, and the workloads."""
# ctest: needs=every_function
import math
import os
import pathlib

import numpy as np

from support import programs


class Functions(programs.Case):
    def test_shipped_functions_match_numpy(self):
        a, b, c = np.random.default_rng(0).standard_normal((3, 50))
        for name, array in zip("abc", (a, b, c)):
            np.save(self.folder / f"{name}.npy", array)
        erf = np.vectorize(math.erf)
        sigmoid, normal = 1 / (1 + np.exp(-a)), (1 + erf(a / np.sqrt(2))) / 2
        rope, total = "rope x0=a.npy x1=b.npy cos=c.npy sin=a.npy", a + b
        for words, output, expected in (
            ("square_scale x=a.npy alpha=3", "y", 3 * a * a),
            ("gelu x=a.npy", "y", a / 2 * (1 + erf(a / np.sqrt(2)))),
            ("gelu_tanh x=a.npy", "y", a / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3)))),
            ("axpby a=a.npy b=b.npy alpha=2 beta=-3", "y", 2 * a - 3 * b),
            ("fma a=a.npy b=b.npy c=c.npy", "y", a * b + c),
            ("sum_diff a=a.npy b=b.npy", "sum", a + b),
            ("sum_diff a=a.npy b=b.npy", "diff", a - b),
            ("silu x=a.npy", "y", a * sigmoid),
            ("sigmoid x=a.npy", "y", sigmoid),
            ("tanh x=a.npy", "y", np.tanh(a)),
            ("sub a=a.npy b=b.npy", "y", a - b),
            ("div a=a.npy b=b.npy", "y", a / b),
            ("add_relu a=a.npy b=b.npy", "y", np.maximum(total, 0)),
            ("silu_mul a=a.npy b=b.npy", "y", a * sigmoid * b),
            ("gelu_mul a=a.npy b=b.npy", "y", a * normal * b),
            ("bias_silu x=a.npy bias=b.npy", "y", total / (1 + np.exp(-total))),
            ("bias_gelu_tanh x=a.npy bias=b.npy", "y",
             total / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (total + 0.044715 * total**3)))),
            ("gelu_grad dy=b.npy x=a.npy", "dx", b * (normal + a * np.exp(-a * a / 2) / np.sqrt(2 * np.pi))),
            ("silu_grad dy=b.npy x=a.npy", "dx", b * sigmoid * (1 + a * (1 - sigmoid))),
            (rope, "y0", a * c - b * a),
            (rope, "y1", a * a + b * c),
        ):
            self.kiln(f"run elementwise fn={words} --out {output}=out.npy")
            np.testing.assert_allclose(np.load(self.folder / "out.npy"), expected, 1e-14, 1e-15)

    def test_shipped_workloads_are_valid(self):
        for path in (programs.ROOT / "workloads").glob("*.txt"):
            self.assertTrue(self.kiln_json("explain -f", path))


class Onnx(programs.Case):
    def test_every_case_of_a_built_op(self):
        cases = sorted(pathlib.Path(os.environ.get("KILN_CASES", "")).glob("onnx*/*/problem.txt"))
        if not cases:
            self.skipTest("KILN_CASES has no ONNX cases")
        ops, ran = {row["op"] for row in self.kiln_json("list")}, 0
        for case in cases:
            line = case.read_text()
            for expected in case.parent.glob("expected_*.npy") if line.split()[0] in ops else ():
                name, result = expected.stem.removeprefix("expected_"), self.folder / "out.npy"
                self.kiln(f"run {line} --verify --out", f"{name}={result}", cwd=case.parent)
                # One rounded step leaves an elementwise result no freedom.
                bound = 0 if line.startswith("elementwise") else 1e-5
                # ONNX rounds every step of attention to f16, and its cases allow this much for that.
                if line.startswith("attention") and np.load(expected).dtype == np.float16:
                    bound = 2e-3
                np.testing.assert_allclose(np.load(result), np.load(expected), bound, bound, err_msg=line)
                ran += 1
        self.assertGreater(ran, 0)
