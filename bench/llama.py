"""Some layers of Llama 3 8B in plain PyTorch, with a smaller vocabulary."""

import torch
from torch import Tensor, nn
from torch.nn import functional

VOCABULARY, WIDTH, HIDDEN, KEY_HEADS, HEAD = 32000, 4096, 14336, 8, 128


class RmsNorm(nn.Module):
    """Written out, as most models have it."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.to(torch.promote_types(x.dtype, torch.float32))
        return self.weight * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)).to(x.dtype)


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return torch.cat([first * angles.cos() - second * angles.sin(), first * angles.sin() + second * angles.cos()], -1).to(x.dtype)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = RmsNorm(), RmsNorm()
        self.q, self.k, self.v, self.o, self.gate, self.up = (
            nn.Linear(WIDTH, width, bias=False) for width in (WIDTH, KEY_HEADS * HEAD, KEY_HEADS * HEAD, WIDTH, HIDDEN, HIDDEN)
        )
        self.down = nn.Linear(HIDDEN, WIDTH, bias=False)

    def forward(self, x: Tensor, angles: Tensor, cache: tuple[Tensor, ...]) -> Tensor:
        normed = self.attention_norm(x)
        q, k, v = (each(normed).unflatten(-1, (-1, HEAD)) for each in (self.q, self.k, self.v))
        q, k, v = (each.transpose(1, 2) for each in (rotated(q, angles), rotated(k, angles), v))
        if cache:
            cache[0][:, :, -1:], cache[1][:, :, -1:] = k, v
            k, v = cache
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=len(cache) == 0, enable_gqa=True)
        x = x + self.o(attended.transpose(1, 2).flatten(2))
        normed = self.mlp_norm(x)
        return x + self.down(functional.silu(self.gate(normed)) * self.up(normed))


class Llama(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.embedding, self.layers = nn.Embedding(VOCABULARY, WIDTH), nn.ModuleList(Layer() for _ in range(layers))
        self.norm, self.head = RmsNorm(), nn.Linear(WIDTH, VOCABULARY, bias=False)

    def forward(self, tokens: Tensor, *cache: Tensor) -> Tensor:
        """With each layer's keys and values as a cache, each sequence has one token, which goes in the cache's last place."""
        end = cache[0].size(2) if cache else tokens.size(1)
        places = torch.arange(end - tokens.size(1), end, device=tokens.device)
        angles = places[:, None, None] * 500000 ** -(torch.arange(0, HEAD, 2, device=tokens.device) / HEAD)
        x = self.embedding(tokens)
        for place, layer in enumerate(self.layers):
            x = layer(x, angles, cache[2 * place : 2 * place + 2])
        return self.head(self.norm(x))
