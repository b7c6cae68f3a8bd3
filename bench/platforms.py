"""Tensors, timers and the streaming ceiling: PyTorch's on a GPU, NumPy's on the CPU."""
import ctypes
import time


class Gpu:
    def __init__(self, name):
        import torch

        torch.cuda.set_device(int(name.split("/")[0].split(":")[1]))
        torch.backends.cudnn.benchmark = True
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        # The default stream cannot be captured.
        torch.cuda.set_stream(torch.cuda.Stream())
        self.torch = torch
        self.types = {"f64": torch.float64, "f32": torch.float32, "f16": torch.float16,
                      "bf16": torch.bfloat16, "i32": torch.int32, "i8": torch.int8, "i64": torch.int64,
                      "u8": torch.uint8, "bool": torch.bool, "f8e4m3": torch.float8_e4m3fn, "f8e5m2": torch.float8_e5m2,
                      "f8e4m3fnuz": torch.float8_e4m3fnuz, "f8e5m2fnuz": torch.float8_e5m2fnuz,
                      "e8m0": torch.float8_e8m0fnu}
        self.peer, self.sample_us = f"PyTorch {torch.__version__}", 2e3

    def tensor(self, like):
        if like.type not in self.types:
            # PyTorch has no strides for 4-bit elements, so these are only their bytes.
            bytes_ = (like.offset + like.span + 1) // 2
            return self.torch.randint(256, [bytes_], dtype=self.torch.uint8, device="cuda")[like.offset // 2:]
        flat = self.torch.empty(like.offset + like.span, device="cuda").uniform_(-2, 2)
        flat = flat.exp2() if like.type == "e8m0" else flat
        return flat.to(self.types[like.type]).as_strided(like.shape, like.strides, like.offset)

    def address(self, tensor):
        return tensor.data_ptr()

    def upload(self, tensor, values):
        flat = self.torch.frombuffer(values, dtype=tensor.dtype)
        tensor.as_strided([len(flat)], [1]).copy_(flat)

    def stream(self):
        return self.torch.cuda.current_stream().cuda_stream

    def to_host(self, tensor):
        return tensor.double().cpu().numpy()

    def timer(self, work):
        """A function that gives the microseconds of `work`, replayed as a graph."""
        cuda = self.torch.cuda
        work()
        graph, start, stop = cuda.CUDAGraph(), cuda.Event(True), cuda.Event(True)
        # Not cuda.graph(), which collects garbage and empties PyTorch's cache each time.
        graph.capture_begin()
        work()
        graph.capture_end()

        def sample():
            # The first replay hides the time that it takes to enqueue the second.
            graph.replay()
            start.record()
            graph.replay()
            stop.record()
            stop.synchronize()
            return start.elapsed_time(stop) * 1e3

        return sample

    def ceilings(self, build):
        a, b, y = self.torch.rand(3, 1 << 27, device="cuda")
        return 12 << 27, [lambda: self.torch.add(a, b, out=y)]


class Cpu:
    def __init__(self):
        import numpy

        self.numpy = numpy
        self.random = numpy.random.default_rng(0)
        # NumPy has no bf16, so its bits go in an integer.
        self.types = {"f64": "f8", "f32": "f4", "f16": "f2", "bf16": "u2", "i32": "i4", "i8": "i1", "i64": "i8",
                      "u8": "u1", "bool": "?"}
        self.peer, self.sample_us = f"NumPy {numpy.__version__}", 20e3

    def flat(self, kind, count, offset=0):
        dtype = self.numpy.dtype(self.types[kind])
        raw = self.numpy.empty((count + offset) * dtype.itemsize + 256, "u1")
        start = -raw.ctypes.data % 256 + offset * dtype.itemsize
        flat = raw[start:start + count * dtype.itemsize].view(dtype)
        values = self.random.random(count, "f4") * 4 - 2
        flat[:] = values.view("u4") >> 16 if kind == "bf16" else values
        return flat

    def tensor(self, like):
        flat = self.flat(like.type, like.span, like.offset)
        strides = [stride * flat.itemsize for stride in like.strides]
        return self.numpy.lib.stride_tricks.as_strided(flat, like.shape, strides)

    def address(self, tensor):
        return tensor.ctypes.data

    def upload(self, tensor, values):
        ctypes.memmove(self.address(tensor), bytes(values), len(values))

    def stream(self):
        return None

    def to_host(self, tensor):
        return ((tensor.astype("u4") << 16).view("f4") if tensor.dtype == "u2" else tensor).astype("f8")

    def timer(self, work):
        def sample():
            start = time.perf_counter()
            work()
            return (time.perf_counter() - start) * 1e6

        work()
        return sample

    def ceilings(self, build):
        library, count = ctypes.CDLL(str(build / "lib/libkiln_ceiling.so")), 1 << 25
        self.arrays = [self.flat("f32", count) for _ in range(3)]
        arguments = [ctypes.c_void_p(self.address(array)) for array in self.arrays] + [ctypes.c_int64(count)]
        return 12 * count, [lambda: library.ceiling_add(*arguments),
                            lambda: library.ceiling_add_bypassing_cache(*arguments)]


class TorchCpu(Cpu):
    """The same memory, seen as PyTorch's tensors."""

    def __init__(self):
        import torch

        super().__init__()
        self.torch, self.peer = torch, f"PyTorch {torch.__version__}"

    def tensor(self, like):
        if like.type not in self.types:
            return self.torch.randint(256, [(like.span + 1) // 2], dtype=self.torch.uint8)
        flat = self.torch.from_numpy(self.flat(like.type, like.span, like.offset))
        return (flat.view(self.torch.bfloat16) if like.type == "bf16" else flat).as_strided(like.shape, like.strides)

    def address(self, tensor):
        return tensor.data_ptr() if self.torch.is_tensor(tensor) else super().address(tensor)

    def to_host(self, tensor):
        return tensor.double().numpy().copy()
