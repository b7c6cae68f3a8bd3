"""Seeded properties of the expression grammar, against Python's own parser and NumPy's arithmetic."""
import ast
import ctypes
import random
import re

import numpy as np

from support import programs

CALLS = {"abs": np.abs, "floor": np.floor, "ceil": np.ceil, "round": np.rint, "sqrt": np.sqrt,
         "rsqrt": lambda x: 1 / np.sqrt(x), "min": np.minimum, "max": np.maximum,
         "where": lambda c, a, b: np.where(c != 0, a, b), "clamp": lambda x, a, b: np.minimum(np.maximum(x, a), b)}
ARITY = {name: 1 for name in CALLS} | {"min": 2, "max": 2, "where": 3, "clamp": 3}
OPERATORS = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
             ast.USub: np.negative, ast.UAdd: np.positive, ast.Lt: np.less, ast.LtE: np.less_equal,
             ast.Gt: np.greater, ast.GtE: np.greater_equal, ast.Eq: np.equal, ast.NotEq: np.not_equal}
ATOMS = ["a", "b", "a", "b", "s", "2", "7", "0.5", ".25", "3.", "1e2", "2.5E-1"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def tokens_of(dice, depth):
    """A random sentence of the grammar, with as few brackets as it allows."""
    def factor():
        kind = dice.randrange(6) if depth else 0
        if kind == 3:
            return [dice.choice("--+"), *factor()]
        if kind == 4:
            return ["(", *tokens_of(dice, depth - 1), ")"]
        if kind == 5:
            name = dice.choice(list(CALLS))
            arguments = [token for _ in range(ARITY[name]) for token in (",", *tokens_of(dice, depth - 1))]
            return [name, "(", *arguments[1:], ")"]
        return [dice.choice(ATOMS)]

    def chain():
        return [token for _ in range(dice.randint(1, 3)) for token in (dice.choice("+-*/"), *factor())][1:]
    return chain() + ([dice.choice(COMPARISONS), *chain()] if dice.random() < 0.2 else [])


def evaluate(node, names):
    """Raises an error for whatever Python has and the grammar lacks."""
    match node:
        case ast.Constant(value):
            return np.float64(value)
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(operator, operand):
            return OPERATORS[type(operator)](evaluate(operand, names))
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            return np.float64(OPERATORS[type(operator)](evaluate(left, names), evaluate(right, names)))
        case ast.Call(ast.Name(name), arguments, []) if len(arguments) == ARITY[name]:
            return CALLS[name](*(evaluate(each, names) for each in arguments))
    raise SyntaxError


def meaning(text, a=1.0, b=2.0, s=3.0):
    with np.errstate(all="ignore"):
        return evaluate(ast.parse(text.strip(), mode="eval").body, dict(zip("abs", np.float64([a, b, s]))))


def is_valid(tokens):
    # Python also takes a comma before a bracket, and brackets around a function's name.
    if re.search(r", \)|\) \(", " ".join(tokens)):
        return False
    try:
        meaning(" ".join(tokens))
    except (SyntaxError, KeyError):
        return False
    return True


def spec_of(texts):
    return "functions:\n" + "".join(
        f'  f{i}: {{inputs: [a, b], scalars: s, outputs: {{y: "{text}"}}}}\n' for i, text in enumerate(texts))


class Expressions(programs.Case):
    def test_the_generated_c_means_what_the_text_does(self):
        dice = random.Random(1)
        texts = ["".join(token + dice.choice(["", " ", "  "]) for token in tokens_of(dice, 2)) for _ in range(300)]
        self.write("specs/x.yaml", spec_of(texts) + "instances: [{algorithm: elementwise/cpu_general, fn: f0}]")
        self.generate("--out", "out")
        # Every header has the same names.
        names = "INPUTS OUTPUTS SCALARS kiln_fn_f32 kiln_fn_f64 kiln_fn_i64".split()
        self.write("all.c", "".join(
            "".join(f"#undef {name}\n#define {name} {name}_{i}\n" for name in names) + f'#include "out/functions/f{i}.h"\n'
            f"double f{i}(double a, double b, double s) {{ double y; kiln_fn_f64((double[]){{a, b}}, &s, &y); return y; }}\n"
            for i in range(len(texts))))
        self.call("clang-22", "-std=gnu2x", "-ffp-contract=off", "-shared", "-fPIC", "all.c", "-o", "all.so", "-lm",
                  f"-I{programs.ROOT}/include", f"-I{programs.ROOT}/instances")
        library, finite = ctypes.CDLL(str(self.folder / "all.so")), 0
        for i, text in enumerate(texts):
            function = ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)((f"f{i}", library))
            for values in ([dice.uniform(-9, 9) for _ in "abs"] for _ in range(4)):
                got, wanted = function(*values), meaning(text, *values)
                self.assertTrue(got == wanted or np.isnan(got) and np.isnan(wanted), (text, values, got, wanted))
                finite += np.isfinite(wanted)
        self.assertGreater(finite, 3 * len(texts))

    def test_just_the_texts_outside_the_grammar_are_refused_at_their_lines(self):
        dice, spoilt = random.Random(2), []
        others = [*ATOMS, *COMPARISONS, *CALLS, *"+-*/(),?:^%=;!", "**", "c"]
        for _ in range(2000):
            tokens = tokens_of(dice, 1)
            at = dice.randrange(len(tokens))
            tokens[at:at + dice.randint(0, 1)] = dice.sample(others, dice.randint(0, 2))
            spoilt.append(tokens)
        self.write("specs/x.yaml", spec_of(" ".join(tokens) for tokens in spoilt))
        errors = self.generate("--dry-run", status=2).stderr.splitlines()
        refused = {int(re.match(r"specs/x\.yaml:(\d+):\d+: ", line)[1]) - 2 for line in errors}
        for i, tokens in enumerate(spoilt):
            self.assertEqual(i not in refused, is_valid(tokens), " ".join(tokens))
        self.assertIn(len(refused), range(500, 1800))
