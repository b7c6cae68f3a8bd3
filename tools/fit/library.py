"""Asks libkiln how it estimates a problem."""
import ctypes as c
import pathlib
from dataclasses import dataclass
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
MAX_TRAITS = 40
# The keys of `kiln profile --json` that describe a device to the cost model.
DEVICE_KEYS = "target", "level", "units", "cache_bytes", "memory_gb_per_s"


class DeviceInfo(c.Structure):
    _fields_ = [("name", c.c_char_p), ("target", c.c_char_p), ("model", c.c_char_p), ("level", c.c_char_p),
                ("units", c.c_int32), ("cache_bytes", c.c_int64), ("gb_per_s", c.c_double)]


class InstanceInfo(c.Structure):
    _fields_ = [("name", c.c_char_p), ("op", c.c_char_p), ("algorithm", c.c_char_p)]


class Ranked(c.Structure):
    _fields_ = [("instance", c.c_void_p), ("estimate_us", c.c_double), ("pass_count", c.c_int32), ("reserved", c.c_uint64)]


class Forecast(c.Structure):
    _fields_ = [("planner_us", c.c_double), ("estimate_us", c.c_double), ("corrected", c.c_bool), ("count", c.c_int32),
                ("names", c.c_char_p * MAX_TRAITS), ("traits", c.c_float * MAX_TRAITS), ("reserved", c.c_uint64 * 4)]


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


class Library:
    def __init__(self, build: pathlib.Path) -> None:
        self.lib = c.CDLL(str(build / "lib/libkiln.so"))
        self.lib.kiln_last_error.restype = self.lib.kiln_target_at.restype = c.c_char_p
        self.lib.kiln_instance_at.restype = c.c_void_p
        self.lib.kiln_instance_describe.restype = c.POINTER(InstanceInfo)
        self.devices: dict[tuple[Any, ...], c.c_void_p] = {}
        self.trait_names: dict[str, tuple[str, ...]] = {}
        # Each instance's name and algorithm, by its address; and each target's algorithms, by their instances' names.
        self.instances: dict[int, tuple[str, str]] = {}
        self.algorithms: dict[str, dict[str, str]] = {}
        while target := self.lib.kiln_target_at(c.c_size_t(len(self.algorithms))):
            own = self.algorithms[target.decode()] = {}
            while address := self.lib.kiln_instance_at(target, c.c_size_t(len(own))):
                info = self.lib.kiln_instance_describe(c.c_void_p(address)).contents
                name, algorithm = self.instances[address] = info.name.decode(), f"{info.op.decode()}/{info.algorithm.decode()}"
                own[name] = algorithm

    def call(self, function: str, *arguments: Any) -> None:
        if getattr(self.lib, function)(*arguments) != 0:
            raise BadSweep(self.lib.kiln_last_error().decode())

    def device_of(self, result: dict[str, Any]) -> c.c_void_p:
        key = result["target"].encode(), None, result.get("level", "").encode(), result["units"], result["cache_bytes"], result["memory_gb_per_s"]
        if key not in self.devices:
            device = c.c_void_p()
            self.call("kiln_device_open_like", c.byref(DeviceInfo(None, *key)), c.byref(device))
            self.devices[key] = device
        return self.devices[key]

    def candidate(self, device: c.c_void_p, problem: c.c_void_p, instance: int) -> Candidate:
        (name, algorithm), forecast = self.instances[instance], Forecast()
        self.call("kiln_instance_forecast", device, problem, c.c_void_p(instance), c.byref(forecast))
        if algorithm not in self.trait_names:
            self.trait_names[algorithm] = tuple(each.decode() for each in forecast.names[:forecast.count])
        return Candidate(name, algorithm, forecast.planner_us, forecast.estimate_us, forecast.corrected,
                         self.trait_names[algorithm], forecast.traits[:forecast.count])

    def candidates(self, result: dict[str, Any]) -> list[Candidate]:
        """For the result's problem and device, best estimate first. A chain's time is not its main instance's, so chains are left out."""
        device, problem, count = self.device_of(result), c.c_void_p(), c.c_size_t()
        self.call("kiln_problem_parse", result["problem"].encode(), c.byref(problem))
        ranked = (Ranked * len(self.algorithms[result["target"]]))()
        self.call("kiln_rank", device, problem, None, ranked, c.c_size_t(len(ranked)), c.byref(count))
        found = [self.candidate(device, problem, each.instance) for each in ranked[:count.value] if each.pass_count <= 1]
        self.lib.kiln_problem_destroy(problem)
        return found
