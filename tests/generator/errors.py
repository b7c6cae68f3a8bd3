"""Bad specs: each error has a place and a cause."""
import json

from support import programs

STREAM = "instances:\n  - algorithm: elementwise/stream\n    fn: relu\n"


def function(expression):
    return f"functions:\n  f:\n    inputs: [x]\n    outputs:\n      y: {expression}\n"


def errors_of(case, text):
    case.write("specs/x.yaml", text)
    return case.generate("--dry-run", status=2).stderr.splitlines()


def check(case, text, place, cause):
    [error] = errors_of(case, text)
    case.assertTrue(error.startswith(f"specs/x.yaml:{place}"), error)
    case.assertIn(cause, error)


class Entries(programs.Case):
    def test_each_kind(self):
        for text, place, cause in (
            (STREAM + "    vecor: 4\n", "4:5: ", 'unknown key "vecor" (did you mean "vector"?)'),
            (STREAM + "    fn: add\n", "4:5: ", 'repeated key "fn"'),
            (STREAM + "    block: many\n", "4:12: ", "block must be"),
            (STREAM + "    block: {a: 1}\n", "4:12: ", "block must be"),
            (STREAM + "    type: [f32, f31]\n", "4:17: ", '"f31"'),
            (STREAM + "    type: []\n", "4:11: ", "empty list"),
            (STREAM + "    targets: [cpu]\n", "4:15: ", "does not run on cpu"),
            (STREAM + "    vector: 3\n", "2:5: ", "each vector is a power of two"),
            (STREAM + "    block: 2048\n", "2:5: ", "within the target's limit"),
            (STREAM + "    type: [f32\n", "5:1: ", "bad YAML"),
            (STREAM + "\tblock: 1\n", "4:1: ", "indent with spaces"),
            (STREAM + "    <<: *nothing\n", "4:9: ", '"nothing"'),
            (STREAM.replace("stream", "streem"), "2:16: ", 'did you mean "elementwise/stream"'),
            (STREAM.replace("relu", "rely"), "3:9: ", 'did you mean "relu"'),
            (STREAM.replace("stream", "tiled") + "    tile: 64\n", "4:11: ", "tile must be"),
            ("instances:\n  -\n", "2:", "the entry is empty"),
            ("instances:\n  - {}\n", "2:5: ", "the entry is empty"),
            ("instance: []\n", "1:1: ", 'did you mean "instances"'),
            ("- 1\n", "1:1: ", "a spec must be"),
            (b"# caf\xe9\ninstances: []\n", "1:", "bad YAML"),
        ):
            with self.subTest(text):
                check(self, text, place, cause)

    def test_all_missing_keys_are_named_together(self):
        entry = "instances: [{algorithm: gemm/hopper, %s}]"
        check(self, entry % "type: f16, variants: [{tile: 64x64x64}, {a_vector_dim: k}]", "1:13: ",
              'has no "a_vector_dim", "b_vector_dim" or "tile", which gemm/hopper needs')
        check(self, entry % "epilogue: gelu", "1:13: ", "write {fuse: gelu, into: gemm}")

    def test_entries_that_start_from_others(self):
        specs = (STREAM + "    type: f32\n    targets: amd\n  - %s\n"
                 "fusable: [{algorithm: gemm/cpu_skinny, type: f32, b_vector_dim: k, micro: 4x3}]")
        like = "like: elementwise_stream_relu_f32_b256_e16_v4"
        for entry, cause in (
            ("{fuse: relu}", 'has no "into"'),
            ("{into: gemm}", 'has no "fuse"'),
            ("{fuze: relu, tile: 4}", 'did you mean "fuse"'),
            ("{fuse: rely, into: gemm}", 'did you mean "relu"'),
            ("{fuse: relu, into: gem}", 'did you mean "gemm"'),
            ("{fuse: relu, into: []}", "empty list"),
            ("{fuse: relu, into: gemm, mikro: 4x3}", 'did you mean "micro"'),
            ("{fuse: relu, into: gemm, type: f16}", "no fusable instance has its targets and values"),
            ("{fuse: sum_diff, into: gemm}", "the epilogue has one output"),
            ("{like: nobody}", 'no spec declares an instance "nobody"'),
            (f"{{{like}, into: gemm}}", "not both"),
            (f"{{{like}, fuse: add, fn: add}}", '"fuse" and "fn" set the same thing'),
            (f"{{{like}, z_type: f16}}", "its types are set by: input_type, output_type, type, x_type, y_type"),
            (f"{{{like}, targets: sm_80}}", "none of its targets has the instance"),
        ):
            with self.subTest(entry):
                check(self, specs % entry, "6:", cause)

    def test_all_are_reported_at_once_and_nothing_is_written(self):
        self.write("specs/a.yaml", STREAM + "    blok: 1\n    rank: 99\n")
        self.write("specs/b.yml", function("z"))
        errors = self.generate("--out", "out", status=2).stderr.splitlines()
        self.assertEqual([error.split(": ")[0] for error in errors],
                         ["specs/a.yaml:4:5", "specs/a.yaml:5:11", "specs/b.yml:5:10"])
        self.assertFalse((self.folder / "out").exists())


