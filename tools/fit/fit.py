#!/usr/bin/env python3
"""Fits the cost model's corrections to the sweeps in tools/fit/sweeps/. It needs no GPU. See docs/selection.md."""
import argparse
import collections
import concurrent.futures
import json
import pathlib
import re
import sys
from collections.abc import Iterable

import numpy as np

import drift
import sweeps
from library import ROOT, BadSweep, Candidate, Library
from network import Network, Timings, train
from sweeps import Benchmark

# With fewer timings than this, an algorithm gets no correction.
LEAST_TIMINGS = 100


def measured_only(benchmarks: list[Benchmark]) -> list[Benchmark]:
    """Without the algorithms that have too few timings. Those with the same traits count together."""
    counts = collections.Counter(each.algorithm for one in benchmarks for each in one.candidates if each.time_us)
    traits = {each.algorithm: each.trait_names for one in benchmarks for each in one.candidates}
    kept = {name for name in counts if sum(counts[other] for other in counts if traits[other] == traits[name]) >= LEAST_TIMINGS}
    trimmed = (Benchmark(one.result, [each for each in one.candidates if each.algorithm in kept]) for one in benchmarks)
    return [one for one in trimmed if any(each.time_us for each in one.candidates)]


def families_of(benchmarks: list[Benchmark]) -> dict[str, list[Benchmark]]:
    """Ops that share a network are fitted together. The op whose instances serve the most others names them,
    or else the one with the most problems."""
    networks, served = collections.defaultdict(set), collections.defaultdict(set)
    for op, algorithm, names in {(one.op, each.algorithm, each.trait_names) for one in benchmarks for each in one.candidates}:
        networks[names].add(op)
        served[algorithm.split("/")[0]].add(op)
    groups: list[set[str]] = []
    for ops in networks.values():
        groups = [group for group in groups if not group & ops] + [ops.union(*(group for group in groups if group & ops))]
    families, problems = collections.defaultdict(list), collections.Counter(one.op for one in benchmarks)
    for group in sorted(map(sorted, groups)):
        families[max(group, key=lambda op: (len(served[op]), problems[op])).split("_")[0]] += [one for one in benchmarks if one.op in group]
    return families


