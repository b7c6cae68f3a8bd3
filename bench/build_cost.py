"""What one GPU target's whole catalogue costs to build: build_cost.py TARGET [FOLDER]

It builds in FOLDER, by default build/cost, which must not exist yet."""
import os
import pathlib
import re
import subprocess
import sys
import time

ROOT = pathlib.Path(__file__).resolve().parents[1]
TARGET = sys.argv[1]
BUILD = pathlib.Path(sys.argv[2] if len(sys.argv) > 2 else ROOT / "build/cost").resolve()


def measure(*command) -> tuple[float, float, str]:
    """Seconds, the megabytes of its largest process, and its output."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(output)
    return time.perf_counter() - start, usage.ru_maxrss / 1000, output


def generate(name: str, *more) -> int:
    seconds, megabytes, output = measure(BUILD / "bin/kiln-gen", "--out", BUILD / name,
                                         "--targets", TARGET, "--specs", ROOT / "specs", *more)
    count = int(re.search(r"(\d+) instances", output)[1])
    print(f"generate {count} instances: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    return count


BUILD.mkdir(parents=True)
measure("cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", f"-DKILN_TARGETS={TARGET}", "-DKILN_TESTS=OFF")
measure("cmake", "--build", BUILD, "--target", "kiln-gen")
count = generate("once")
(BUILD / "more.yaml").write_text("instances:\n" + "".join(
    f"  - {{algorithm: elementwise/stream, targets: {TARGET}, fn: all, block: {block},"
    " elements: [16, 32], rank: [1, 2, 3, 4, 5, 6, 7, 8], gather: [false, true]}\n"
    for block in range(128, 1025, 64)))
generate("tenfold", "--specs", BUILD / "more.yaml")

seconds, megabytes, output = measure("cmake", "--build", BUILD, "--target", "kiln")
print(f"clean build: {seconds:.0f} s, which is {seconds / 60 * 2000 / count:.1f} minutes for 2,000;"
      f" {megabytes:.0f} MB a job")
print(*re.findall(r".*(?:warning|audited).*", output), sep="\n")
print(f"nothing changed: {measure('cmake', '--build', BUILD, '--target', 'kiln')[0]:.1f} s")
print(f"the whole library: {(BUILD / 'lib/libkiln.so').stat().st_size / 1e6:.1f} MB")
