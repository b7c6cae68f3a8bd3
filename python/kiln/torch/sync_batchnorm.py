"""BatchNorm over all the ranks of a process group, from the steps that docs/batchnorm.md describes."""

from typing import Any

import torch
from torch import Tensor, distributed
from torch.nn.modules.batchnorm import _BatchNorm

import kiln
from kiln.torch import functional


class _Synchronised(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        scale: Tensor,
        bias: Tensor,
        running_mean: Tensor | None,
        running_var: Tensor | None,
        momentum: float,
        eps: float,
        group: Any,
    ) -> Tensor:
        own = kiln.run("batchnorm_fwd", step="stats", x=x)
        states = own.new_empty(distributed.get_world_size(group), *own.shape)
        distributed.all_gather(list(states.unbind()), own, group)
        mean, inv_std, count, *_ = kiln.run(
            "batchnorm_fwd",
            step="merge",
            state=states,
            running_mean=running_mean,
            running_var=running_var,
            momentum=float(momentum),
            eps=eps,
        )
        ctx.save_for_backward(x, scale, mean, inv_std, count)
        ctx.group = group
        return kiln.run("batchnorm_fwd", step="apply", x=x, scale=scale, bias=bias, mean=mean, inv_std=inv_std)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, scale, mean, inv_std, count = ctx.saved_tensors
        dscale, dbias = kiln.run("batchnorm_bwd", step="sums", x=x, dy=dy, mean=mean, inv_std=inv_std)
        dx = None
        if ctx.needs_input_grad[0]:
            totals = torch.stack([dscale, dbias])
            distributed.all_reduce(totals, group=ctx.group)
            dx = kiln.run(
                "batchnorm_bwd",
                step="dx",
                x=x,
                dy=dy,
                scale=scale,
                mean=mean,
                inv_std=inv_std,
                dscale=totals[0],
                dbias=totals[1],
                count=count,
            )
        # The parameters' gradients stay this rank's own: DistributedDataParallel averages them.
        return dx, dscale, dbias, None, None, None, None, None


class SyncBatchNorm(_BatchNorm):
    """torch.nn.SyncBatchNorm, on the CPU too. Ranks may have batches of different sizes, or empty ones."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype)
        self.process_group = process_group

    def _next_momentum(self) -> float:
        """With no momentum, the running statistics are the mean of all the batches'."""
        if not (self.training and self.track_running_stats):
            return 0.0
        self.num_batches_tracked.add_(1)
        return 1 / float(self.num_batches_tracked) if self.momentum is None else self.momentum

    def forward(self, input: Tensor) -> Tensor:
        if input.dim() < 2 or input.size(1) != self.num_features:
            raise ValueError(f"expected an input of N x {self.num_features} x ..., and got {tuple(input.shape)}")
        momentum = self._next_momentum()
        mean, var = (self.running_mean, self.running_var) if self.track_running_stats or not self.training else (None, None)
        if self.training and distributed.is_initialized() and distributed.get_world_size(self.process_group) > 1:
            return self._synchronised(input, mean, var, momentum)
        return functional.batch_norm(input, mean, var, self.weight, self.bias, self.training or mean is None, momentum, self.eps)

    @torch.compiler.disable
    def _synchronised(self, input: Tensor, mean: Tensor | None, var: Tensor | None, momentum: float) -> Tensor:
        scale = input.new_ones(self.num_features) if self.weight is None else self.weight
        bias = input.new_zeros(self.num_features) if self.bias is None else self.bias
        return _Synchronised.apply(input, scale, bias, mean, var, momentum, self.eps, self.process_group)

    @classmethod
    def convert_sync_batchnorm(cls, module: torch.nn.Module, process_group: Any = None) -> torch.nn.Module:
        """Replaces each BatchNorm in a module. The new ones share the old ones' parameters and statistics."""
        converted = module
        if isinstance(module, _BatchNorm):
            converted = cls(module.num_features, module.eps, module.momentum, module.affine, module.track_running_stats, process_group)
            for name in "weight", "bias", "running_mean", "running_var", "num_batches_tracked":
                setattr(converted, name, getattr(module, name))
            converted.train(module.training)
        for name, child in module.named_children():
            converted.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return converted