def timings_of(benchmarks: list[Benchmark]) -> Timings:
    """A candidate that was not timed was thought hopeless. It is taken at its planner's word, as
    far as that is known to err for the others, and as no winner."""
    rows = []
    for index, one in enumerate(benchmarks):
        best, errors = one.best_us, sorted(each.time_us / each.planner_us for each in one.candidates if each.time_us)
        for each in one.candidates:
            time = each.time_us or max(each.planner_us * errors[len(errors) // 2], 1.3 * best)
            rows.append((index, each.planner_us, time / best, time, 1 if each.time_us else 0.05))
    problem, *times, trust = np.array(rows, np.float32).T
    return Timings(problem.astype(np.intp), *np.log2(times), trust)


def numbers(values: Iterable[float]) -> str:
    return "[" + ", ".join(f"{round(float(value), 3) + 0:g}" for value in values) + "]"


def entry_text(timed: list[tuple[Benchmark, Candidate]], network: Network) -> str:
    measured = f"{len(timed)} timings on {' and '.join(sorted({one.result['model'] for one, _ in timed}))}"
    algorithms = ", ".join(sorted({each.algorithm for _, each in timed}))
    lines = [f"- target: {timed[0][0].result['target']}", f"  algorithms: [{algorithms}]", f"  measured: {json.dumps(measured)}", "  traits:"]
    lines += [f"    {name}: {numbers(limits)}" for name, limits in zip(timed[0][1].trait_names, network.ranges.T)]
    for key, layer in zip(("first", "second"), network.layers):
        lines += [f"  {key}:", *(f"  - {numbers(unit)}" for unit in layer.T)]
    return "\n".join([*lines, f"  last: {numbers(network.layers[-1][:, 0])}", ""])


def fit(benchmarks: list[Benchmark], steps: int) -> str:
    random = np.random.default_rng(0)
    pairs = [(one, each) for one in benchmarks for each in one.candidates]
    rows = collections.defaultdict(list)
    for row, (_, each) in enumerate(pairs):
        rows[each.trait_names].append(row)
    networks = [Network(np.array([pairs[row][1].traits for row in own], np.float32), np.array(own), random) for _, own in sorted(rows.items())]
    train(networks, timings_of(benchmarks), steps, random)
    return "\n".join(sorted(entry_text([pairs[row] for row in each.rows if pairs[row][1].time_us], each) for each in networks))


def algorithms_in(entries: str) -> set[str]:
    return {name for names in re.findall(r"algorithms: \[(.*)\]", entries) for name in names.split(", ")}


def with_earlier(path: pathlib.Path, entries: str) -> str:
    """Keeps the file's entries for algorithms that the sweeps did not reach. The later of two counts."""
    earlier = re.findall(r"^- target:.*?(?=^- target:|\Z)", path.read_text(encoding="utf-8"), re.M | re.S) if path.exists() else []
    return "".join(entry for entry in earlier if not algorithms_in(entry) <= algorithms_in(entries)) + entries


def check_catalogue(library: Library, target: str, results: list[sweeps.Result]) -> None:
    """A fit to a part of the catalogue would replace a better one."""
    swept = {name for result in results for name, time in sweeps.times_of(result).items() if time}
    missing = swept - library.algorithms[target].keys()
    if len(missing) > len(swept) / 10:
        raise BadSweep(f"the build lacks {len(missing)} of the {len(swept)} instances that were swept for {target}, "
                       f"such as {min(missing)}: give --build a full catalogue")


def fit_target(target: str, paths: list[pathlib.Path], options: argparse.Namespace) -> None:
    library, shipped = Library(options.build), not options.out
    results = [(place, result) for path in paths for place, result in sweeps.read(path) if result["target"] == target]
    if shipped:
        check_catalogue(library, target, [result for _, result in results])
    benchmarks = measured_only(list(sweeps.benchmarks_of(library, results)))
    if not benchmarks:
        raise BadSweep(f"no algorithm of {target} has the {LEAST_TIMINGS} timings that a fit needs")
    for one in benchmarks:
        # They came in the order of the last fit, which must not reach this one.
        one.candidates.sort(key=lambda each: each.name)
    fitted = {family: fit(own, options.steps) for family, own in families_of(benchmarks).items()}
    for family, entries in fitted.items():
        path = (options.out or ROOT / "specs/tuning") / f"{target}_{family}.yaml"
        entries = entries if shipped else with_earlier(path, entries)
        sweeps.replace(path, f"# Written by scripts/fit. docs/selection.md explains it.\ntuning:\n{entries}".encode())
        print(f"{path}: {len(algorithms_in(entries))} algorithms")
    if shipped:
        sweeps.write(drift.FORECASTS / f"{target}{sweeps.SUFFIX}", drift.record(benchmarks))


def targets_of(path: pathlib.Path) -> set[str]:
    targets = set()
    for place, result in sweeps.read(path):
        with sweeps.blaming(place):
            targets.add(str(result["target"]))
    return targets


def run(options: argparse.Namespace) -> None:
    library, paths = Library(options.build), options.sweeps
    if not options.out:
        for name in set(options.drop).difference(*(own.values() for own in library.algorithms.values())):
            raise BadSweep(f"--drop: the build has no algorithm {name}; one is named as OP/ALGORITHM")
        for path in sweeps.sweeps_in(sweeps.STORED) + sweeps.sweeps_in(sweeps.HELD_OUT) if options.drop else []:
            print(f"{path}: dropped {sweeps.drop(library, path, set(options.drop))} timings")
        for path in paths:
            print(f"{sweeps.store(library, path, sweeps.STORED)}: stored")
        paths = sweeps.sweeps_in(sweeps.STORED)
    targets = collections.defaultdict(list)
    for path in paths:
        for target in targets_of(path):
            targets[target].append(path)
    for target in sorted(targets.keys() - library.algorithms.keys()) if not options.out else []:
        print(f"fit: {target} was not built, so it keeps its corrections", file=sys.stderr)
        del targets[target]
    if not targets:
        raise BadSweep("the sweeps have no time of any instance in this build")
    with concurrent.futures.ProcessPoolExecutor() as pool:
        for job in [pool.submit(fit_target, target, own, options) for target, own in sorted(targets.items())]:
            job.result()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", nargs="*", type=pathlib.Path, help="new output of `kiln profile --json`, which is stored too")
    parser.add_argument("--build", type=pathlib.Path, default=ROOT / "build", help="one with the full catalogue of the targets to fit")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", type=pathlib.Path, help="fit only the sweeps given, into this folder of specs, and store nothing")
    where.add_argument("--drop", action="append", default=[], metavar="OP/ALGORITHM", help="delete its stored timings, once its speed has changed")
    parser.add_argument("--steps", type=int, default=12000)
    try:
        run(parser.parse_args())
    except (BadSweep, OSError) as error:
        print(f"fit: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
