"""As much of libkiln as the benchmarks call."""
import ctypes as c
import types


class Operand(c.Structure):
    _fields_ = [("name", c.c_char_p), ("type", c.c_int), ("rank", c.c_int32), ("shape", c.c_int64 * 8),
                ("strides", c.c_int64 * 8), ("offset", c.c_int64), ("elements", c.c_int64),
                ("span", c.c_int64), ("same_as", c.c_int32)]


class ProblemInfo(c.Structure):
    _fields_ = [("line", c.c_char_p), ("op", c.c_char_p), ("function", c.c_char_p), ("compute", c.c_int),
                ("input_count", c.c_int32), ("output_count", c.c_int32), ("scalar_count", c.c_int32),
                ("inputs", c.POINTER(c.POINTER(Operand))), ("outputs", c.POINTER(c.POINTER(Operand))),
                ("scalar_names", c.POINTER(c.c_char_p)), ("scalars", c.POINTER(c.c_double))]


class DeviceInfo(c.Structure):
    _fields_ = [("name", c.c_char_p), ("target", c.c_char_p), ("model", c.c_char_p), ("level", c.c_char_p),
                ("units", c.c_int32), ("cache_bytes", c.c_int64)]


class PlanInfo(c.Structure):
    _fields_ = [("instance", c.c_void_p), ("workspace_bytes", c.c_size_t)]


class Candidate(c.Structure):
    _fields_ = [("instance", c.c_void_p), ("estimate_us", c.c_double), ("reserved", c.c_uint64 * 2)]


class Args(c.Structure):
    _fields_ = [("inputs", c.c_void_p * 16), ("outputs", c.c_void_p * 8), ("scalars", c.c_void_p),
                ("reserved", c.c_uint64 * 3)]


class TypeInfo(c.Structure):
    _fields_ = [("type", c.c_int), ("type_class", c.c_int), ("bits", c.c_int32)]


def tensor_of(operand, lib):
    lib.kiln_type_describe.restype = c.POINTER(TypeInfo)
    lib.kiln_type_name.restype = c.c_char_p
    kind = lib.kiln_type_describe(operand.type).contents
    return types.SimpleNamespace(
        name=operand.name.decode(), type=lib.kiln_type_name(operand.type).decode(),
        shape=operand.shape[:operand.rank], strides=operand.strides[:operand.rank], offset=operand.offset,
        span=operand.span, bits=kind.bits, bytes=min(operand.elements, operand.span) * kind.bits // 8, same_as=operand.same_as)


class Kiln:
    def __init__(self, build, device, packs=()):
        self.lib = c.CDLL(str(build / "lib/libkiln.so"))
        self.lib.kiln_last_error.restype = self.lib.kiln_problem_option.restype = c.c_char_p
        self.lib.kiln_problem_describe.restype = c.POINTER(ProblemInfo)
        self.lib.kiln_device_describe.restype = c.POINTER(DeviceInfo)
        self.lib.kiln_plan_describe.restype = c.POINTER(PlanInfo)
        self.lib.kiln_instance_describe.restype = c.POINTER(c.c_char_p)
        for pack in packs:
            self.call("kiln_pack_load", bytes(pack))
        self.device = self.make("kiln_device_open", device.encode())
        self.info = self.lib.kiln_device_describe(self.device).contents

    def call(self, function, *arguments):
        if getattr(self.lib, function)(*arguments) != 0:
            raise SystemExit(self.lib.kiln_last_error().decode())

    def make(self, function, *arguments):
        handle = c.c_void_p()
        self.call(function, *arguments, c.byref(handle))
        return handle

    def bare(self, line):
        """Enough of a problem to plan it, in any release."""
        return types.SimpleNamespace(handle=self.make("kiln_problem_parse", line.encode()))

    def parse(self, line):
        handle = self.bare(line).handle
        info = self.lib.kiln_problem_describe(handle).contents
        return types.SimpleNamespace(
            handle=handle, line=line, op=info.op.decode(), function=(info.function or b"").decode(),
            inputs=[tensor_of(each.contents, self.lib) for each in info.inputs[:info.input_count]],
            outputs=[tensor_of(each.contents, self.lib) for each in info.outputs[:info.output_count]],
            scalars={info.scalar_names[i].decode(): info.scalars[i] for i in range(info.scalar_count)},
            option=lambda key: (self.lib.kiln_problem_option(handle, key.encode()) or b"").decode())

    def sample(self, problem, place):
        """The bytes of valid values for an input such as labels, or None for any other."""
        self.lib.kiln_problem_sample.restype = c.c_bool
        if not self.lib.kiln_problem_sample(problem.handle, place, c.c_uint64(0), None):
            return None
        tensor = problem.inputs[place]
        values = bytearray(tensor.span * tensor.bits // 8)
        self.lib.kiln_problem_sample(problem.handle, place, c.c_uint64(0), (c.c_char * len(values)).from_buffer(values))
        return values

    def plans(self, problem, most, algorithm=None):
        """The best-ranked instances' plans, the registry's pick first."""
        ranked, count = (Candidate * 1024)(), c.c_size_t()
        self.call("kiln_rank", self.device, problem.handle, None, ranked, c.c_size_t(len(ranked)), c.byref(count))
        wanted = [candidate for candidate in ranked[:count.value]
                  if algorithm in (None, self.lib.kiln_instance_describe(c.c_void_p(candidate.instance))[2].decode())]
        for candidate in wanted[:most]:
            name = self.lib.kiln_instance_describe(c.c_void_p(candidate.instance))[0]
            handle = self.make("kiln_plan_named", self.device, problem.handle, None, name)
            yield types.SimpleNamespace(
                name=name.decode(), handle=handle, estimate_us=candidate.estimate_us,
                workspace_bytes=self.lib.kiln_plan_describe(handle).contents.workspace_bytes)

    def run(self, plan, args, workspace, stream):
        self.call("kiln_run", plan.handle, c.byref(args), c.c_void_p(workspace), c.c_void_p(stream))
