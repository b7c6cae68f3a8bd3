"""What the planners said when the corrections were fitted, and whether they still say it."""
import collections
import math
import pathlib
from collections.abc import Iterator

import sweeps
from library import DEVICE_KEYS, BadSweep, Candidate, Library

FORECASTS = sweeps.STORED / "forecasts"
# Every instance has a few problems, so that a build of any of them is checked.
PER_INSTANCE, PER_ALGORITHM = 3, 150
# Compilers may round differently.
TOLERANCE = 1e-3


def record(benchmarks: list[sweeps.Benchmark]) -> list[sweeps.Result]:
    places: dict[str, dict[str, list[tuple[int, Candidate]]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    for index, benchmark in enumerate(benchmarks):
        for each in benchmark.candidates:
            places[each.algorithm][each.name].append((index, each))
    chosen: dict[int, dict[str, dict[str, float]]] = collections.defaultdict(dict)
    for instances in places.values():
        for own in instances.values():
            for index, each in own[::math.ceil(len(own) / max(PER_INSTANCE, PER_ALGORITHM // len(instances)))]:
                chosen[index][each.name] = {name: float(f"{value:.5g}") for name, value in zip(each.trait_names, each.traits)}
    return [{key: value for key, value in benchmarks[index].result.items() if key in (*DEVICE_KEYS, "problem")} | {"traits": traits}
            for index, traits in sorted(chosen.items())]


def difference(now: Candidate, then: dict[str, float]) -> str | None:
    """The planner's estimate is the last trait."""
    if now.trait_names != tuple(then):
        return f"its traits are {', '.join(now.trait_names)}, and were {', '.join(then)}"
    for name, value in zip(now.trait_names, now.traits):
        if not math.isclose(value, then[name], rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            return f"{name} is {value:.5g}, and was {then[name]:.5g}"
    return None


def check(library: Library, path: pathlib.Path, levels: set[str]) -> Iterator[tuple[str, str | None]]:
    """For each recorded forecast that the build can repeat: its algorithm, and how it has changed.
    `levels` are the CPU's instruction sets that were built."""
    for _, result in sweeps.read(path):
        if result["traits"].keys().isdisjoint(library.algorithms.get(result["target"], ())):
            continue
        if "level" in result and result["level"] not in levels:
            continue
        try:
            candidates = library.candidates(result)
        except BadSweep:  # The build lacks the problem's function.
            continue
        for each in candidates:
            if each.name in result["traits"]:
                change = difference(each, result["traits"][each.name])
                yield each.algorithm, change and f"{change}, for {each.name} on {result['problem']}"
