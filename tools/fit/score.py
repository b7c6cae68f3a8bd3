#!/usr/bin/env python3
"""Best time over the pick's time, for each op of some sweeps. Sweep every instance, on problems that no fit has seen."""
import argparse
import collections
import math
import pathlib
import statistics
import sys
from collections.abc import Iterable

import sweeps
from library import ROOT, BadSweep, Candidate, Library
from sweeps import Benchmark

TOP = 8
MARGIN = 1.05


def estimates_without(candidates: list[Candidate], algorithm: str | None) -> list[float]:
    """What runtime/model.c would estimate if the algorithm had no correction."""
    corrected = [each for each in candidates if each.corrected and each.algorithm != algorithm]
    factor = MARGIN * min(each.estimate_us for each in corrected) / min(each.planner_us for each in corrected) if corrected else 1
    return [each.estimate_us if each.corrected and each.algorithm != algorithm else each.planner_us * factor for each in candidates]


def ranked_without(candidates: list[Candidate], algorithm: str | None) -> list[Candidate]:
    return [each for _, each in sorted(zip(estimates_without(candidates, algorithm), candidates), key=lambda pair: pair[0])]


def share_of(benchmark: Benchmark, chosen: Iterable[Candidate]) -> float:
    """An instance that was not timed counts as the slowest that was."""
    slowest = max(each.time_us or 0 for each in benchmark.candidates)
    return benchmark.best_us / min((each.time_us or slowest for each in chosen), default=math.inf)


def summary(shares: tuple[float, ...]) -> str:
    return f"{statistics.geometric_mean(shares):.3f} ({min(shares):.2f})" if min(shares) > 0 else "-"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", type=pathlib.Path, help="those in tools/fit/sweeps/held_out/ by default")
    parser.add_argument("--build", type=pathlib.Path, default=ROOT / "build")
    parser.add_argument("--under", type=float, default=0, help="list the problems whose pick is under this share")
    parser.add_argument("--without", metavar="OP/ALGORITHM", help="score as if it had no correction")
    options = parser.parse_args()
    ops, partial = collections.defaultdict(list), 0
    try:
        library = Library(options.build)
        results = ((place, result) for path in options.sweeps or sweeps.sweeps_in(sweeps.HELD_OUT) for place, result in sweeps.read(path)
                   if options.sweeps or result["target"] in library.algorithms)
        for one in sweeps.benchmarks_of(library, results):
            ranked = ranked_without(one.candidates, options.without) if options.without else one.candidates
            picked = [each for each in ranked if each.name == one.result.get("picked")]
            shares = [share_of(one, chosen) for chosen in ([min(ranked, key=lambda each: each.planner_us)], ranked[:1], ranked[:TOP], picked)]
            partial += len(sweeps.times_of(one.result)) < one.result.get("supporting", 0)
            ops[one.result["model"], one.op].append(shares)
            if shares[1] < options.under:
                best = min(ranked, key=lambda each: each.time_us or math.inf)
                print(f"{shares[1]:.2f} {one.result['problem']}: {ranked[0].name}, not {best.name}", file=sys.stderr)
    except (BadSweep, OSError) as error:
        print(f"score: {error}", file=sys.stderr)
        return 2
    if partial:
        print(f"score: {partial} problems were swept with --top, so their best may be missing", file=sys.stderr)
    print(f"| Device | Op | Problems | Planners alone | Corrected | Best of its top {TOP} | The sweep's own pick |\n|---|---|--:|--:|--:|--:|--:|")
    for (model, op), rows in sorted(ops.items()):
        print(f"| {model} | `{op}` | {len(rows)} | {' | '.join(map(summary, zip(*rows)))} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
