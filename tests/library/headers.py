"""Each header compiles alone, but for what the build and an instance's own parameters define."""
# ctest: builds=release
from __future__ import annotations

import concurrent.futures
import functools
import os
import pathlib
import re
import subprocess
from typing import NamedTuple

from support import programs

INCLUDE = programs.ROOT / "include"
INSTANCES = programs.ROOT / "instances"
ON_GPU = "-nogpulib -ffreestanding"
TARGETS = {
    "host": "",
    "cpu": "",
    "nvidia": f"--target=nvptx64-nvidia-cuda -march=sm_90a --cuda-feature=+ptx80 {ON_GPU}",
    "amd": f"--target=amdgcn-amd-amdhsa -mcpu=gfx942 {ON_GPU}",
}


class Context(NamedTuple):
    """What comes before a header: the compiler's flags, and an instance's parameters."""
    flags: str
    parameters: str = ""


ANY_INSTANCE = "#define KILN_INSTANCE alone\n#define KILN_THREADS 256\n"
BARE = [
    Context(""),
    Context(f"{TARGETS['nvidia']} -DKILN_WAVE=32 -DKILN_MATRIX_HOPPER", ANY_INSTANCE),
    Context(f"{TARGETS['amd']} -DKILN_WAVE=64 -DKILN_MATRIX_CDNA3", ANY_INSTANCE),
    Context("-DKILN_LEVEL=generic -DKILN_VECTOR_BYTES=16"),
]


@functools.cache
def includes_of(path: pathlib.Path) -> list[pathlib.Path]:
    """The files under instances/ that a file includes."""
    named = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    return [INSTANCES / name for name in named if (INSTANCES / name).is_file()]


def reached_from(path: pathlib.Path, seen: set[pathlib.Path]) -> set[pathlib.Path]:
    for header in includes_of(path):
        if header not in seen:
            seen.add(header)
            reached_from(header, seen)
    return seen


class Headers(programs.Case):
    def errors(self, header: pathlib.Path, contexts: list[Context]) -> str:
        """What the compiler says in the first context, unless the header compiles in one."""
        said = []
        for context in contexts:
            done = subprocess.run(
                ["clang-22", "-std=gnu2x", "-D_GNU_SOURCE", "-fsyntax-only", "-Werror", "-Wno-psabi",
                 *context.flags.split(), f"-I{self.folder}", f"-I{INCLUDE}", f"-I{INSTANCES}",
                 "-xc", "-"],
                input=f'{context.parameters}#include "{header}"\n', capture_output=True, text=True,
                check=False)
            if done.returncode == 0:
                return ""
            said.append(done.stderr)
        return said[0]

    def check(self, contexts: dict[pathlib.Path, list[Context]]) -> None:
        self.assertGreater(len(contexts), 20)
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            said = pool.map(self.errors, contexts, contexts.values())
            for header, errors in zip(contexts, said, strict=True):
                with self.subTest(header=str(header.relative_to(programs.ROOT))):
                    self.assertFalse(errors, errors[:1500])

    def instance_contexts(self) -> dict[pathlib.Path, list[Context]]:
        """For each header, the parameters of one instance of each source that includes it."""
        self.call(programs.BUILD / "bin/kiln-gen", "--out", self.folder, "--catalogue", "sample",
                  "--targets=cpu,sm_80,sm_90a,gfx942", "--levels=generic,x86-64-v3", "--specs",
                  programs.ROOT / "specs")
        statements = re.findall(r"^build .*: (host|cpu|nvidia|amd) ((?:instances|planners)/\S+).*\n"
                                r"((?:  \w+ = .*\n)*)", (self.folder / "build.ninja").read_text(),
                                re.MULTILINE)
        contexts: dict[pathlib.Path, list[Context]] = {}
        sources = set()
        for rule, name, variables in statements:
            parameters, _, source = (self.folder / name).read_text().rpartition("#include")
            if (rule, source) not in sources:
                sources.add((rule, source))
                flags = " ".join([TARGETS[rule], *re.findall(r"-DKILN\S+", variables)])
                for header in reached_from(self.folder / name, set()):
                    contexts.setdefault(header, []).append(Context(flags, parameters))
        return contexts

    def test_a_header_that_needs_its_includer_is_noticed(self) -> None:
        self.assertIn("RUN", self.errors(self.write("needy.h", "enum { TWO = 2 * RUN };\n"), BARE))

    def test_public_headers(self) -> None:
        self.check(dict.fromkeys(sorted(INCLUDE.rglob("*.h")), BARE))

    def test_headers_of_instances(self) -> None:
        contexts = self.instance_contexts()
        # Only released packs include it, from instances with `type` and `sum_type`.
        typed = f"{ANY_INSTANCE}#define TYPE KILN_F16\ntypedef float sum_t;\n"
        contexts[INSTANCES / "common/matrix.h"] = [Context(BARE[1].flags, typed)]
        self.check({header: contexts.get(header, BARE)
                    for header in sorted(INSTANCES.rglob("*.h"))})
