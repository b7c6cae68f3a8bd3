"""Kernels written with the layout layer compile to what hand indexing does."""
# ctest: builds=release
import collections
import re

from support import programs

IMAGES = programs.BUILD / "lib/layout"
Code = collections.namedtuple("Code", "instructions divides uses_scratch")


class Cost(programs.Case):
    def ptx(self, kernel):
        text = (IMAGES / f"sm_90a/{kernel}.image").read_text()
        names = re.findall(r"^\s+(?:@!?%\w+\s+)?([a-z][\w.]*)[\s;]", text, re.MULTILINE)
        return Code(len(names), any(name.startswith(("div.", "rem.")) for name in names),
                    ".local" in text)

    def amd(self, kernel):
        image = IMAGES / f"gfx942/{kernel}.image"
        listing = self.call("llvm-objdump-22", "-d", image).stdout
        names = re.findall(r"^\t(\w+)", listing[:listing.rindex("s_endpgm")], re.MULTILINE)
        notes = self.call("llvm-readelf-22", "--notes", image).stdout
        # AMD has no instruction for it: an integer division starts from a reciprocal.
        return Code(len(names), any("_rcp_" in name for name in names),
                    int(re.search(r"private_segment_fixed_size: *(\d+)", notes)[1]) > 0)

    def test_a_division_and_scratch_memory_are_noticed(self):
        for read in (self.ptx, self.amd):
            self.assertEqual(read("costly")[1:], (True, True))

    def test_there_is_no_division_and_no_scratch_memory(self):
        for read in (self.ptx, self.amd):
            for kernel in ("transpose", "gemm", "gather", "walk", "round_trip"):
                with self.subTest(kernel=kernel, target=read.__name__):
                    self.assertEqual(read(kernel)[1:], (False, False))

    def test_there_are_at_most_a_tenth_more_instructions(self):
        for read in (self.ptx, self.amd):
            for kernel in ("transpose", "gemm", "gather"):
                with self.subTest(kernel=kernel, target=read.__name__):
                    by_hand = read(f"{kernel}_by_hand").instructions
                    self.assertGreater(by_hand, 100)
                    self.assertLessEqual(read(kernel).instructions, 1.1 * by_hand)
