"""How long each of the layout layer's test kernels takes to compile: compile_times.py [BUILD]"""
import pathlib
import statistics
import subprocess
import sys
import time

FOLDER = pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "build") / "lib/layout"


def seconds(output: str) -> float:
    command = subprocess.check_output(["ninja", "-t", "commands", output], cwd=FOLDER, text=True)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, shell=True, check=True, cwd=FOLDER)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


for kernel in ("transpose", "gemm", "gather"):
    for name in (kernel, f"{kernel}_by_hand"):
        print(f"{name:18} sm_90a {seconds(f'sm_90a/{name}.image'):.2f} s,"
              f" gfx942 {seconds(f'gfx942/{name}.o'):.2f} s")
