"""What users made with release 0.1.0 works, unchanged, with today's Kiln."""
import gzip
import hashlib
import json
import pathlib
import re
import shutil
from typing import Any

import numpy as np
import yaml

from support import programs, stories

FROZEN = pathlib.Path(__file__).parent / "0.1.0"
PACK = "--pack build/mine.so"
GPU = ["-nogpulib", "-ffreestanding"]
FLAGS = {
    "cpu": ["-DKILN_LEVEL=generic", "-DKILN_VECTOR_BYTES=16"],
    "gfx942": ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-DKILN_WAVE=64", "-DKILN_MATRIX_CDNA3", *GPU],
    "sm_90a": ["--target=nvptx64-nvidia-cuda", "-march=sm_90a", "-DKILN_WAVE=32", "-DKILN_MATRIX_HOPPER", *GPU]}


def instances_in(manifest: str) -> set[tuple[str, str]]:
    """Each instance's name, with each target or instruction set that has it."""
    rows = [line.split("\t") for line in manifest.splitlines() if not line.startswith("#")]
    return {(row[0], build) for row in rows for build in row[1].split(",")}


class Files(programs.Case):
    def test_they_are_unchanged(self) -> None:
        digest = hashlib.sha256()
        for path in sorted(FROZEN.rglob("*")):
            if path.is_file() and path.name != "README.md":
                digest.update(f"{path.relative_to(FROZEN)}\0".encode() + path.read_bytes())
        self.assertEqual(digest.hexdigest()[:16], "85b2f8a28cf6949f")


class Names(programs.Case):
    def check_instances(self, specs: pathlib.Path) -> None:
        released = instances_in(gzip.decompress((FROZEN / "instances.tsv.gz").read_bytes()).decode())
        self.call(programs.BUILD / "bin/kiln-gen", "--specs", specs, "--out=out")
        gone = released - instances_in((self.folder / "out/manifest.tsv").read_text())
        self.assertFalse(sorted(gone)[:20], f"{len(gone)} of {len(released)} are gone")

    def test_no_instance_is_gone(self) -> None:
        self.check_instances(programs.ROOT / "specs")

    def test_the_released_specs_give_the_same_instances(self) -> None:
        self.check_instances(FROZEN / "specs")

    def test_no_header_has_lost_a_name(self) -> None:
        for header, target, *names in map(str.split, (FROZEN / "names.txt").read_text().splitlines()):
            with self.subTest(header=header, target=target):
                text = self.call("clang-22", "-std=gnu2x", "-Iinclude", "-Iinstances", *FLAGS[target], "-E", "-dD",
                                 "-xc", "-", stdin=f'#include "{header}"\n', cwd=programs.ROOT).stdout
                self.assertEqual(set(names) - set(re.findall(r"\w+", text)), set())


class Data(programs.Case):
    def test_each_record_of_a_tuning_file_decides_its_problem(self) -> None:
        text = (FROZEN / "tuning.yaml").read_text()
        [tuned] = yaml.safe_load(text)["tuned"]
        [cpu] = [row for row in self.kiln_json("devices") if row["device"] == "cpu"]
        # Records count only on the model that they were measured on.
        self.write("tuning.yaml", text.replace(json.dumps(tuned["model"]), json.dumps(cpu["model"])))
        self.assertEqual(len(tuned["records"]), 10)
        for record in tuned["records"]:
            [answer] = self.kiln_json("explain --device cpu/generic", record["problem"], KILN_TUNING="tuning.yaml")
            self.assertEqual((answer["picked"], answer["layer"]), (record["instance"], "tuning"))

    def test_each_line_of_a_workload_has_an_instance(self) -> None:
        for path in (FROZEN / "workloads").iterdir():
            lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
            answers = self.kiln_json("explain --device cpu -f", path)
            self.assertEqual(len([answer for answer in answers if answer["picked"]]), len(lines), path)


class Programs(stories.Case):
    def test_the_examples_run_with_either_header(self) -> None:
        """With the released kiln.h, each is the program that a user built before upgrading."""
        self.install()
        library = [f"-L{self.prefix}/lib", f"-Wl,-rpath,{self.prefix}/lib", "-lkiln", "-lm"]
        for include in (FROZEN / "include", self.prefix / "include"):
            for compiler, source, *more in (
                    ("cc", "first.c"), ("c++", "gemm.cpp"), ("mpicc", "synchronised_batchnorm.c"),
                    ("cc", "hip_stream.c", "-D__HIP_PLATFORM_AMD__", "-lamdhip64")):
                self.call(compiler, "-Wall", "-Wextra", "-Werror", f"-I{include}", FROZEN / "examples" / source,
                          "-o", pathlib.Path(source).stem, *library, *more)
            self.assertIn("first pixel 0 40 80\n", self.bare(self.folder / "first"))
            self.assertEqual(self.bare(self.folder / "gemm"), "d is 0 6 5 12\n")
            ranks = self.call("mpirun", "-n", 2, "./synchronised_batchnorm", **programs.OPEN_MPI)
            self.assertIn("2 ranks against one process: 0 values differ", ranks.stdout)


class PackCase(stories.Case):
    def build_pack(self, name: str) -> str:
        self.install()
        shutil.copytree(FROZEN / name, self.folder, dirs_exist_ok=True)
        return str(self.build(self.folder, f"-DCMAKE_PREFIX_PATH={self.prefix}").stdout)

    def check_passes(self, instance: str, device: str = "cpu") -> None:
        rows: list[dict[str, Any]] = self.installed(f"selftest {PACK} --device {device} --instance {instance}")
        self.assertEqual([(row["result"], row["accepted"] > 0) for row in rows], [("passed", True)])


class ExamplePack(PackCase):
    def test_its_function_tile_and_algorithm_work(self) -> None:
        self.build_pack("examples/pack")
        self.check_passes("elementwise_cpu_flat_add_u4")
        self.check_passes("elementwise_cpu_tiled_scale_f32_t32x32")
        np.save(self.folder / "x.npy", np.array([3, -1], np.float32))
        self.installed(f"run {PACK} elementwise fn=softsign_scale x=x.npy alpha=4 --out y=y.npy")
        np.testing.assert_array_equal(np.load(self.folder / "y.npy"), [3, -2])


class ConvPack(PackCase):
    def test_its_algorithm_passes_the_self_test(self) -> None:
        self.build_pack("conv_pack")
        self.check_passes("conv_fwd_direct_copy")


class ElementwiseStreamPack(PackCase):
    def test_it_passes_the_audit_and_on_a_gpu_the_self_test(self) -> None:
        log = self.build_pack("stream_pack")
        self.assertEqual(sorted(re.findall(r"(\w+): 2 images audited", log)), ["gfx942", "sm_90a"])
        self.assertNotIn("warning", log)
        for row in self.installed("devices"):
            if row["available"] and row["target"] in ("gfx942", "sm_90a"):
                self.check_passes("elementwise_own_relu_f16_b256_e16_v8", row["device"])
