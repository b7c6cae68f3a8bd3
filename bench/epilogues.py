#!/usr/bin/env python3
"""Times each product that has an epilogue beside the same product without one. docs/performance.md gives the method."""
import argparse
import pathlib
import statistics
from collections.abc import Callable
from typing import Any

import builds
import compare
import platforms


def pick_of(kiln: Any, platform: Any, line: str) -> tuple[Callable[[], float], int, str]:
    """A timer of the registry's pick, the bytes of the problem's tensors, and the pick's name."""
    trial = compare.Trial(kiln, platform, line)
    [plan] = kiln.plans(trial.problem, 1)
    return trial.timer(trial.runner(plan), plan.estimate_us), trial.bytes, plan.instance


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=pathlib.Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--build", type=pathlib.Path, default=compare.BUILD)
    parser.add_argument("--pack", type=pathlib.Path, action="append", default=[])
    options = parser.parse_args()
    kiln = builds.Kiln(options.build, options.device, options.pack)
    platform = platforms.Cpu() if kiln.device.level else platforms.Gpu(kiln.device.name)
    moved, adds = platform.ceilings(options.build)
    ceilings = [platform.timer(add) for add in adds]

    print("| Problem | Pick | µs | Without, µs | Extra inputs, µs | Speed |\n|---|---|--:|--:|--:|--:|")
    speeds = []
    for line in compare.lines_of(options.workload):
        if "epilogue=" not in line:
            continue
        plain = " ".join(word for word in line.split() if not word.startswith(("epilogue", "bias=")))
        whole, whole_bytes, name = pick_of(kiln, platform, line)
        product, product_bytes, _ = pick_of(kiln, platform, plain)
        whole_us, product_us, *ceiling_us = compare.medians([whole, product, *ceilings])
        extra_us = (whole_bytes - product_bytes) / moved * min(ceiling_us)
        speeds.append((product_us + extra_us) / whole_us)
        print(f"| `{line}` | `{name}` | {whole_us:.1f} | {product_us:.1f} | {extra_us:.1f} | {speeds[-1]:.2f} |", flush=True)
    if not speeds:
        raise SystemExit(f"No line of {options.workload} has an epilogue.")
    print(f"\n{statistics.geometric_mean(speeds):.2f} (worst {min(speeds):.2f}) of the speed without an epilogue, "
          f"on {kiln.device.model}")


if __name__ == "__main__":
    builds.run(main)
