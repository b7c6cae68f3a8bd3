"""An MMA of a type or shape that the target lacks does not compile, instead of being another."""
# ctest: builds=release
from support import programs

HOPPER = ("--target=nvptx64-nvidia-cuda -march=sm_90a --cuda-feature=+ptx80"
          " -DKILN_WAVE=32 -DKILN_MATRIX_HOPPER")
CDNA = "--target=amdgcn-amd-amdhsa -mcpu=gfx942 -DKILN_WAVE=64 -DKILN_MATRIX_CDNA3"
RDNA = "--target=amdgcn-amd-amdhsa -mcpu=gfx1100 -DKILN_WAVE=32 -DKILN_MATRIX_RDNA3"


class Types(programs.Case):
    def compile(self, target: str, header: str, code: str, status: int) -> str:
        return self.call("clang-22", *target.split(), "-std=gnu2x", "-nogpulib", "-ffreestanding",
                         "-fsyntax-only", "-DKILN_THREADS=128", f"-I{programs.ROOT}/include", "-xc",
                         "-", stdin=f'#include "kiln/kernel/{header}"\n{code}\n',
                         status=status).stderr

    def test_mma(self) -> None:
        code = "void f(kiln_mma_fragment *a, void *acc) { kiln_mma(KILN_%s, a, a, acc); }"
        self.compile(CDNA, "mma.h", code % "F32", 0)
        for target, lacking in ((HOPPER, "F32"), (HOPPER, "U8"), (CDNA, "I32"), (RDNA, "F64")):
            with self.subTest(target=target, type=lacking):
                self.assertIn("the matrix cores do not take this type",
                              self.compile(target, "mma.h", code % lacking, 1))

    def test_wgmma(self) -> None:
        code = "KILN_WGMMA(f, KILN_%s, %d, KILN_K_MAJOR, KILN_%s_MAJOR)"
        self.compile(HOPPER, "wgmma.h", code % ("I8", 64, "K"), 0)
        for arguments, cause in ((("U8", 64, "K"), "KILN_WGMMA_DEFINE_"),
                                 (("I8", 64, "MN"), "only K-major"),
                                 (("F16", 60, "K"), "no such N")):
            with self.subTest(arguments=arguments):
                self.assertIn(cause, self.compile(HOPPER, "wgmma.h", code % arguments, 1))
