"""docs/ops.md, as the author of a new op follows it."""
import re
import shutil

import numpy as np

from support import stories

PACK = "--pack build/cumsum.so"
FAMILY = "instances/cumsum"


class ProjectCase(stories.PackCase):
    EXAMPLE = "op_pack"


class Example(ProjectCase):
    def test_the_op_works_in_every_command(self):
        self.shell(stories.block("ops.md", "sh", "cmake --build"), PREFIX=self.prefix)
        results = self.installed(f"selftest {PACK} cumsum --device cpu")
        self.assertEqual([row["result"] for row in results], ["passed"] * 4)

        x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
        np.save(self.folder / "x.npy", x)
        for axis in (0, 1, -1):
            self.installed(f"run {PACK} cumsum x=x.npy axis={axis} --out y=y.npy --verify")
            np.testing.assert_array_equal(np.load(self.folder / "y.npy"), x.cumsum(axis))
        wrong = self.call(self.prefix / "bin/kiln", *f"run {PACK} cumsum x=x.npy axis=3".split(), status=2)
        self.assertIn("axis=3, but x has 3 axes", wrong.stderr)

        problem = "cumsum x=f32:64x1000"
        [model] = self.installed(f"explain {PACK} --device cpu {problem}")
        self.assertEqual(model["picked"], "cumsum_cpu_simd_f32")
        self.installed(f"tune {PACK} --device cpu -o rigged.yaml --skip-estimate never {problem}",
                       **self.rigged({"cumsum_cpu_general": [1], "cumsum_cpu_simd_f32": [2]}))
        [tuned] = self.installed(f"explain {PACK} --device cpu {problem}", KILN_TUNING="rigged.yaml")
        self.assertEqual((tuned["picked"], tuned["layer"]), ("cumsum_cpu_general", "tuning"))

        shutil.copy(self.folder / "build/cumsum.so", self.folder / "again.so")
        twice = self.call(self.prefix / "bin/kiln", "list", *PACK.split(), "--pack", "again.so", status=2)
        self.assertIn("cumsum.so already has an op named cumsum", twice.stderr)

        self.edit(f"{FAMILY}/cpu_simd/kernel.c", "before += ", "before = ")
        self.call("cmake", "--build", "build")
        self.installed(f"selftest {PACK} --device cpu --instance cumsum_cpu_simd_f32", status=1)


class ForGpus(ProjectCase):
    def test_its_kernels_pass_the_audit(self):
        self.edit("CMakeLists.txt", "ALGORITHMS instances", "ALGORITHMS instances TARGETS gfx942 gfx1100 sm_90a")
        audited = re.findall(r"(\w+): 7 images audited", self.rebuild("-DKILN_STRICT_AUDIT=ON"))
        self.assertEqual(sorted(audited), ["gfx1100", "gfx942", "sm_90a"])


class Mistakes(ProjectCase):
    def test_what_a_family_lacks_is_named(self):
        for name, content, cause in [
                ("check/examples.txt", "# none yet\n", "examples.txt: it has no problem of cumsum"),
                ("check/examples.txt", "\ncumsun x=f32:4\n", 'examples.txt:2: unknown op "cumsun"'),
                ("op/ops.lua", 'return "cumsum"', "ops.lua: it must return a list of ops' names")]:
            good = (self.folder / FAMILY / name).read_text()
            self.write(f"{FAMILY}/{name}", content)
            self.assertIn(cause, self.refusal())
            self.write(f"{FAMILY}/{name}", good)
        self.edit(f"{FAMILY}/op/ops.lua", '"cumsum"', '"cumsum", "gemm"')
        self.edit(f"{FAMILY}/check/examples.txt", "cumsum x=bf16", "gemm x=bf16")
        self.assertIn("the name gemm is taken by", self.refusal())
        (self.folder / FAMILY / "op/ops.lua").unlink()
        self.assertIn("A new op needs cumsum/op/ops.lua", self.refusal())

    def test_a_missing_reference_fails_the_link(self):
        (self.folder / FAMILY / "check/reference.c").unlink()
        self.assertIn("cumsum_reference", self.rebuild(status=1))
