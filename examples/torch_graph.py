"""Runs a fused linear layer on PyTorch's tensors, inside a CUDA graph: torch_graph.py [LIBKILN]"""
import ctypes as c
import sys

import torch

kiln = c.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libkiln.so.0")
TYPES = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}


class Args(c.Structure):
    _fields_ = [("inputs", c.c_void_p * 16), ("outputs", c.c_void_p * 8), ("scalars", c.c_void_p),
                ("reserved", c.c_uint64 * 3)]


class PlanInfo(c.Structure):
    _fields_ = [("instance", c.c_void_p), ("workspace_bytes", c.c_size_t)]


kiln.kiln_last_error.restype = c.c_char_p
kiln.kiln_plan_describe.restype = c.POINTER(PlanInfo)


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(kiln.kiln_last_error().decode())


def make(function, *arguments) -> c.c_void_p:
    handle = c.c_void_p()
    check(function(*arguments, c.byref(handle)))
    return handle


def describe(tensor: torch.Tensor) -> str:
    """Its type, shape, strides and alignment, as a problem line has them."""
    shape, strides = "x".join(map(str, tensor.shape)), ",".join(map(str, tensor.stride()))
    return f"{TYPES[tensor.dtype]}:{shape}:{strides}+{tensor.data_ptr() % 256 // tensor.element_size()}"


x = torch.randn(512, 1024, dtype=torch.bfloat16, device="cuda")
weight = torch.randn(2048, 1024, dtype=torch.bfloat16, device="cuda") / 32
bias = torch.randn(2048, dtype=torch.bfloat16, device="cuda")
y = torch.empty(512, 2048, dtype=torch.bfloat16, device="cuda")

# Planning loads a kernel, so it comes before the capture.
vendor = "hip" if torch.version.hip else "cuda"
device = make(kiln.kiln_device_open, f"{vendor}:{x.device.index}".encode())
problem = make(kiln.kiln_problem_parse, f"gemm a={describe(x)} b={describe(weight.T)} d={describe(y)}"
               f" epilogue=bias_relu epilogue.bias={describe(bias)}".encode())
plan = make(kiln.kiln_plan_best, device, problem, None)
workspace = x.new_empty(kiln.kiln_plan_describe(plan).contents.workspace_bytes, dtype=torch.uint8)
args = Args(inputs=(x.data_ptr(), weight.data_ptr(), bias.data_ptr()), outputs=(y.data_ptr(),))

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    stream = torch.cuda.current_stream().cuda_stream
    check(kiln.kiln_run(plan, c.byref(args), c.c_void_p(workspace.data_ptr()), c.c_void_p(stream)))

for _ in range(3):
    x.normal_()
    graph.replay()
    expected = torch.relu(x.double() @ weight.double().T + bias.double())
    torch.testing.assert_close(y.double(), expected, rtol=2**-8, atol=1e-3)
print("3 replays agree with PyTorch")

# The graph uses the plan's kernels, so it goes first.
del graph
kiln.kiln_plan_destroy(plan)
kiln.kiln_problem_destroy(problem)
kiln.kiln_device_close(device)
