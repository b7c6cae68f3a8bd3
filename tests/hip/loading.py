"""Opening libamdhip64: the real one, and ones that cannot serve."""
# ctest: builds=release,checked
import os
import unittest

from support.programs import Case


def reason_for_no_hip(case, **environment):
    [row] = [row for row in case.kiln_json("devices", **environment) if row["device"].startswith("hip")]
    case.assertFalse(row["available"])
    case.assertIn(row["reason"], case.kiln("devices", **environment).stdout)
    return row["reason"]


@unittest.skipIf(os.path.exists("/dev/kfd"), "there is an AMD GPU")
class RealLibrary(Case):
    def test_it_has_every_function_and_finds_no_gpu(self):
        # hipInit is called only once all the others are bound.
        self.assertRegex(reason_for_no_hip(self), r"^hip: the driver found no usable GPU: \w.+ \(error 10[01]\)$")

    def test_auto_is_the_cpu(self):
        done = self.kiln("run elementwise fn=relu x=f32:100 --verify", KILN_LOG="1", CUDA_VISIBLE_DEVICES="")
        self.assertIn(" on cpu, ", done.stderr)

    def test_naming_it_gives_the_reason(self):
        self.refused("run elementwise fn=relu x=f32:100 --device hip:0", "found no usable GPU")


class UnfitLibrary(Case):
    def build(self, name, *flags):
        self.call("cc", "-shared", self.write("empty.c", "int unused;\n"), "-o", name, *flags)

    def test_a_missing_function_is_named(self):
        self.build("libamdhip64.so.7")
        self.assertEqual(reason_for_no_hip(self, LD_LIBRARY_PATH=str(self.folder)),
                         "hip: the driver is too old: it has no hipGetDeviceProperties")

    @unittest.skipIf(os.path.exists("/opt/rocm/lib"), "ROCm's own would be opened")
    def test_a_missing_dependency_is_named(self):
        self.build("libneeded.so")
        for suffix in (".7", ".6", ".5", ""):
            self.build(f"libamdhip64.so{suffix}", "-L.", "-Wl,--no-as-needed", "-lneeded")
        (self.folder / "libneeded.so").unlink()
        self.assertIn("cannot load its library: libneeded.so",
                      reason_for_no_hip(self, LD_LIBRARY_PATH=str(self.folder)))
