"""The cost model's corrections: those that ship, and fitting new ones."""
import json
import math
import re
import sys

import numpy as np

from support import programs

FIT = programs.ROOT / "tools/fit"
sys.path.insert(0, str(FIT))
from library import Library  # noqa: E402


def corrections_in(folder, target):
    found = {}
    for path in sorted(folder.glob(f"{target}_*.yaml")):
        for entry in path.read_text().split("- target:")[1:]:
            traits = re.findall(r"^    (\w+): (.*)", entry, re.M)
            units = [json.loads(row) for row in re.findall(r"^  (?:- |last: )(\[.*)", entry, re.M)]
            for algorithm in re.search(r"algorithms: \[(.*)\]", entry)[1].split(", "):
                found[algorithm] = dict(traits), [np.array(layer) for layer in (units[:32], units[32:48], units[48:])]
    return found


def estimate_by(correction, entrant):
    """As docs/selection.md describes it."""
    ranges, layers = correction
    values = []
    for trait, (least, most) in zip(entrant.traits, map(json.loads, ranges.values())):
        fraction, exponent = math.frexp(trait + 0.125)
        scale = min(max(exponent - 2 + 2 * fraction, least), most)
        values.append((2 * scale - least - most) / (most - least) if most > least else 0)
    for layer in layers[:-1]:
        values = np.maximum(layer[:, 0] + layer[:, 1:] @ values, 0)
    return entrant.planner_us * 2 ** np.clip(layers[-1][0] @ [1, *values], -4, 4)


class Fitting(programs.Case):
    def setUp(self):
        super().setUp()
        self.library = Library(programs.BUILD)

    def results(self, *words):
        device = {"target": "cpu", "model": 'a "CPU"', "level": "x86-64-v3", "units": 2, "cache_bytes": 1 << 25, "memory_gb_per_s": 20}
        lines = self.call(sys.executable, FIT / "shapes.py", "--cpu", *words).stdout.splitlines()
        return [{**device, "problem": line, "picked": "", "instances": []} for line in lines]

    def fit(self, text, **options):
        return self.call(sys.executable, "-B", FIT / "fit.py", self.write("sweep.jsonl", text), "--build", programs.BUILD,
                         "--out", "specs", "--steps", 400, OMP_NUM_THREADS="1", **options)

    def test_the_library_evaluates_what_ships_on_the_traits_that_it_was_fitted_to(self):
        shipped = corrections_in(programs.ROOT / "specs/tuning", "cpu")
        for result in self.results("elementwise", "batchnorm", "gemm", "conv", "--count", 25):
            for entrant in self.library.contest(result).entrants:
                self.assertEqual(entrant.trait_names, tuple(shipped[entrant.algorithm][0]))
                self.assertAlmostEqual(entrant.estimate_us / estimate_by(shipped[entrant.algorithm], entrant), 1, 3)

    def test_a_fit_finds_what_the_planners_miss(self):
        def time_of(entrant):
            """Bypassing the cache is slow until the data fill 1/256 of it, and then fast."""
            traits = dict(zip(entrant.trait_names, entrant.traits))
            return entrant.planner_us * (1 if not traits.get("bypass_cache") else 0.3 if traits["cache_share"] > 0.25 else 2)

        sweep = self.results("elementwise", "--count", 500)
        for result in sweep:
            result["instances"] = [{"name": each.name, "time_us": time_of(each)} for each in self.library.contest(result).entrants]
        other = (programs.ROOT / "specs/tuning/cpu_batchnorm.yaml").read_text()
        self.write("specs/cpu_elementwise.yaml", other)
        self.fit("\ufeff" + "\r\n\r\n".join(map(json.dumps, [*sweep, {"resumed": True}])))
        self.assertTrue((self.folder / "specs/cpu_elementwise.yaml").read_text().startswith(other))
        self.generate("--dry-run")
        fitted, shares = corrections_in(self.folder / "specs", "cpu"), []
        for result in self.results("elementwise", "--count", 200, "--seed", 2):
            entrants = self.library.contest(result).entrants
            picks = [min(entrants, key=key) for key in (lambda each: each.planner_us, lambda each: estimate_by(fitted[each.algorithm], each))]
            shares.append([min(map(time_of, entrants)) / time_of(pick) for pick in picks])
        before, after = np.mean(shares, 0)
        self.assertLess(before, 0.93)
        self.assertGreater(after, 0.98)

    def test_a_real_sweep_is_read_and_a_bad_one_writes_nothing(self):
        real = self.kiln("profile elementwise fn=relu x=f32:64 --device cpu --json --budget 100").stdout
        self.assertIn("has the 100 timings", self.fit(real, status=2).stderr)
        self.assertIn("sweep.jsonl:2: it is no result", self.fit(real + real[:50], status=2).stderr)
        self.assertIn('sweep.jsonl:1: the target "gfx1" was not built', self.fit(real.replace('"cpu"', '"gfx1"'), status=2).stderr)
        self.assertFalse((self.folder / "specs").exists())
        scored = self.call(sys.executable, "-B", FIT / "score.py", self.write("real.jsonl", real), "--build", programs.BUILD)
        self.assertRegex(scored.stdout, r"`elementwise` \| 1 \| [01]\.\d+ ")
