"""Turns Python's values into the keys of a problem's line."""

import numbers
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from kiln import _arrays, registry

Setting: TypeAlias = str | int | float | bool | tuple[int, ...]
# An array is a list of its type, its shape, its strides and its offset.
Description: TypeAlias = Mapping[str, Setting | list[Any]]


def type_name(value: Any) -> str | None:
    """Kiln's name for a dtype of NumPy, PyTorch or JAX."""
    is_scalar_class = isinstance(value, type) and (issubclass(value, np.generic) or hasattr(value, "dtype"))
    row = registry.type_named(np.dtype(value).name if is_scalar_class else str(value).removeprefix("torch."))
    return row.name if row else None


def to_setting(name: str, value: Any) -> Setting:
    """The value as one of the plain classes that the extension knows."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, list | tuple | range) and all(isinstance(each, numbers.Integral) for each in value):
        return tuple(map(int, value))
    if found := type_name(value):
        return found
    raise ValueError(f"{name} is a {type(value).__name__}: expected an array, a number, a text, a type or some integers")


def tensor_text(kind: str, shape: tuple[int, ...], strides: tuple[int, ...], offset: int = 0) -> str:
    text = f"{kind}:{'x'.join(map(str, shape)) or 'scalar'}"
    if not _arrays.is_row_major(shape, strides):
        text += ":" + ",".join(map(str, strides))
    return f"{text}+{offset}" if offset else text


def text_of(value: Setting | list[Any]) -> str:
    if isinstance(value, list):
        return tensor_text(*value)
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def problem_of(op: str, described: Description) -> registry.Problem:
    return registry.Problem(op, {name: text_of(value) for name, value in described.items()})
