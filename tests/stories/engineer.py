"""docs/packs.md, as a kernel engineer follows it."""
import json
import re
import shutil

import jsonschema
import numpy as np
import yaml

from support import programs, stories

PAGE = "packs.md"
PACK = "--pack build/mine.so"
FLAT = "instances/elementwise/cpu_flat"


class ProjectCase(stories.PackCase):
    EXAMPLE = "pack"
    # A shell and Ninja must both take this name as it is.
    HOME = "o'neil $HOME"


class Example(ProjectCase):
    # Ninja 1.11 misreads a header's path that has a quote, and then compiles everything each time.
    HOME = "my $HOME"

    def test_its_instances_are_right_and_compete(self):
        self.shell(stories.block(PAGE, "sh", "cmake --build"), PREFIX=self.prefix)
        built_in = {row["name"] for row in self.installed("list --target cpu")}
        rows = [row for row in self.installed(f"list --target cpu {PACK}") if row["name"] not in built_in]
        self.assertEqual({row["pack"] for row in rows}, {str(self.folder / "build/mine.so")})
        self.assertEqual({row["op"] for row in rows if row["general"]},
                         {"elementwise", "gemm", "grouped_gemm", "conv_fwd", "batchnorm_fwd", "batchnorm_bwd",
                          "batchnorm_infer", "layernorm_fwd", "rmsnorm_fwd", "groupnorm_fwd", "reduce"})
        foreseen = self.shell(stories.block(PAGE, "sh", "--dry-run").strip() + " --targets cpu", PREFIX=self.prefix).stdout
        self.assertEqual(set(re.findall(r"^  (\w+_\w+)", foreseen, re.M)), {row["name"] for row in rows})
        for row in rows:
            [result] = self.installed(f"selftest {PACK} --device cpu --instance {row['name']}")
            self.assertEqual(result["result"], "passed")

        np.save(self.folder / "x.npy", np.float32([3, -1]))
        self.installed(f"run {PACK} elementwise fn=softsign_scale x=x.npy alpha=4 --out y=y.npy")
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), [3, -2])
        [small] = self.installed(f"explain {PACK} --device cpu elementwise fn=add a=f32:64 b=f32:64")
        [large] = self.installed(f"explain {PACK} --device cpu elementwise fn=add a=f32:1000000 b=f32:1000000")
        self.assertRegex(small["picked"], "cpu_flat")
        self.assertIn(large["picked"], built_in)
        self.assertIn("1000000 elements are more than 65536", [row.get("reason") for row in large["instances"]])

        # A record of a pack's instance counts with the pack, and is skipped without it.
        problem = "elementwise fn=scale x=f32:64x64 perm=1,0"
        tile = "elementwise_cpu_tiled_scale_f32_t32x32"
        self.installed(f"tune {PACK} --device cpu -o tuning.yaml --skip-estimate never {problem}", **self.rigged({tile: [1]}))
        [tuned] = self.installed(f"explain {PACK} --device cpu {problem}", KILN_TUNING="tuning.yaml")
        [untuned] = self.installed(f"explain --device cpu {problem}", KILN_TUNING="tuning.yaml")
        self.assertEqual((tuned["picked"], tuned["layer"]), (tile, "tuning"))
        self.assertIn(tile, untuned["note"])

        [failed] = self.installed(f"selftest {PACK} --device cpu --instance {tile}", status=1, **self.rigged(wrong=tile))
        self.assertIn("verified  yes", self.shell(f'"$PREFIX"/bin/{failed["command"]}', PREFIX=self.prefix).stdout)

        schema = json.loads((self.folder / "build/mine_generated/spec.schema.json").read_text())
        jsonschema.validate(yaml.safe_load((self.folder / "specs/mine.yaml").read_text()), schema)

        # The self-test has problems with a tail for it, although it names no type.
        self.edit(f"{FLAT}/kernel.c", "i < mine.end", "i < mine.end / 8 * 8")
        self.call("cmake", "--build", "build")
        self.installed(f"selftest {PACK} --device cpu --instance elementwise_cpu_flat_add_u1", status=1)

        self.write("specs/later.yaml", "instances: [{algorithm: elementwise/cpu_flat, fn: relu, unroll: 2}]")
        log = self.call("cmake", "--build", "build").stdout
        self.assertEqual(set(re.findall(r"Compiling obj/generic/(\w+)", log)), {"elementwise_cpu_flat_relu_u2"})


