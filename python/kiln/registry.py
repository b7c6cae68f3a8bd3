"""The library's own objects: types, devices, problems and plans. `kiln.run` needs none of them, but tools do."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kiln import _core


class Type(NamedTuple):
    """A row of the table of element types."""

    name: str
    bits: int
    is_integer: bool
    numpy: str  # its dtype's code, or "" if NumPy lacks it
    aliases: list[str]


TYPES = {name: Type(name, bits, is_integer, numpy, aliases.split()) for name, bits, is_integer, numpy, aliases in _core.types()}
_NAMED = {name: row for row in TYPES.values() for name in (row.name, *row.aliases)}


def type_named(name: str) -> Type | None:
    """The type that has a name or an alias, such as "bf16" or "bfloat16"."""
    return _NAMED.get(name)


class Function(NamedTuple):
    """The names that a fused function declares."""

    inputs: list[str]
    outputs: list[str]
    scalars: list[str]


def function(name: str) -> Function:
    return Function(*_core.function(name))


class Instance(NamedTuple):
    name: str
    op: str
    algorithm: str
    general: bool


def ops() -> dict[str, list[str]]:
    """Each op, a pack's too, with some small problems' lines."""
    return dict(_core.ops())


def targets() -> list[str]:
    """The targets that were built."""
    return _core.targets()


def instances(target: str) -> list[Instance]:
    return [Instance(*row) for row in _core.instances(target)]


class Tensor(NamedTuple):
    """A problem's tensor, with everything inferred. Strides, the offset and the span count elements."""

    name: str
    type: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    span: int
    same_as: int  # the input whose memory it is, or -1

    @property
    def bits(self) -> int:
        return TYPES[self.type].bits

    @property
    def bytes(self) -> int:
        """The least that a run moves of it."""
        return min(math.prod(self.shape), self.span) * self.bits // 8


class Problem:
    """What to compute: an op with its tensors' types, shapes and strides, and its settings."""

    def __init__(self, line: str, keys: Mapping[str, str] | None = None) -> None:
        """Takes a whole line, or an op's name and the texts of its keys."""
        described = _core.parse(line) if keys is None else _core.create(line, dict(keys))
        self.handle, self.line, self.key, self.op, self.function, self.compute, inputs, outputs, scalars = described
        self.inputs = [Tensor(*row) for row in inputs]
        self.outputs = [Tensor(*row) for row in outputs]
        self.scalars = dict(scalars)

    def __repr__(self) -> str:
        return f"Problem({self.line!r})"

    def option(self, key: str) -> str:
        """The value of another key of its line, such as "perm", or ""."""
        return _core.option(self.handle, key) or ""

    def sample(self, place: int, seed: int = 0) -> bytearray | None:
        """The bytes of valid values for an input such as labels or offsets, or None for any other input."""
        return _core.sample(self.handle, place, seed)


class Options(NamedTuple):
    """What a plan may do. docs/api.md describes these as `kiln_options`."""

    max_workspace: int | None = None
    time_top: int = 0
    allow_nondeterministic: bool = False
    refuse_slow: bool = False


class Plan(NamedTuple):
    handle: _core.Plan
    instance: str  # the main pass's
    passes: list[str]  # each one's instance
    estimate_us: float
    workspace_bytes: int
    slow: bool  # it has a general main loop, on a large product

    def launch(self, inputs: Sequence[int], outputs: Sequence[int], workspace: int = 0, stream: int = 0) -> None:
        """Runs on bare addresses, in the problem's order. Nothing checks that memory is there."""
        _core.launch(self.handle, tuple(inputs), tuple(outputs), workspace, stream)


class Candidate(NamedTuple):
    """An instance that supports a problem."""

    instance: str
    algorithm: str
    estimate_us: float
    pass_count: int


class Forecast(NamedTuple):
    """How the cost model came to an estimate."""

    planner_us: float
    estimate_us: float
    corrected: bool
    traits: list[tuple[str, float]]


class Device(NamedTuple):
    handle: _core.Device
    name: str
    target: str
    model: str
    level: str | None  # the CPU's instruction set
    units: int
    cache_bytes: int

    @classmethod
    def open(cls, name: str = "auto") -> Device:
        """Opens "cpu", "hip:N", "cuda:N" or "auto"."""
        return cls(*_core.open_device(name))

    @classmethod
    def like(cls, target: str, level: str, units: int, cache_bytes: int, gb_per_s: float) -> Device:
        """Opens a device that ranks as one with these figures does, and cannot run."""
        return cls(*_core.open_like(target, level, units, cache_bytes, gb_per_s))

    def rank(self, problem: Problem) -> list[Candidate]:
        """Best first, by the cost model alone."""
        return [Candidate(*row) for row in _core.rank(self.handle, problem.handle)]

    def forecast(self, problem: Problem, instance: str) -> Forecast:
        return Forecast(*_core.forecast(self.handle, problem.handle, instance))

    def plan(self, problem: Problem, instance: str | None = None, options: Options | None = None) -> Plan:
        """Plans the registry's pick, or the instance that is named."""
        most, top, nondeterministic, refuse_slow = options or Options()
        return Plan(*_core.plan(self.handle, problem.handle, instance, -1 if most is None else most, top, nondeterministic, refuse_slow))
