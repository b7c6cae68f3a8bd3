"""The build of Kiln that is measured, and the other one of --against."""

import ctypes
import importlib
import os
import pathlib
import sys
from collections.abc import Callable, Sequence
from typing import Any


class Kiln:
    """A build's own Python package, with one device open."""

    def __init__(self, build: pathlib.Path, device: str, packs: Sequence[pathlib.Path] = ()) -> None:
        if not (build / "python/kiln").is_dir():
            raise ValueError(f"{build} has no Python package: configure it with -DKILN_BINDING=ON, and build it")
        sys.path.insert(0, str(build / "python"))
        package = importlib.import_module("kiln")
        for pack in packs:
            package.load_pack(pack)
        self.registry = package.registry
        self.device = self.registry.Device.open(device)

    def plans(self, problem: Any, most: int, algorithm: str | None = None) -> list[Any]:
        """The best-ranked instances' plans, the registry's pick first."""
        wanted = [each for each in self.device.rank(problem) if algorithm in (None, each.algorithm)]
        return [self.device.plan(problem, each.instance) for each in wanted[:most]]


class OtherPlan:
    """The pick of a build of any release. It is a peer like the others, since a process can have only one package."""

    def __init__(self, build: pathlib.Path, other: pathlib.Path, device: str, line: str) -> None:
        self.helper = ctypes.CDLL(str(build / "lib/libkiln_other_build.so"))
        self.helper.other_plan.restype = self.helper.other_run.restype = ctypes.c_char_p
        self.plan, size = ctypes.c_void_p(), ctypes.c_size_t()
        library = os.fsencode(other.resolve() / "lib/libkiln.so")
        self.check(self.helper.other_plan(library, device.encode(), line.encode(), ctypes.byref(self.plan), ctypes.byref(size)))
        self.workspace_bytes = size.value
        self.converted: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def check(self, error: bytes | None) -> None:
        if error:
            raise ValueError(f"the other build: {error.decode()}")

    def launch(self, inputs: tuple[int, ...], outputs: tuple[int, ...], workspace: int, stream: int) -> None:
        # Converting the arguments at each run would count against this build.
        if (inputs, stream) not in self.converted:
            addresses = (ctypes.c_void_p * (len(inputs) + len(outputs)))(*inputs, *outputs)
            self.converted[inputs, stream] = (
                self.plan,
                addresses,
                len(inputs),
                len(outputs),
                ctypes.c_void_p(workspace),
                ctypes.c_void_p(stream),
            )
        if error := self.helper.other_run(*self.converted[inputs, stream]):
            self.check(error)


def run(main: Callable[[], None]) -> None:
    """Ends with Kiln's message alone, where it refuses something."""
    try:
        main()
    except (ValueError, OSError) as error:
        raise SystemExit(str(error)) from error
