#!/usr/bin/env python3
"""Fits the cost model's corrections to sweeps, and writes a file for each target. See docs/selection.md."""
import argparse
import collections
import json
import math
import os
import pathlib
import re
import sys
from collections.abc import Iterable

import numpy as np

from library import BadSweep, Contest, Library
from network import Field, Network, train

ROOT = pathlib.Path(__file__).resolve().parents[2]
# With fewer timings than this, an algorithm keeps its planner's estimate.
LEAST_TIMINGS = 100


def family_of(contest: Contest) -> str:
    """Contests that have algorithms in common must be fitted together."""
    op = contest.line.split()[0]
    return "gemm" if op.startswith("conv") else op.split("_")[0]


def field_of(contests: list[Contest]) -> Field:
    """An entrant that was not timed was thought hopeless. It is taken at its planner's word, as
    far as that is known to err for the others, and as no winner."""
    rows = []
    for index, contest in enumerate(contests):
        timed = [each for each in contest.entrants if each.time_us]
        best = min(each.time_us or math.inf for each in timed)
        error = float(np.median([(each.time_us or 0) / each.planner_us for each in timed]))
        for each in contest.entrants:
            time = each.time_us or max(each.planner_us * error, 1.3 * best)
            rows.append((index, *np.log2([each.planner_us, time / best, time]), 1 if each.time_us else 0.05))
    columns = np.array(rows, np.float32).T
    return Field(columns[0].astype(np.intp), *columns[1:])


def numbers(values: Iterable[float]) -> str:
    return "[" + ", ".join(f"{round(float(value), 3) + 0:g}" for value in values) + "]"


def entry_text(target: str, names: tuple[str, ...], algorithms: set[str], measured: str, network: Network) -> str:
    lines = [f"- target: {target}", f"  algorithms: [{', '.join(sorted(algorithms))}]", f"  measured: {json.dumps(measured)}", "  traits:"]
    lines += [f"    {name}: {numbers(limits)}" for name, limits in zip(names, network.ranges.T)]
    for key, layer in zip(("first", "second"), network.layers):
        lines += [f"  {key}:", *(f"  - {numbers(unit)}" for unit in layer.T)]
    return "\n".join([*lines, f"  last: {numbers(network.layers[-1][:, 0])}", ""])


def fit(contests: list[Contest], steps: int) -> str:
    random = np.random.default_rng(0)
    entrants = [(contest, each) for contest in contests for each in contest.entrants]
    rows = collections.defaultdict(list)
    for row, (_, each) in enumerate(entrants):
        rows[each.trait_names].append(row)
    networks = {names: Network(np.array([entrants[row][1].traits for row in own], np.float32), np.array(own), random)
                for names, own in sorted(rows.items()) if sum(bool(entrants[row][1].time_us) for row in own) >= LEAST_TIMINGS}
    train(list(networks.values()), field_of(contests), steps, random)
    texts = []
    for names, network in networks.items():
        timed = [entrants[row] for row in rows[names] if entrants[row][1].time_us]
        measured = f"{len(timed)} timings on {' and '.join(sorted({contest.model for contest, _ in timed}))}"
        texts.append(entry_text(contests[0].target, names, {each.algorithm for _, each in timed}, measured, network))
    return "\n".join(sorted(texts))


def algorithms_in(entries: str) -> set[str]:
    return {name for names in re.findall(r"algorithms: \[(.*)\]", entries) for name in names.split(", ")}


def with_earlier(path: pathlib.Path, entries: str) -> str:
    """Keeps the file's entries for algorithms that the sweeps did not reach. The later of two counts."""
    earlier = re.findall(r"^- target:.*?(?=^- target:|\Z)", path.read_text(encoding="utf-8"), re.M | re.S) if path.exists() else []
    return "".join(entry for entry in earlier if not algorithms_in(entry) <= algorithms_in(entries)) + entries


def save(path: pathlib.Path, entries: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".new")
    unfinished.write_text(f"# Written by scripts/fit. docs/selection.md explains it.\ntuning:\n{entries}", encoding="utf-8")
    os.replace(unfinished, path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="+", type=pathlib.Path, help="the output of `kiln profile --json`")
    parser.add_argument("--build", type=pathlib.Path, default=ROOT / "build", help="one that has the sweeps' targets")
    parser.add_argument("--out", type=pathlib.Path, default=ROOT / "specs/tuning")
    parser.add_argument("--steps", type=int, default=12000)
    options = parser.parse_args()
    families = collections.defaultdict(list)
    try:
        for contest in Library(options.build).contests(options.sweeps):
            families[contest.target, family_of(contest)].append(contest)
        if not families:
            raise BadSweep("the sweeps have no time of any instance in this build")
        for (target, family), contests in sorted(families.items()):
            path, entries = options.out / f"{target}_{family}.yaml", fit(contests, options.steps)
            if not entries:
                raise BadSweep(f"no {family} algorithm of {target} has the {LEAST_TIMINGS} timings that a fit needs")
            save(path, with_earlier(path, entries))
            print(f"{path}: from {len(contests)} problems")
    except (BadSweep, OSError) as error:
        print(f"fit: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
