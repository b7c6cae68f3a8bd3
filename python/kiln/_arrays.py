"""The array libraries: how each one's arrays are read and made, and where its work is queued.

None but NumPy is imported here. A caller who has an array has already imported its library."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kiln import _core, registry

Array: TypeAlias = Any
Allocator: TypeAlias = Callable[[], Array]
# DLPack's type of device, and its index.
Place: TypeAlias = tuple[int, int]
CPU, CUDA, ROCM = 1, 2, 10
# What the extension takes a new result on the CPU to be aligned to.
CPU_ALIGNMENT = 64


class Typed(NamedTuple):
    """An array whose bits are of a type that its library lacks, such as `Typed(weights, "u4")`.

    A 4-bit type is held in bytes. Each has two neighbours along `axis`, the first in its low bits."""

    array: Array
    type: str
    axis: int = -1


def packed_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    strides = [1] * len(shape)
    for axis in range(len(shape) - 1, 0, -1):
        strides[axis - 1] = strides[axis] * max(shape[axis], 1)
    return tuple(strides)


def is_row_major(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    return all(size == 1 or given == usual for size, given, usual in zip(shape, strides, packed_strides(shape)))


class Library:
    """Any library with DLPack. Its results on the CPU are NumPy's."""

    name = "this library"
    has_streams = False

    def export(self, name: str, array: Array) -> Any:
        """A DLPack capsule, or a Typed."""
        try:
            return array.__dlpack__()
        except BufferError as error:
            raise ValueError(f"{name} cannot be shared: {error}") from error

    def stream(self, index: int) -> int:
        return 0

    def make_ready(self, array: Array, stream: int, device_type: int) -> None:
        """Has another library's stream wait for the array. DLPack calls CUDA's default stream 1."""
        array.__dlpack__(stream=stream or int(device_type == CUDA))

    def dtype(self, row: registry.Type) -> Any:
        """The library's own name for a type, or None."""
        return NUMPY.dtype(row)

    def empty(self, tensor: registry.Tensor, dtype: Any, place: Place) -> Allocator:
        if place[0] != CPU:
            raise ValueError(f"Kiln cannot make {tensor.name} on a GPU in {self.name}: give an array of PyTorch or CuPy too")
        return NUMPY.empty(tensor, dtype, place)

    def allocator(self, tensor: registry.Tensor, place: Place) -> Allocator:
        """A function that makes such a tensor, with no values. One of a type that the library lacks is a Typed."""
        row = registry.TYPES[tensor.type]
        dtype = self.dtype(row) if row.bits > 4 else None
        if dtype is not None:
            return self.empty(tensor, dtype, place)
        axis = -1
        if row.bits == 4:
            axis, tensor = as_bytes(tensor)
        make = self.empty(tensor, self.dtype(registry.TYPES["u8" if row.bits <= 8 else "f16"]), place)
        return lambda: Typed(make(), row.name, axis)


