#!/usr/bin/env python3
"""Prints seeded random problems of every kind of shape, to sweep for the cost model or to test it on.

Each family has a check/shapes.py. Its `problem(draw)` gives a line, or None to be asked again."""
import argparse
import pathlib
import random
import runpy

from draw import Draw

FAMILIES = {path.parents[1].name: path for path in sorted(pathlib.Path(__file__).resolve().parents[2].glob("instances/*/check/shapes.py"))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; all by default")
    parser.add_argument("--count", type=int, default=1000, help="of each family")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cpu", action="store_true", help="smaller, and mostly f32")
    options = parser.parse_args()
    for family in set(options.families) - set(FAMILIES):
        parser.error(f"there is no instances/{family}/check/shapes.py")
    for family in options.families or FAMILIES:
        problem = runpy.run_path(str(FAMILIES[family]))["problem"]
        draw = Draw(random.Random(f"{family} {options.seed}"), options.cpu)
        lines: dict[str | None, None] = {None: None}
        while len(lines) <= options.count:
            lines[problem(draw)] = None
        print(*filter(None, lines), sep="\n")


if __name__ == "__main__":
    main()
