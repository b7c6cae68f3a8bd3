"""The cache of plans behind `kiln.run`, and the devices, packs and options that they are made with."""

import collections
import contextlib
import dataclasses
import functools
import operator
import os
import pathlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kiln import _arrays, _core, _keys, registry

NO_SLOT = 255
VENDORS = {_arrays.CUDA: "cuda", _arrays.ROCM: "hip"}


class Call(NamedTuple):
    """What the extension needs to run one kind of call. A slot is an argument's index, or NO_SLOT."""

    device: object
    problem: object
    plan: object
    input_slots: bytes
    output_slots: bytes
    scalar_slots: bytes
    allocators: tuple[_arrays.Allocator | None, ...]
    workspace: _arrays.Allocator | None
    wrap: Callable[[tuple[Any, ...]], Any]
    generation: int


class Workload:
    """Distinct problems, in the order in which they first ran."""

    def __init__(self) -> None:
        self._lines: dict[str, str] = {}
        self.devices: set[str] = set()

    def add(self, problem: registry.Problem, device: registry.Device) -> None:
        self._lines.setdefault(problem.key, problem.line)
        self.devices.add(device.name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines.values())

    def __len__(self) -> int:
        return len(self._lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file for the -f of `kiln tune` and `kiln suggest`."""
        pathlib.Path(path).write_text("".join(f"{line}\n" for line in self))


@dataclasses.dataclass
class State:
    options: registry.Options = registry.Options()
    most_plans: int = 4096
    generation: int = 0  # how often the plans were forgotten
    tuning: pathlib.Path | None = None
    packs: list[pathlib.Path] = dataclasses.field(default_factory=list)
    devices: dict[str, registry.Device] = dataclasses.field(default_factory=dict)
    # A device is never closed, since a captured graph may still launch its kernels.
    opened: list[registry.Device] = dataclasses.field(default_factory=list)
    recordings: list[Workload] = dataclasses.field(default_factory=list)


state = State()
cache: collections.OrderedDict[bytes, Call] = collections.OrderedDict()
# The keys whose floats are no scalars, such as softcap. A plan is then for one value.
planned_numbers: set[str] = set()


def forget_plans() -> None:
    state.generation += 1
    cache.clear()


def device_name(place: _arrays.Place) -> str:
    if place[0] == _arrays.CPU:
        return "cpu"
    if place[0] not in VENDORS:
        raise ValueError(f"the arrays are on a kind of device that Kiln lacks: DLPack's type {place[0]}")
    return f"{VENDORS[place[0]]}:{place[1]}"


def device_named(name: str) -> registry.Device:
    if name not in state.devices:
        device = registry.Device.open(name)
        if state.tuning:
            _core.use_tuning(device.handle, os.fsencode(state.tuning))
        state.opened.append(device)
        state.devices.setdefault(name, device)
    return state.devices[name]


@functools.cache
def result_maker(op: str, names: tuple[str, ...]) -> Callable[[tuple[Any, ...]], Any]:
    define: Any = collections.namedtuple
    cls = define(op, names, rename=True)
    cls.__reduce__ = lambda self: (_unpickled, (op, names, tuple(self)))
    # namedtuple's own constructor is Python, and slower.
    return functools.partial(tuple.__new__, cls)


def _unpickled(op: str, names: tuple[str, ...], values: tuple[Any, ...]) -> Any:
    return result_maker(op, names)(values)


def tensor_slots(problem: registry.Problem, arrays: dict[str, int]) -> tuple[bytes, bytes]:
    def slot_of(tensor: registry.Tensor) -> int:
        return arrays.get(problem.inputs[tensor.same_as].name if tensor.same_as >= 0 else tensor.name, NO_SLOT)

    missing = [tensor.name for tensor in problem.inputs if slot_of(tensor) == NO_SLOT]
    if missing:
        raise ValueError(f"{problem.op} needs an array for {', '.join(missing)}")
    return bytes(map(slot_of, problem.inputs)), bytes(map(slot_of, problem.outputs))


def scalar_slots(problem: registry.Problem, floats: dict[str, int]) -> bytes:
    planned_numbers.update(floats.keys() - problem.scalars.keys())
    return bytes(floats.get(name, NO_SLOT) for name in problem.scalars)


def prepare(op: str, described: _keys.Description, place: _arrays.Place, library: _arrays.Library) -> Call:
    def slots_with(cls: type) -> dict[str, int]:
        return {name: slot for slot, (name, value) in enumerate(described.items()) if isinstance(value, cls)}

    generation = state.generation
    problem, device = _keys.problem_of(op, described), device_named(device_name(place))
    inputs, outputs = tensor_slots(problem, slots_with(list))
    plan = device.plan(problem, options=state.options)
    allocators = tuple(library.allocator(tensor, place) if slot == NO_SLOT else None for tensor, slot in zip(problem.outputs, outputs))
    size = plan.workspace_bytes
    workspace = library.allocator(registry.Tensor("the workspace", "u8", (size,), (1,), 0, size, -1), place) if size else None
    for workload in state.recordings:
        workload.add(problem, device)
    return Call(
        device.handle,
        problem.handle,
        plan.handle,
        inputs,
        outputs,
        scalar_slots(problem, slots_with(float)),
        allocators,
        workspace,
        result_maker(op, tuple(tensor.name for tensor in problem.outputs)),
        generation,
    )


def remember(key: bytes, call: Call) -> None:
    cache[key] = call
    # Meanwhile, another thread may have changed the options, or may empty the cache.
    with contextlib.suppress(KeyError):
        if call.generation != state.generation:
            del cache[key]
        while len(cache) > state.most_plans:
            cache.popitem(last=False)


_core.set_up(_arrays.Readers(), _keys.to_setting, planned_numbers, cache, prepare, remember)


def configure(
    *,
    max_workspace: int | None = None,
    time_top: int = 0,
    allow_nondeterministic: bool = False,
    refuse_slow: bool = False,
    most_plans: int = 4096,
) -> None:
    """Sets how later calls are planned. What is left out goes back to its default.

    max_workspace: plan nothing that needs more bytes of workspace.
    time_top: where no tuning record fits, choose by timing so many of the best estimates.
    allow_nondeterministic: allow a pack's instances whose results may differ from run to run.
    refuse_slow: raise ValueError where a large product would get a general main loop.
    most_plans: the cache keeps so many. The oldest go first."""
    for name, count in {"max_workspace": max_workspace or 0, "time_top": time_top, "most_plans": most_plans}.items():
        if operator.index(count) < 0:
            raise ValueError(f"{name} is {count}, but cannot be negative")
    state.options, state.most_plans = registry.Options(max_workspace, time_top, allow_nondeterministic, refuse_slow), most_plans
    forget_plans()


def load_pack(path: str | os.PathLike[str]) -> None:
    """Adds the ops, functions and instances of a pack, until the process ends."""
    whole = pathlib.Path(path).resolve()
    _core.load_pack(os.fsencode(whole))
    if whole not in state.packs:
        state.packs.append(whole)
    # Only devices that are opened afterwards have them.
    state.devices.clear()
    forget_plans()


def use_tuning(path: str | os.PathLike[str] | None) -> None:
    """Chooses by the records of a tuning file from now on, in place of KILN_TUNING's. None is no file."""
    whole = None if path is None else pathlib.Path(path).resolve()
    # With no device open, a bad file would go unnoticed until the first run.
    for device in list(state.devices.values()) or [device_named("auto")]:
        _core.use_tuning(device.handle, *([os.fsencode(whole)] if whole else []))
    state.tuning = whole
    forget_plans()


@contextlib.contextmanager
def record() -> Iterator[Workload]:
    """Collects the problems that any thread runs meanwhile."""
    workload = Workload()
    state.recordings.append(workload)
    # Then each problem is prepared again, and cached calls pay nothing for this.
    forget_plans()
    try:
        yield workload
    finally:
        state.recordings.remove(workload)