class Expressions(programs.Case):
    def test_each_kind(self):
        for expression, cause in (
            ("x + z", 'unknown name "z"'),
            ("tan(x)", 'unknown function "tan"'),
            ("max(x)", "max takes 2 arguments"),
            ("(x + 1", 'expected ")"'),
            ("0 < x < 1", "comparisons do not chain"),
            ("1e999 * x", "too large"),
            ('x); system("id"', "at character 2"),
            ("x /* c */", "expected"),
        ):
            with self.subTest(expression):
                check(self, function(expression), "5:10: ", cause)

    def test_names_are_plain(self):
        check(self, function("x").replace("f:", "'f\"); g(':"), "2:3: ", "a function's name")
        check(self, function("x").replace("f:", "relu:"), "2:3: ", "already declared at base/")
        check(self, function("x").replace("y:", "x:"), "5:7: ", 'already has something named "x"')


class Limits(programs.Case):
    def test_each_is_refused(self):
        laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
            f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
        many = list(range(1, 61))
        for text, cause in (
            ("#" * (1 << 20) + "\n", "size passes the limit of 1048576 bytes"),
            ("instances: " + "[" * 100000, "nesting passes the limit of 32"),
            (laughs, "aliases expanded"),
            (STREAM + f"    block: {many}\n    elements: {many}\n    vector: {many}\n", "216000 combinations"),
            (function("(" * 100 + "x" + ")" * 100), "nesting passes the limit of 64"),
            (function("x" + " + x" * 2000), "limit of 4000 characters"),
            (function("x" + "*x" * 300), "limit of 256 steps"),
        ):
            with self.subTest(cause):
                check(self, text, "", cause)


class Corrections(programs.Case):
    def test_each_kind(self):
        good = {"target": "cpu", "algorithms": ["elementwise/cpu_stream"], "traits": {"planner_us": [0, 9]},
                "first": [[0, 1]] * 32, "second": [[0.5] * 33] * 16, "last": [-1e-3] * 17}
        self.write("specs/x.yaml", json.dumps({"tuning": [good]}))
        self.generate("--dry-run")
        for change, cause in (
            ({"target": "cpo"}, 'did you mean "cpu"'),
            ({"algorithms": ["elementwise/cpu_strem"]}, "unknown algorithm"),
            ({"traits": {"planner_us": [9, 0]}}, "ends before it starts"),
            ({"traits": {f"t{i}": [0, 1] for i in range(41)}}, "limit of 40"),
            ({"first": [[0, 1, 2]] * 32}, "a unit of first must have 2 items, but it has 3"),
            ({"second": []}, "second must have 16 items"),
            ({"last": ["1};//"] * 17}, "last must be a number"),
            ({"last": ["1e999"] * 17}, "within a million"),
        ):
            with self.subTest(cause):
                check(self, json.dumps({"tuning": [{**good, **change}]}), "1:", cause)
