"""What the checked build can say of the speed of AMD's GEMM and convolution kernels."""
import csv
import re

from support import programs

LAST = "@0,2,3,1"
CONVOLUTIONS = {"conv_fwd": ("x", "w"), "conv_bwd_data": ("dy", "w", "dx"), "conv_bwd_weight": ("x", "dy", "dw")}
SHAPES = {"x": "4x64x8x8", "w": "64x64x3x3", "y": "4x64x6x6"}


def problem_for(name):
    """A small problem with several steps, that an instance takes."""
    kind = re.search("_(f16|bf16|i8)_", name)[1]
    op = re.match("gemm|conv_fwd|conv_bwd_data|conv_bwd_weight", name)[0]
    if op == "gemm":
        a, b = ("@1,0" if "_am_" in name else ""), ("@1,0" if "_bk_" in name else "")
        return f"gemm a={kind}:64x256{a} b={kind}:256x128{b}"
    return " ".join([op, *(f"{tensor}={kind}:{SHAPES[tensor[-1]]}{LAST}" for tensor in CONVOLUTIONS[op])])


class BankConflicts(programs.Case):
    def names(self, target, pattern):
        return [row["name"] for row in self.kiln_json(f"list --target {target}")
                if re.match(pattern, row["name"]) and "_df32" not in row["name"]]

    def conflicts(self, device, problem, name):
        done = self.kiln(f"run {problem} --device {device} --instance {name}", STAND_IN_BANKS="1",
                         LD_LIBRARY_PATH=programs.BUILD / "tests/sim")
        return int(re.search(rf"{name}_run: [1-9]\d* accesses to LDS, (\d+) cycles", done.stderr)[1])

    def test_the_kernels_for_amd_have_none(self):
        for device, target in (("hip:0", "gfx942"), ("hip:1", "gfx1100")):
            names = self.names(target, r"\w+_amd_(f16|bf16|i8)_")
            self.assertGreater(len(names), 3)
            for name in names:
                self.assertEqual(self.conflicts(device, problem_for(name), name), 0, name)

    def test_the_portable_kernel_has_some(self):
        name = self.names("gfx942", r"gemm_matrix_b?f16_a._b._(?!.*batch)")[0]
        self.assertGreater(self.conflicts("hip:0", problem_for(name), name), 0)


class Xcds(programs.Case):
    def test_every_kind_of_product_is_right_on_eight(self):
        for problem in ("gemm a=f16:3x200x64 b=f16:64x264", "gemm a=f32:70x4000 b=f32:4000x70",
                        f"conv_fwd x=f16:9x16x12x12{LAST} w=f16:72x16x3x3{LAST}",
                        "grouped_gemm a=bf16:300x64 b=bf16:3x64x136@0,2,1 offsets=i32:3",
                        "grouped_gemm a=f16:136x96@1,0 b=f16:96x264 offsets=i32:3"):
            [answer] = self.kiln_json(f"explain {problem} --target gfx942")
            names = [row["name"] for row in answer["instances"] if row["supported"]]
            for name in {*names[:2], names[-1]}:
                self.kiln(f"run {problem} --device hip:0 --verify --instance {name}", STAND_IN_UNITS="304",
                          LD_LIBRARY_PATH=programs.BUILD / "tests/sim")


class OddSizes(programs.Case):
    def test_a_copy_keeps_them_on_the_fast_kernel(self):
        names = [row["name"] for row in self.kiln_json("list gemm --target gfx942")]
        name = next(name for name in names if re.match(r"gemm_amd_b?f16_a._b._(?!.*split)", name))
        kind, a, b = name.split("_")[2], "@1,0" * ("_am_" in name), "@1,0" * ("_bk_" in name)
        estimates = []
        for size in (4104, 4101):
            [answer] = self.kiln_json(f"explain gemm a={kind}:{size}x{size}{a} b={kind}:{size}x{size}{b} --target gfx942")
            [row] = [row for row in answer["instances"] if row["name"] == name]
            self.assertTrue(row["supported"], row)
            estimates.append(row["estimate_us"])
        self.assertTrue(estimates[0] < estimates[1] < 1.3 * estimates[0], estimates)
        self.kiln(f"run gemm a={kind}:2x301x133{a.replace('1,0', '0,2,1')} b={kind}:133x267{b} --device hip:0 --verify --instance {name}",
                  LD_LIBRARY_PATH=programs.BUILD / "tests/sim")


class Counts(programs.Case):
    def test_a_step_has_its_tiles_mmas_and_nothing_that_stalls(self):
        with (programs.BUILD / "generated/loops_gfx942.tsv").open() as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if row["instance"].startswith("gemm_amd")]
        self.assertGreater(len(rows), 5)
        for row in rows:
            m, n = map(int, re.search(r"_t(\d+)x(\d+)", row["instance"]).groups())
            # Four waves, and four instructions of 16 x 16 along a step.
            self.assertEqual(int(row["matrix"]), m * n // 256, row)
            if "direct" not in row["instance"]:
                self.assertEqual([row["scalar_loads"], row["branches"], row["full_waits"]], ["0", "0", "0"], row)