class ForGpus(ProjectCase):
    def test_a_new_algorithm_is_compiled_and_audited(self):
        own = self.folder / "instances/elementwise/own"
        shutil.copytree(self.prefix / "share/kiln/instances/elementwise/stream", own)
        self.write("specs/mine.yaml", "instances: [{algorithm: elementwise/own, fn: relu, type: f16}]")
        self.edit("CMakeLists.txt", "ALGORITHMS instances", "ALGORITHMS instances TARGETS gfx1201 sm_80")
        self.assertEqual(re.findall(r"(\w+): 1 images audited", self.rebuild()).count("gfx1201"), 1)
        if "sm_80" not in {row["target"] for row in self.installed("list")}:
            done = self.call(self.prefix / "bin/kiln", "list", *PACK.split(), status=2)
            self.assertIn("it has instances only for gfx1201, sm_80, and this Kiln was built for cpu", done.stderr)


class Mistakes(ProjectCase):
    def test_an_algorithms_mistake_is_named(self):
        good = (self.folder / FLAT / "algorithm.lua").read_text()
        for old, new, cause in [
                ("kernels =", "kernel =", 'has an unknown key "kernel" (did you mean "kernels"?)'),
                ('"cpu"', '"gpu"', 'a GPU algorithm needs "threads"'),
                ('"integer"', '"int"', 'in parameter 2, "kind" must be one of function, type, integer'),
                ('"function"', '"choice"', 'parameter 1 is a choice, so it needs "choices"'),
                ('"function"', '"type", per_tensor = true', 'one of the kind "function" must come before it'),
                ('"u"', '"u;"', 'the tag "u;" may have only letters'),
                ("default = 1", 'default = "one"', '"default" must be a number, but it is string'),
                ("most = 8", 'most = "8"', '"most" must be a number, but it is string'),
                ("runs_on =", 'frames = { "gone.c" }, runs_on =', "it needs gone.c, which is missing"),
                ("return {", "return {,", "algorithm.lua:2: unexpected symbol")]:
            self.write(f"{FLAT}/algorithm.lua", good.replace(old, new))
            self.assertRegex(self.refusal(), f"^{FLAT}.*{re.escape(cause.removeprefix('algorithm.lua'))}")

    def test_a_folders_mistake_is_named(self):
        folder = self.folder / FLAT
        for name, cause in [("elementwise/stream", "there is already an algorithm elementwise/stream"),
                            ("elemntwise/flat", 'unknown op "elemntwise" (did you mean "elementwise"?)'),
                            ("flat", "an algorithm's folder is OP/NAME")]:
            (self.folder / "instances" / name).parent.mkdir(exist_ok=True)
            folder = folder.rename(self.folder / "instances" / name)
            self.assertIn(cause, self.refusal())
        self.assertIn("cannot read gone: No such file", self.refusal("--specs=gone"))

    def test_the_build_names_a_specs_line_and_a_planners_mistake(self):
        self.write("specs/mine.yaml", "functions:\n  relu: {inputs: [x], outputs: {y: x}}\n")
        self.assertRegex(self.rebuild(status=1) + self.refusal(), 'specs/mine.yaml:2:3: function "relu" is already declared')
        self.write("specs/mine.yaml", "instances: [{algorithm: elementwise/cpu_flat, fn: add}]")
        good = (self.folder / FLAT / "plan.c").read_text()
        for old, new, cause in [("cpu_flat_planner", "planner", "undefined hidden symbol: elementwise_cpu_flat_planner"),
                                (".cost = cost,", "", "cpu_flat/plan.c: error: its planner has no .cost"),
                                ("sizeof(flat_args)", "5000", "5000 bytes passes the limit of 4096")]:
            self.write(f"{FLAT}/plan.c", good.replace(old, new))
            self.assertIn(cause, self.rebuild(status=1))

    def test_an_empty_pack_names_the_rule(self):
        self.write("specs/mine.yaml", "instances: [{algorithm: gemm/cpu_packed, sum_type: f32, micro: 6x4, tile: 96x64x64}]")
        done = self.call(self.prefix / "bin/kiln-gen", "--pack", "--specs=specs", "--levels=generic", "--out=out", status=2)
        self.assertRegex(done.stderr, 'specs/mine.yaml:1:13: gemm/cpu_packed: 0 instances\n  dropped by ".*registers')


class OtherVersion(ProjectCase):
    def test_its_pack_is_refused(self):
        self.write("specs/mine.yaml", "instances: [{algorithm: elementwise/cpu_flat, fn: add}]")
        targets = self.prefix / "lib/cmake/kiln/kiln-targets.cmake"
        stamp = re.search(r'KILN_STAMP "(.*)"', targets.read_text())[1]
        self.edit(targets, stamp, "0.0.9+0123456789ab")
        self.rebuild()
        self.assertEqual(self.call(self.prefix / "bin/kiln", "list", *PACK.split(), status=2).stderr,
                         f"kiln: build/mine.so: it was built for Kiln 0.0.9+0123456789ab, and this is Kiln {stamp}:"
                         " build it again against this one\n")
