"""A plain GEMM in Triton, held to mma.sync. On Hopper it is the peer of the kernels for other NVIDIA GPUs."""

import functools
import math
import os
from collections.abc import Callable
from typing import Any

import triton
import triton.language as tl

os.environ["DISABLE_MMA_V3"] = "1"

# A tile's M, N and K, its warps and its stages.
TILES = [
    (128, 256, 64, 8, 3),
    (128, 256, 64, 8, 4),
    (256, 128, 64, 8, 3),
    (256, 128, 64, 8, 4),
    (128, 256, 32, 8, 4),
    (256, 128, 32, 8, 4),
    (128, 128, 64, 4, 3),
    (128, 128, 64, 4, 4),
    (128, 128, 32, 4, 4),
    (128, 128, 64, 8, 3),
    (256, 64, 32, 4, 4),
    (128, 64, 64, 4, 3),
    (64, 128, 64, 4, 4),
]


@triton.jit  # type: ignore[untyped-decorator]
def product(
    a: tl.tensor,
    b: tl.tensor,
    d: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    a_row: tl.tensor,
    a_term: tl.tensor,
    b_term: tl.tensor,
    b_column: tl.tensor,
    tile_m: tl.constexpr,
    tile_n: tl.constexpr,
    tile_k: tl.constexpr,
    ragged: tl.constexpr,
) -> None:
    # Tiles go down bands of 8, as Kiln's do, so that those that run together share the cache.
    band_tiles = 8 * tl.cdiv(n, tile_n)
    top, in_band = tl.program_id(0) // band_tiles * 8, tl.program_id(0) % band_tiles
    height = min(tl.cdiv(m, tile_m) - top, 8)
    rows = (top + in_band % height) * tile_m + tl.arange(0, tile_m)
    columns = in_band // height * tile_n + tl.arange(0, tile_n)
    terms = tl.arange(0, tile_k)
    a += (rows % m)[:, None] * a_row + terms[None, :] * a_term
    b += terms[:, None] * b_term + (columns % n)[None, :] * b_column
    sums = tl.zeros((tile_m, tile_n), tl.float32)
    for first in range(0, k, tile_k):
        if ragged:
            inside = terms < k - first
            sums = tl.dot(tl.load(a, inside[None, :], 0.0), tl.load(b, inside[:, None], 0.0), sums)
        else:
            sums = tl.dot(tl.load(a), tl.load(b), sums)
        a += tile_k * a_term
        b += tile_k * b_term
    tl.store(d + rows[:, None] * n + columns[None, :], sums, (rows < m)[:, None] & (columns < n)[None, :])


def multiply(tile: tuple[int, ...], a: Any, b: Any, d: Any) -> None:
    (m, k), n = a.shape, b.shape[1]
    blocks = triton.cdiv(m, tile[0]) * triton.cdiv(n, tile[1])
    sizes = m, n, k, *a.stride(), *b.stride(), *tile[:3], k % tile[2] != 0
    kernel = product[(blocks,)](a, b, d, *sizes, num_warps=tile[3], num_stages=tile[4])
    if "wgmma" in kernel.asm["ptx"]:
        raise ValueError("this Triton ignores DISABLE_MMA_V3")


def run_gemm(tile: tuple[int, ...], tensors: dict[str, Any]) -> None:
    multiply(tile, tensors["a"], tensors["b"], tensors["d"])


def run_like_conv(tile: tuple[int, ...], tensors: dict[str, Any]) -> None:
    """A product with the convolution's M, N and K, on matrices of its own."""
    if "matrices" not in tensors:
        w, y = tensors["w"], tensors["y"]
        m, n, k = y.numel() // len(w), len(w), math.prod(w.shape[1:])
        tensors["matrices"] = y.new_empty(m, k).uniform_(-2, 2), y.new_empty(n, k).uniform_(-2, 2).T, y.new_empty(m, n)
    multiply(tile, *tensors["matrices"])


def peers_of(problem: Any) -> list[Callable[[dict[str, Any]], None]]:
    """One for each tile."""
    tensors = problem.inputs + problem.outputs
    plain = problem.function == "copy" and len(tensors) == 3 and {each.type for each in tensors} in ({"f16"}, {"bf16"})
    if plain and problem.op == "conv_fwd" and problem.option("groups") == "1":
        return [functools.partial(run_like_conv, tile) for tile in TILES]
    if plain and problem.op == "gemm" and tuple(tensors[2].strides) == (tensors[2].shape[-1], 1):
        return [functools.partial(run_gemm, tile) for tile in TILES]
    return []
