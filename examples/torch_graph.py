"""Runs a fused linear layer on PyTorch's tensors, inside a CUDA graph."""
import torch

import kiln

x = torch.randn(512, 1024, dtype=torch.bfloat16, device="cuda")
weight = torch.randn(2048, 1024, dtype=torch.bfloat16, device="cuda") / 32
bias = torch.randn(2048, dtype=torch.bfloat16, device="cuda")

# The first call plans and loads a kernel, so it comes before the capture.
kiln.gemm(x, weight.T, bias=bias, epilogue="relu")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = kiln.gemm(x, weight.T, bias=bias, epilogue="relu")

for _ in range(3):
    x.normal_()
    graph.replay()
    expected = torch.relu(x.double() @ weight.double().T + bias.double())
    torch.testing.assert_close(y.double(), expected, rtol=2**-8, atol=1e-3)
print("3 replays agree with PyTorch")
