"""Every GPU algorithm compiles, and to the same code with its precompiled header as without."""
import re
import shutil

from support import programs


class TargetCase(programs.Case):
    def check(self, target: str) -> None:
        self.call(programs.BUILD / "bin/kiln-gen", "--out=.", f"--targets={target}")
        shutil.copy(programs.BUILD / "generated/rules.ninja", self.folder)
        statements = (self.folder / "build.ninja").read_text()
        # An instance of each kernel file, and one with a precompiled header if there is any.
        outputs = {}
        for ending in ("$", r" \|\|"):
            for output, source in re.findall(rf"^build (\S+): \w+ (instances/\S+){ending}", statements, re.M):
                outputs[(self.folder / source).read_text().splitlines()[-1]] = output
        self.assertIn("  pch = ", statements)
        self.assertGreater(len(outputs), 10)
        made = []
        for text in (statements, re.sub(r"  pch = .*\n", "", statements)):
            self.write("build.ninja", text)
            self.call("ninja", *outputs.values(), CCACHE_DISABLE="1")
            made.append({output: (self.folder / output).read_bytes() for output in outputs.values()})
        self.assertEqual([output for output in outputs.values() if made[0][output] != made[1][output]], [])


class Amd(TargetCase):
    def test_gfx942(self) -> None:
        self.check("gfx942")


class Nvidia(TargetCase):
    def test_sm_90a(self) -> None:
        self.check("sm_90a")
