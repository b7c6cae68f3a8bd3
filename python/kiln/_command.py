"""`explain` and `tune`, which the kiln command carries out."""

import json
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Iterable
from typing import Any

from kiln import _calls, _core, _keys, registry

# In a wheel, the package's folder is the prefix of a whole install.
PREFIX = pathlib.Path(_core.__file__).parent
COMMAND = PREFIX / "bin/kiln"
BAD_INPUT = 2


def call(name: str, device: str, *arguments: str | os.PathLike[str]) -> str:
    """Runs one of the commands with this process's packs and tuning file, and gives what it printed."""
    state = _calls.state
    packs = [word for pack in state.packs for word in ("--pack", os.fspath(pack))]
    environment = os.environ | ({"KILN_TUNING": os.fspath(state.tuning)} if state.tuning else {})
    done = subprocess.run(
        [COMMAND, name, "--device", device, *packs, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        raise (ValueError if done.returncode == BAD_INPUT else RuntimeError)(done.stderr.strip())
    return done.stdout


def explain(problem: str, /, *, device: str | None = None, **arguments: Any) -> str:
    """Says which plan a problem gets and why, what would make it faster, and why other instances refuse it.

    Give a problem's line, or what `kiln.run` would get. The device is by default the arrays', or else the first GPU."""
    if arguments:
        described, place = _core.describe(**arguments)
        line, device = _keys.problem_of(problem, described).line, device or _calls.device_name(place)
    else:
        line = registry.Problem(problem).line
    text = call("explain", device or "auto", *line.split())
    if _calls.state.options == registry.Options():
        return text
    plan = _calls.device_named(device or "auto").plan(registry.Problem(line), options=_calls.state.options)
    return f"{text}\nThat is for the default options. With those of kiln.configure, it runs on {' and '.join(plan.passes)}.\n"


def tune(
    problems: Iterable[str] | str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    device: str | None = None,
    top: int | None = None,
    retune: bool = False,
) -> list[dict[str, Any]]:
    """Times and verifies each problem's instances, adds the winners to the tuning file `output`, and uses that file from now on.

    problems: some lines, the result of `kiln.record`, or the path of a workload or a log.
    device: by default the one that they were recorded on, or else the first GPU.
    top: time only so many of each problem's best estimates.
    retune: also measure the problems that the file has a record for.

    Returns each problem's results, as docs/tuning.md describes them."""
    recorded_on = sorted(problems.devices) if isinstance(problems, _calls.Workload) else []
    if device is None and len(recorded_on) > 1:
        raise ValueError(f"the problems ran on {' and '.join(recorded_on)}: name the device to tune for")
    flags = ([] if top is None else ["--top", str(top)]) + ["--retune"] * retune
    with tempfile.TemporaryDirectory() as folder:
        if not isinstance(problems, str | os.PathLike):
            lines, problems = problems, pathlib.Path(folder, "workload.txt")
            problems.write_text("".join(f"{registry.Problem(line).line}\n" for line in lines))
        printed = call("tune", device or [*recorded_on, "auto"][0], "--json", "-f", problems, "-o", output, *flags)
    _calls.use_tuning(output)
    return [json.loads(line) for line in printed.splitlines()]
