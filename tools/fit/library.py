"""Asks libkiln how it estimates a problem."""
import contextlib
import importlib
import pathlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
# The keys of `kiln profile --json` that describe a device to the cost model.
DEVICE_KEYS = "target", "level", "units", "cache_bytes", "memory_gb_per_s"


@dataclass(slots=True)
class Candidate:
    """An instance that supports a problem."""

    name: str
    algorithm: str
    planner_us: float
    estimate_us: float
    corrected: bool
    trait_names: tuple[str, ...]
    traits: list[float]
    time_us: float | None = None


class BadSweep(Exception):
    pass


@contextlib.contextmanager
def refusals_blamed_on_the_sweep() -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise BadSweep(str(error)) from error


class Library:
    def __init__(self, build: pathlib.Path) -> None:
        if not (build / "python/kiln").is_dir():
            raise BadSweep(f"{build} has no Python package: configure it with -DKILN_BINDING=ON, and build it")
        sys.path.insert(0, str(build / "python"))
        self.registry = importlib.import_module("kiln.registry")
        self.devices: dict[tuple[Any, ...], Any] = {}
        self.trait_names: dict[str, tuple[str, ...]] = {}
        # Each target's algorithms, by their instances' names.
        self.algorithms: dict[str, dict[str, str]] = {
            target: {each.name: sys.intern(f"{each.op}/{each.algorithm}") for each in self.registry.instances(target)}
            for target in self.registry.targets()}

    def device_of(self, result: dict[str, Any]) -> Any:
        key = result["target"], result.get("level", ""), result["units"], result["cache_bytes"], result["memory_gb_per_s"]
        if key not in self.devices:
            self.devices[key] = self.registry.Device.like(*key)
        return self.devices[key]

    def candidate(self, device: Any, problem: Any, name: str) -> Candidate:
        algorithm, forecast = self.algorithms[device.target][name], device.forecast(problem, name)
        if algorithm not in self.trait_names:
            self.trait_names[algorithm] = tuple(trait for trait, _ in forecast.traits)
        return Candidate(sys.intern(name), algorithm, forecast.planner_us, forecast.estimate_us, forecast.corrected,
                         self.trait_names[algorithm], [value for _, value in forecast.traits])

    def candidates(self, result: dict[str, Any]) -> list[Candidate]:
        """For the result's problem and device, best estimate first. A chain's time is not its main instance's, so chains are left out."""
        with refusals_blamed_on_the_sweep():
            device, problem = self.device_of(result), self.registry.Problem(result["problem"])
            return [self.candidate(device, problem, each.instance) for each in device.rank(problem) if each.pass_count <= 1]
