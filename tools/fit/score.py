#!/usr/bin/env python3
"""Best time over the pick's time, for each op of some sweeps. Sweep every instance, on problems that no fit has seen."""
import argparse
import collections
import math
import pathlib
import statistics
import sys

from library import BadSweep, Contest, Library

TOP = 8


def shares_of(contest: Contest) -> list[float]:
    """An instance that was not timed counts as the slowest that was."""
    times = [each.time_us for each in contest.entrants if each.time_us]
    by_planner = min(contest.entrants, key=lambda each: each.planner_us)
    picked = [each for each in contest.entrants if each.name == contest.picked]
    choices = [by_planner], contest.entrants[:1], contest.entrants[:TOP], picked
    return [min(times) / min((each.time_us or max(times) for each in choice), default=math.inf) for choice in choices]


def summary(shares: tuple[float, ...]) -> str:
    return f"{statistics.geometric_mean(shares):.3f} ({min(shares):.2f})" if min(shares) > 0 else "-"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=pathlib.Path)
    parser.add_argument("--build", type=pathlib.Path, default=pathlib.Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--under", type=float, default=0, help="list the problems whose pick is under this share")
    options = parser.parse_args()
    ops, partial = collections.defaultdict(list), 0
    try:
        for contest in Library(options.build).contests(options.sweeps):
            shares = shares_of(contest)
            partial += not contest.whole
            ops[contest.model, contest.line.split()[0]].append(shares)
            if shares[1] < options.under:
                best = min(contest.entrants, key=lambda each: each.time_us or math.inf)
                print(f"{shares[1]:.2f} {contest.line}: {contest.entrants[0].name}, not {best.name}", file=sys.stderr)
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
