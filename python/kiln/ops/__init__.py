"""A function for each of Kiln's ops, and what they share.

Each takes the op's inputs and its usual settings. Any other keyword is a key of the op's line, as for `kiln.run`. So
`y=array` writes a result in place, and `y="f32"` gives it another type."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from kiln import _arrays, _core, _keys, registry

Array: TypeAlias = _arrays.Array
# One for each spatial axis, or one for them all.
Sizes: TypeAlias = int | Sequence[int]


def described(array: Array) -> list[Any]:
    """Its type, shape, strides and offset."""
    return _core.describe(array=array)[0]["array"]


def axes_of(array: Array, axes: Sizes | None) -> tuple[int, ...] | None:
    """A negative axis counts from the last."""
    if axes is None:
        return None
    listed = axes if isinstance(axes, Sequence) else [axes]
    return tuple(axis + len(described(array)[1]) if axis < 0 else axis for axis in listed)


def shaped_like(array: Array, shape: Sequence[int]) -> str:
    """A result of this shape, with the array's type and memory order."""
    kind, _, strides, _ = described(array)
    order = sorted(range(len(shape)), key=lambda axis: -strides[axis]) if len(shape) == len(strides) and all(strides) else None
    return f"{kind}:{'x'.join(map(str, shape))}" + (f"@{_keys.text_of(tuple(order))}" if order else "")


def fused(key: str, function: str | None, operands: Sequence[Array]) -> dict[str, Any]:
    """The keys of a fused function, with its inputs after the first."""
    names = registry.function(function).inputs[1:] if function else []
    if len(operands) > len(names):
        raise ValueError(f"{key}={function} takes {len(names)} operands, and got {len(operands)}")
    return {key: function} | {f"{key}.{name}": operand for name, operand in zip(names, operands)}