def as_bytes(tensor: registry.Tensor) -> tuple[int, registry.Tensor]:
    """The axis along which a 4-bit tensor's elements are paired, and its bytes."""
    axes = [axis for axis, (size, stride) in enumerate(zip(tensor.shape, tensor.strides)) if stride == 1 and size % 2 == 0]
    if not axes:
        raise ValueError(f"{tensor.name} has 4-bit elements, so its axis of stride 1 needs an even size")
    shape = tuple(size // 2 if axis == axes[-1] else size for axis, size in enumerate(tensor.shape))
    strides = tuple(max(stride // 2, 1) for stride in tensor.strides)
    return axes[-1], tensor._replace(shape=shape, strides=strides, span=tensor.span // 2)


class NumPy(Library):
    name = "NumPy"

    def export(self, name: str, array: Array) -> Any:
        """For what has no buffer: the types of ml_dtypes."""
        row = registry.type_named(array.dtype.name)
        if not array.dtype.isnative:
            raise ValueError(f"{name} has the other byte order: give a copy in this machine's")
        if row is None or row.numpy:
            raise ValueError(f"{name} has the type {array.dtype}, which Kiln lacks")
        if row.bits == 4:
            raise ValueError(f"{name} has one {row.name} in each byte: pack two in each, and give a kiln.Typed")
        return Typed(array.view(f"f{row.bits // 8}" if row.bits > 8 else "u1"), row.name)

    def dtype(self, row: registry.Type) -> Any:
        if row.numpy:
            return np.dtype(row.numpy)
        return next((np.dtype(found) for alias in row.aliases if (found := getattr(sys.modules.get("ml_dtypes"), alias, None))), None)

    def empty(self, tensor: registry.Tensor, dtype: Any, place: Place) -> Allocator:
        size, shape = tensor.span * dtype.itemsize + CPU_ALIGNMENT, tensor.shape
        strides = tuple(stride * dtype.itemsize for stride in tensor.strides)
        empty, view, address, byte = np.empty, np.ndarray, _core.address, np.dtype("u1")

        def make() -> Array:
            memory = empty(size, byte)
            return view(shape, dtype, memory, -address(memory) % CPU_ALIGNMENT, strides)

        return make


class Torch(Library):
    name = "PyTorch"
    has_streams = True

    def export(self, name: str, array: Array) -> Any:
        return sys.modules["torch"].utils.dlpack.to_dlpack(array)

    def stream(self, index: int) -> int:
        return int(sys.modules["torch"].cuda.current_stream(index).cuda_stream)

    def make_ready(self, array: Array, stream: int, device_type: int) -> None:
        super().make_ready(array.detach(), stream, device_type)

    def dtype(self, row: registry.Type) -> Any:
        torch = sys.modules["torch"]
        return next((found for name in (*row.aliases, row.name) if isinstance(found := getattr(torch, name, None), torch.dtype)), None)

    def empty(self, tensor: registry.Tensor, dtype: Any, place: Place) -> Allocator:
        torch = sys.modules["torch"]
        device = torch.device("cpu") if place[0] == CPU else torch.device("cuda", place[1])
        # A method of a tensor parses fewer arguments than torch.empty does. The tensor outlasts the caller's modes.
        with torch.inference_mode(False), torch.utils._python_dispatch._disable_current_modes():
            like = torch.empty(0, dtype=dtype, device=device)
        return functools.partial(like.new_empty_strided, tensor.shape, tensor.strides)


class CuPy(Library):
    name = "CuPy"
    has_streams = True

    def export(self, name: str, array: Array) -> Any:
        return array.__dlpack__(stream=-1)

    def stream(self, index: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(index).ptr)

    def dtype(self, row: registry.Type) -> Any:
        return np.dtype(row.numpy) if row.numpy else None

    def empty(self, tensor: registry.Tensor, dtype: Any, place: Place) -> Allocator:
        cupy, strides = sys.modules["cupy"], tuple(stride * dtype.itemsize for stride in tensor.strides)

        def make() -> Array:
            with cupy.cuda.Device(place[1]):
                return cupy.ndarray(tensor.shape, dtype, cupy.cuda.alloc(tensor.span * dtype.itemsize), strides)

        return make


class Jax(Library):
    name = "JAX"

    def export(self, name: str, array: Array) -> Any:
        return super().export(name, array.block_until_ready())

    def dtype(self, row: registry.Type) -> Any:
        """Unless it is told otherwise, JAX has no types of 64 bits."""
        dtype = NUMPY.dtype(row)
        if sys.modules["jax"].dtypes.canonicalize_dtype(dtype) != dtype:
            raise ValueError(f"a result is {row.name}: name a narrower type for it, or set jax_enable_x64")
        return dtype

    def empty(self, tensor: registry.Tensor, dtype: Any, place: Place) -> Allocator:
        if not is_row_major(tensor.shape, tensor.strides):
            raise ValueError(f"{tensor.name} is not row-major, as JAX's arrays are")
        jax = sys.modules["jax"]
        device = jax.local_devices(backend="cpu" if place[0] == CPU else "gpu")[place[1]]
        return functools.partial(jax.numpy.zeros, tensor.shape, dtype, device=device)


NUMPY = NumPy()
# By the module and the name of their arrays' class.
LIBRARIES = {("numpy", "ndarray"): NUMPY, ("torch", "Tensor"): Torch(), ("cupy", "ndarray"): CuPy(), ("jax", "Array"): Jax()}
OTHERS = Library()


class Reader(NamedTuple):
    """How the extension reads the arrays of one class. It tries these ways in order."""

    library: Library
    exchange: Any  # the capsule of DLPack's C exchange API, or None
    has_buffer: bool
    export: Callable[[str, Array], Any]
    is_negated: Callable[[Array], bool] | None
    read_only: bool


def reader_of(cls: type) -> Reader | None:
    if issubclass(cls, Typed):
        return Reader(OTHERS, None, False, lambda _, typed: typed, None, False)
    if not hasattr(cls, "__dlpack__"):
        return None
    bases = {getattr(sys.modules.get(module), name, None): library for (module, name), library in LIBRARIES.items()}
    library = next((library for base, library in bases.items() if base and issubclass(cls, base)), OTHERS)
    exchange = getattr(cls, "__dlpack_c_exchange_api__", None) if library.has_streams else None
    return Reader(library, exchange, library is NUMPY, library.export, getattr(cls, "is_neg", None), isinstance(library, Jax))


class Readers(dict[type, Reader | None]):
    def __missing__(self, cls: type) -> Reader | None:
        return self.setdefault(cls, reader_of(cls))
