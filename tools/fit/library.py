"""Asks libkiln how it estimates the problems of a sweep."""
import ctypes as c
import json
import pathlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

MAX_TRAITS = 40


class DeviceInfo(c.Structure):
    _fields_ = [("name", c.c_char_p), ("target", c.c_char_p), ("model", c.c_char_p), ("level", c.c_char_p),
                ("units", c.c_int32), ("cache_bytes", c.c_int64), ("gb_per_s", c.c_double)]


class InstanceInfo(c.Structure):
    _fields_ = [("name", c.c_char_p), ("op", c.c_char_p), ("algorithm", c.c_char_p)]


class Candidate(c.Structure):
    _fields_ = [("instance", c.c_void_p), ("estimate_us", c.c_double), ("reserved", c.c_uint64 * 2)]


class Forecast(c.Structure):
    _fields_ = [("planner_us", c.c_double), ("estimate_us", c.c_double), ("corrected", c.c_bool), ("count", c.c_int32),
                ("names", c.c_char_p * MAX_TRAITS), ("traits", c.c_float * MAX_TRAITS), ("reserved", c.c_uint64 * 4)]


@dataclass
class Entrant:
    name: str
    algorithm: str
    planner_us: float
    estimate_us: float
    trait_names: tuple[str, ...]
    traits: list[float]
    time_us: float | None


@dataclass
class Contest:
    """One problem on one device. Its entrants are the supporting instances, best estimate first."""

    line: str
    target: str
    model: str
    picked: str
    entrants: list[Entrant]
    whole: bool  # the sweep considered every supporting instance


class BadSweep(Exception):
    pass


class Library:
    def __init__(self, build: pathlib.Path) -> None:
        self.lib = c.CDLL(str(build / "lib/libkiln.so"))
        self.lib.kiln_last_error.restype = c.c_char_p
        self.lib.kiln_instance_describe.restype = c.POINTER(InstanceInfo)
        self.devices: dict[tuple[Any, ...], c.c_void_p] = {}
        self.trait_names: dict[str, tuple[str, ...]] = {}

    def call(self, function: str, *arguments: Any) -> None:
        if getattr(self.lib, function)(*arguments) != 0:
            raise BadSweep(self.lib.kiln_last_error().decode())

    def device_of(self, result: dict[str, Any]) -> c.c_void_p:
        key = result["target"].encode(), None, result.get("level", "").encode(), result["units"], result["cache_bytes"], result["memory_gb_per_s"]
        if key not in self.devices:
            self.devices[key] = c.c_void_p()
            self.call("kiln_device_open_like", c.byref(DeviceInfo(None, *key)), c.byref(self.devices[key]))
        return self.devices[key]

    def entrant(self, device: c.c_void_p, problem: c.c_void_p, instance: c.c_void_p, times: dict[str, float]) -> Entrant:
        info, forecast = self.lib.kiln_instance_describe(instance).contents, Forecast()
        self.call("kiln_instance_forecast", device, problem, instance, c.byref(forecast))
        name, algorithm = info.name.decode(), f"{info.op.decode()}/{info.algorithm.decode()}"
        if algorithm not in self.trait_names:
            self.trait_names[algorithm] = tuple(each.decode() for each in forecast.names[:forecast.count])
        return Entrant(name, algorithm, forecast.planner_us, forecast.estimate_us, self.trait_names[algorithm],
                       forecast.traits[:forecast.count], times.get(name))

    def contest(self, result: dict[str, Any]) -> Contest:
        device, problem, count = self.device_of(result), c.c_void_p(), c.c_size_t()
        self.call("kiln_problem_parse", result["problem"].encode(), c.byref(problem))
        self.call("kiln_rank", device, problem, None, None, c.c_size_t(0), c.byref(count))
        ranked = (Candidate * count.value)()
        self.call("kiln_rank", device, problem, None, ranked, count, c.byref(count))
        times = {each["name"]: float(each["time_us"]) for each in result["instances"] if each["time_us"] and "fault" not in each}
        entrants = [self.entrant(device, problem, c.c_void_p(each.instance), times) for each in ranked]
        self.lib.kiln_problem_destroy(problem)
        return Contest(result["problem"], result["target"], result["model"], result["picked"], entrants,
                       len(result["instances"]) >= result.get("supporting", 0))

    def contests(self, paths: list[pathlib.Path]) -> Iterator[Contest]:
        """Instances that this build lacks are left out, and so are problems with no time left."""
        for path in paths:
            for number, text in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
                try:
                    result = json.loads(text) if text.strip() else {"resumed": True}
                    found = None if result.get("resumed") else self.contest(result)
                except BadSweep as error:
                    raise BadSweep(f"{path}:{number}: {error}") from error
                except (AttributeError, KeyError, TypeError, ValueError) as error:
                    raise BadSweep(f"{path}:{number}: it is no result of `kiln profile --json`: {error!r}") from error
                if found and any(each.time_us for each in found.entrants):
                    yield found
