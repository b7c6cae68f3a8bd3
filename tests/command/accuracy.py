"""Every shipped function over its whole range, against mpmath at 50 digits."""
# ctest: needs=every_function
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
import yaml

from support import programs

mpmath.mp.dps = 50
SHIPPED = yaml.safe_load((programs.ROOT / "specs/functions.yaml").read_text())["functions"]
SCALARS = {"alpha": 0.75, "beta": -3}
# An ulp is 2^-23 of an f32 result or 2^-52 of an f64 one, and at least the least subnormal.
ULPS = 6
# Where the derivatives of GELU and SiLU are 0.
ZEROS = (-0.7517915246935645, -1.2784645427610738)
Real = Any  # mpmath has no annotations


def limited(x: Real) -> Real:
    """Past 2,000 each activation has reached its limit in f64, and mpmath is slow."""
    return max(-2000, min(x, 2000))


def sigmoid(x: Real) -> Real:
    return 1 / (1 + mpmath.exp(-limited(x)))


def gelu(x: Real) -> Real:
    return max(x, -2000) * mpmath.ncdf(limited(x))


def gelu_tanh(x: Real) -> Real:
    u = mpmath.sqrt(2 / mpmath.pi) * (x + mpmath.mpf("0.044715") * x**3)
    return max(x, -2000) * sigmoid(2 * u)


def silu(x: Real) -> Real:
    return max(x, -2000) * sigmoid(x)


def slope(function: Callable[[Real], Real], x: Real) -> Real:
    """By numerical differentiation, so that no formula is shared with the kernels."""
    return mpmath.diff(function, max(-1000, min(x, 1000)))


# Each output is a list of terms. Where they cancel, ulps are those of the sum of their sizes.
MEANINGS: dict[str, Callable[..., list[list[Real]]]] = {
    "copy": lambda x: [[x]],
    "scale": lambda x, alpha: [[alpha * x]],
    "square_scale": lambda x, alpha: [[alpha * x * x]],
    "relu": lambda x: [[max(x, 0)]],
    "gelu": lambda x: [[gelu(x)]],
    "gelu_tanh": lambda x: [[gelu_tanh(x)]],
    "add": lambda a, b: [[a + b]],
    "mul": lambda a, b: [[a * b]],
    "axpby": lambda a, b, alpha, beta: [[alpha * a, beta * b]],
    "fma": lambda a, b, c: [[a * b, c]],
    "sum_diff": lambda a, b: [[a + b], [a - b]],
    "relu_grad": lambda dy, y: [[dy if y > 0 else 0]],
    "bias": lambda x, bias: [[x + bias]],
    "bias_relu": lambda x, bias: [[max(x + bias, 0)]],
    "bias_gelu": lambda x, bias: [[gelu(x + bias)]],
    "silu": lambda x: [[silu(x)]],
    "sigmoid": lambda x: [[sigmoid(x)]],
    "tanh": lambda x: [[mpmath.tanh(limited(x))]],
    "sub": lambda a, b: [[a - b]],
    "div": lambda a, b: [[a / b]],
    "add_relu": lambda a, b: [[max(a + b, 0)]],
    "silu_mul": lambda a, b: [[silu(a) * b]],
    "gelu_mul": lambda a, b: [[gelu(a) * b]],
    "bias_silu": lambda x, bias: [[silu(x + bias)]],
    "bias_gelu_tanh": lambda x, bias: [[gelu_tanh(x + bias)]],
    "gelu_grad": lambda dy, x: [[dy * slope(gelu, x)]],
    "silu_grad": lambda dy, x: [[dy * slope(silu, x)]],
    "rope": lambda x0, x1, cos, sin: [[x0 * cos, -x1 * sin], [x0 * sin, x1 * cos]],
}


def whole_range(dtype: type, random: np.random.Generator) -> np.ndarray:
    """Every scale, the tails down to the subnormal results, and the neighbours of the zeros."""
    limits = np.finfo(dtype)
    exponents = np.linspace(limits.minexp - limits.nmant, limits.maxexp // 2 - 2, 40)
    scales = np.exp2(exponents) * random.uniform(1, 2, 40)
    ends = (3, 15, 110) if dtype == np.float32 else (3, 40, 760)
    near = [zero + sign * np.exp2(-np.arange(1.0, limits.nmant, 4)) for zero in ZEROS for sign in (0, -1, 1)]
    tails = [random.uniform(-end, end / 4, 120) for end in ends]
    return np.concatenate([[0, -5.5, np.inf, -np.inf], scales, -scales, *near, *tails]).astype(dtype)


class Accuracy(programs.Case):
    def inputs_of(self, names: list[str], dtype: type) -> dict[str, np.ndarray]:
        """One input spans the whole range. The others are of middling size."""
        random = np.random.default_rng(0)
        spanning = whole_range(dtype, random)
        count = len(spanning)
        inputs = {name: (random.uniform(0.5, 1, count) * random.choice([-1, 1], count)).astype(dtype)
                  for name in names}
        inputs[names[names[0] == "dy"]] = spanning
        if "bias" in names:
            # A sum that is exact, since the function's tail would magnify its rounding.
            inputs["x"], inputs["bias"] = spanning * dtype(2), -np.nan_to_num(spanning, posinf=0, neginf=0)
        return inputs

    def check(self, name: str, dtype: type) -> None:
        function, limits = SHIPPED[name], np.finfo(dtype)
        inputs = self.inputs_of(function["inputs"], dtype)
        scalars = {key: SCALARS[key] for key in function.get("scalars", [])}
        for key, array in inputs.items():
            np.save(self.folder / f"{key}.npy", array)
        self.kiln(f"run elementwise fn={name} --verify", *(f"{key}={key}.npy" for key in inputs),
                  *(f"{key}={value}" for key, value in scalars.items()),
                  *(word for key in function["outputs"] for word in ("--out", f"{key}=out_{key}.npy")))
        results = [np.load(self.folder / f"out_{key}.npy") for key in function["outputs"]]
        for i, values in enumerate(zip(*inputs.values(), strict=True)):
            exact = MEANINGS[name](*(mpmath.mpf(float(value)) for value in values), **scalars)
            for result, terms in zip(results, exact, strict=True):
                got, wanted = float(result[i]), mpmath.fsum(terms)
                ulp = mpmath.fsum(terms, absolute=True) * float(limits.eps) + float(limits.smallest_subnormal)
                right = got == wanted if mpmath.isinf(wanted) else abs(got - wanted) <= ULPS * ulp
                self.assertTrue(right, f"{name}{values} is {got}, not {mpmath.nstr(wanted, 18)}")

    def test_each_is_within_a_few_ulps(self) -> None:
        self.assertEqual(MEANINGS.keys(), SHIPPED.keys())
        for name in SHIPPED:
            for dtype in (np.float32, np.float64):
                with self.subTest(name=name, dtype=dtype):
                    self.check(name, dtype)
