"""torch.compile(model, backend="kiln").

Kiln's layers replace PyTorch's in Dynamo's graph, where they are still whole and the same on every device. Their gradients then put
Kiln's operators in the backward graph. Inductor compiles both graphs."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._dynamo.exc import RestartAnalysis
from torch._inductor import config, list_mode_options
from torch._inductor.compile_fx import compile_fx
from torch.fx import GraphModule

from kiln.torch import reports
from kiln.torch.backend.casts import FoldCasts
from kiln.torch.backend.rewrite import Rewriter


def compile_graph(graph: GraphModule, examples: Sequence[Any], *, mode: str | None = None, options: dict[str, Any] | None = None) -> Any:
    """`mode` and `options` are Inductor's."""
    settings = list_mode_options(mode or "default") | {name.replace("-", "_"): value for name, value in (options or {}).items()}
    if not config.joint_custom_post_pass:
        settings.setdefault("joint_custom_post_pass", FoldCasts())
    rewriter = Rewriter()
    rewriter.rewrite(graph)
    try:
        # Otherwise a backward graph that fails would do so too late to go without Kiln.
        with torch._functorch.config.patch(force_non_lazy_backward_lowering=bool(rewriter.sites)):
            compiled = compile_fx(graph, examples, config_patches=settings)
    except (RestartAnalysis, torch._dynamo.exc.SkipFrame):
        raise
    except Exception as error:
        if not rewriter.sites:
            raise
        rewriter.undo(f"the graph did not compile with Kiln's operators: {type(error).__name__}: {error}")
        compiled = compile_fx(graph, examples, config_patches=settings)
    reports.report().rows.extend(rewriter.report.rows)
    reports.report().others.update(rewriter.report.others)
    return compiled
