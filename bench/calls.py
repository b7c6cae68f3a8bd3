#!/usr/bin/env python3
"""What Python adds to kiln_run, and what importing Kiln takes. docs/performance.md gives the method."""

import argparse
import importlib.util
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import kiln

# A batch is short enough never to fill a GPU driver's queue.
CALLS, SAMPLES = 200, 201
IMPORT = "import time, numpy; start = time.perf_counter(); import kiln; print(time.perf_counter() - start)"


def medians(calls: list[Callable[[], Any]], wait: Callable[[], None]) -> list[float]:
    """Microseconds for each, taken in turns."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(SAMPLES):
        for call, own in zip(calls, times):
            own.append(timeit.timeit(call, number=CALLS) / CALLS * 1e6)
            wait()
    return [statistics.median(own) for own in times]


def libraries(device: str) -> Iterator[tuple[str, Callable[[], Any], Callable[[], None]]]:
    """Each one's name, a maker of small matrices, and what waits for its device."""
    if device == "cpu":
        yield "NumPy", lambda: np.ones((4, 4), "f4"), lambda: None
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        yield "PyTorch", lambda: torch.ones(4, 4, device=device), (lambda: None) if device == "cpu" else torch.cuda.synchronize


def report(name: str, a: Any, b: Any, y: Any, wait: Callable[[], None]) -> None:
    with kiln.record() as problems:
        kiln.run("elementwise", fn="add", a=a, b=b, y=y)
    [line], [device] = problems, problems.devices
    plan = kiln.registry.Device.open(device).plan(kiln.registry.Problem(line))
    inputs, outputs = (kiln._core.address(a), kiln._core.address(b)), (kiln._core.address(y),)
    launch, handle = kiln._core.launch, plan.handle
    bare, given, made, typed = medians(
        [
            lambda: launch(handle, inputs, outputs, 0, 0),
            lambda: kiln.run("elementwise", fn="add", a=a, b=b, y=y),
            lambda: kiln.run("elementwise", fn="add", a=a, b=b),
            lambda: kiln.elementwise("add", a, b),
        ],
        wait,
    )
    print(f"| {name} | {bare:.2f} | {given:.2f} | {made:.2f} | {typed:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="as PyTorch names it")
    options = parser.parse_args()
    print("| Arrays | On bare addresses, µs | `kiln.run` into a given array | Into a new one | `kiln.elementwise` |\n|---|--:|--:|--:|--:|")
    for name, make, wait in libraries(options.device):
        report(name, make(), make(), make(), wait)
    seconds = [float(subprocess.run([sys.executable, "-c", IMPORT], capture_output=True, check=True).stdout) for _ in range(9)]
    print(f"\nimport kiln: {statistics.median(seconds):.3f} s beyond NumPy")


if __name__ == "__main__":
    main()
