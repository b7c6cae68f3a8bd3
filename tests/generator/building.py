"""The default build's picks, and a user's edit of the specs in a copy of the source."""
import collections
import itertools
import re
import shutil

import numpy as np

from support import comgr, programs

SOFTSIGN = """\
functions:
  softsign_scale:
    inputs: [x]
    scalars: [alpha]
    outputs:
      y: alpha * x / (1 + abs(x))
    type: [f32]
"""


class Picks(programs.Case):
    def test_no_workload_falls_to_a_general_instance(self):
        listed = self.kiln_json("list")
        for target in {row["target"] for row in listed}:
            general = {row["name"] for row in listed if row["general"]}
            for path in (programs.ROOT / "workloads").glob("*_cpu.txt" if target == "cpu" else "*_gpu.txt"):
                for answer in self.kiln_json(f"explain --target {target} -f", path):
                    # Mixed types are the general elementwise instance's job.
                    if not (path.name.startswith("ordinary") and answer["problem"].startswith("elementwise")):
                        self.assertNotIn(answer["picked"], general, answer["problem"])


class OtherTargets(programs.Case):
    """The checked build leaves these out. Their matrix cores are all that kernels see differently."""

    def test_their_matrix_instances_compile(self):
        self.write("specs/matrix.yaml", (programs.ROOT / "specs/gemm/matrix.yaml").read_bytes())
        self.generate("--out", "out", "--catalogue=sample", "--targets=sm_80,gfx90a,gfx950,gfx1201")
        shutil.copy(programs.BUILD / "generated/rules.ninja", self.folder / "out")
        log = self.call("ninja", "-C", "out").stdout
        self.assertEqual(len(re.findall(r": [1-9]\d* images audited", log)), 4, log)
        self.assertNotIn("warning", log)
        comgr.check_folder(self, comgr.Comgr(), self.folder / "out/obj/gfx90a")

    def test_the_kernels_for_mma_sync_compile(self):
        for family in ("gemm", "conv"):
            self.write(f"specs/{family}.yaml", (programs.ROOT / f"specs/{family}/ampere.yaml").read_bytes())
        self.generate("--out", "out", "--catalogue=sample", "--targets=sm_80")
        shutil.copy(programs.BUILD / "generated/rules.ninja", self.folder / "out")
        self.assertNotIn("warning", self.call("ninja", "-C", "out").stdout)
        images = [path for path in self.folder.glob("out/obj/sm_80/*_ampere_*.ptx") if ".cubin" not in path.name]
        self.assertEqual({path.name.split("_ampere")[0] for path in images}, {"gemm", "conv_fwd", "conv_bwd_data", "conv_bwd_weight"})
        for path in images:
            for instruction in ("mma.sync", "ldmatrix", "cp.async.cg"):
                self.assertIn(instruction, path.read_text(), path.name)

    def test_each_target_compiles_what_is_its_own(self):
        self.write("specs/x.yaml", """instances:
  - algorithm: gemm/amd
    <<: {type: bf16, a_vector_dim: k, b_vector_dim: n, tile: 64x64x64}
    lanes: [32, 64]
    variants: [{}, {direct: true, b_vector_dim: k, targets: cdna4}]
  - {algorithm: gemm/matrix_scaled, type: f8e4m3, tile: 64x64x64, targets: ada}
  - {algorithm: gemm/tiled, type: f16, a_vector_dim: k, b_vector_dim: n, tile: 64x64x16, targets: [gfx1030, sm_86]}
""")
        targets = "gfx908 gfx90a gfx950 gfx1030 gfx1101 gfx1151 gfx1200 gfx1201 sm_86 sm_89 sm_100 sm_120".split()
        self.generate("--out", "out", f"--targets={','.join(targets)}")
        shutil.copy(programs.BUILD / "generated/rules.ninja", self.folder / "out")
        log = self.call("ninja", "-C", "out").stdout
        self.assertCountEqual(re.findall(r"(\w+): [1-9]\d* images audited", log), targets)
        self.assertNotIn("warning", log)
        [fp8] = self.folder.glob("out/obj/sm_89/gemm_*.ptx")
        self.assertIn("m16n8k32.row.col.f32.e4m3.e4m3.f32", fp8.read_text())


class Catalogue(programs.Case):
    def test_every_target_has_its_share(self):
        self.call(programs.BUILD / "bin/kiln-gen", "--out=out")
        built = collections.defaultdict(list)
        for line in (self.folder / "out/manifest.tsv").read_text().splitlines()[1:]:
            name, builds, _ = line.split("\t")
            for build in builds.split(","):
                built[build].append(name)
        for build, least in {"gfx942": 2000, "sm_90a": 2000, "x86-64-v3": 200}.items():
            self.assertGreaterEqual(len(built[build]), least)
        for extension in ("avx512-vnni", "avx512-bf16", "amx"):
            self.assertEqual({"_cpu_dot_" in name for name in built.pop(extension)}, {True})
        ops = {row["op"] for row in self.kiln_json("list")}
        for build, op in set(itertools.product(built, ops)) - {("gfx1030", "grouped_gemm")}:  # it needs matrix cores
            self.assertTrue(any(name.startswith(op) and "general" not in name for name in built[build]), (build, op))


# ctest next: labels=slow
class Editing(programs.Case):
    def compiled(self):
        log = self.call("cmake", "--build", "build", cwd=self.source).stdout
        return sorted(set(re.findall(r"Compiling obj/(?:generic|gfx942)/(\w+)", log)))

    def test_an_edit_compiles_only_what_it_changes(self):
        self.source = self.folder / "my kiln"
        shutil.copytree(programs.ROOT, self.source, ignore=shutil.ignore_patterns("build", "build[!.]*", ".*", "specs"))
        self.write("my kiln/specs/targets.yaml", (programs.ROOT / "specs/targets.yaml").read_bytes())
        spec = ("functions: {copy: {inputs: [x], outputs: {y: x}, type: f32}}\ninstances:\n"
                "  - {algorithm: elementwise/general, fn: all}\n"
                "  - {algorithm: elementwise/cpu_general, fn: all}\n"
                "  - {algorithm: elementwise/cpu_stream, fn: all}\n")
        self.write("my kiln/specs/x.yaml", spec)
        self.call("cmake", "-B", "build", "-DKILN_TARGETS=cpu;gfx942", "-DKILN_TESTS=OFF",
                  "-DCMAKE_BUILD_TYPE=Debug", cwd=self.source)
        self.assertIn("elementwise_general_copy", self.compiled())
        self.write("my kiln/specs/x.yaml", "# a comment\n" + spec)
        self.assertEqual(self.compiled(), [])

        self.write("my kiln/specs/new/mine.yml", SOFTSIGN)
        self.assertEqual(self.compiled(), [
            "elementwise_cpu_general_softsign_scale", "elementwise_cpu_stream_softsign_scale_f32_p2048",
            "elementwise_general_softsign_scale"])
        np.save(self.folder / "x.npy", np.float32([3, -1]))
        self.call(self.source / "build/bin/kiln", "run", "elementwise fn=softsign_scale x=x.npy alpha=4",
                  "--device=cpu", "--verify", "--out=y=y.npy")
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), [3, -2])
