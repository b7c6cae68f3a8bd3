"""Sweeps: the output of `kiln profile --json`, and the compressed copies that the repository keeps."""
import contextlib
import json
import lzma
import os
import pathlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from library import DEVICE_KEYS, ROOT, BadSweep, Candidate, Library

STORED = ROOT / "tools/fit/sweeps"
HELD_OUT = STORED / "held_out"
SUFFIX = ".jsonl.xz"
Result = dict[str, Any]


@dataclass
class Benchmark:
    """One problem on one device. Its candidates come best estimate first."""

    result: Result
    candidates: list[Candidate]

    @property
    def op(self) -> str:
        return self.result["problem"].split()[0]

    @property
    def best_us(self) -> float:
        return min(each.time_us for each in self.candidates if each.time_us)


def sweeps_in(folder: pathlib.Path) -> list[pathlib.Path]:
    return sorted(folder.glob(f"*{SUFFIX}"))


@contextlib.contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except BadSweep as error:
        raise BadSweep(f"{place}: {error}") from error
    except (AttributeError, EOFError, KeyError, TypeError, ValueError, lzma.LZMAError) as error:
        raise BadSweep(f"{place}: it is no result of `kiln profile --json`: {error!r}") from error


def read(path: pathlib.Path) -> Iterator[tuple[str, Result]]:
    """Each result, with its place for messages."""
    with blaming(str(path)):
        data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    for number, text in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        with blaming(f"{path}:{number}"):
            result = json.loads(text) if text.strip() else {"resumed": True}
            if result.get("resumed"):
                continue
        yield f"{path}:{number}", result


def replace(path: pathlib.Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".new")
    unfinished.write_bytes(data)
    os.replace(unfinished, path)


def write(path: pathlib.Path, results: Iterable[Result]) -> None:
    replace(path, lzma.compress("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in results).encode()))


def times_of(result: Result) -> dict[str, float | None]:
    """A stored result has `times`. It lists every instance that supported the problem, with null for those not timed."""
    if "times" in result:
        return result["times"]
    return {each["name"]: float(each["time_us"]) if each["time_us"] and "fault" not in each else None for each in result["instances"]}


def benchmark_of(library: Library, result: Result) -> Benchmark:
    """Instances that are newer than a stored sweep are left out: it would take them for too slow to time."""
    times = times_of(result)
    candidates = [each for each in library.candidates(result) if "times" not in result or each.name in times]
    for each in candidates:
        each.time_us = times.get(each.name)
    return Benchmark(result, candidates)


def benchmarks_of(library: Library, results: Iterable[tuple[str, Result]]) -> Iterator[Benchmark]:
    """Instances that this build lacks are left out, and so are problems with no time left."""
    for place, result in results:
        with blaming(place):
            found = benchmark_of(library, result)
        if any(each.time_us for each in found.candidates):
            yield found


def compact(benchmark: Benchmark) -> Result:
    """Only what a fit reads. Four digits are more than a timing is good for."""
    kept = {key: benchmark.result[key] for key in (*DEVICE_KEYS, "model", "problem", "picked") if key in benchmark.result}
    return kept | {"times": dict(sorted((each.name, each.time_us and float(f"{each.time_us:.4g}")) for each in benchmark.candidates))}


def store(library: Library, path: pathlib.Path, folder: pathlib.Path) -> pathlib.Path:
    stored = folder / (path.name.removesuffix(".xz").removesuffix(".jsonl") + SUFFIX)
    if stored.exists():
        raise BadSweep(f"{stored} exists: delete it, or give the new sweep another name")
    results = sorted(map(compact, benchmarks_of(library, read(path))), key=lambda result: list(result["times"]))
    if not results:
        raise BadSweep(f"{path} has no time of any instance in this build")
    write(stored, results)
    return stored


def drop(library: Library, path: pathlib.Path, algorithms: set[str]) -> int:
    """Removes some algorithms from a stored sweep, and counts the timings that went."""
    results, dropped = [result for _, result in read(path)], 0
    for result in results:
        known = library.algorithms.get(result["target"], {})
        for name in [name for name in result["times"] if known.get(name) in algorithms]:
            dropped += bool(result["times"].pop(name))
    if dropped:
        write(path, (result for result in results if any(result["times"].values())))
    return dropped
