"""The shipped workflow's own steps, run on two checkouts."""
import hashlib
import shutil

import yaml

from support import programs, stories

WORKFLOW = yaml.safe_load((programs.ROOT / ".github/workflows/regenerate.yml").read_text())
STEPS = {step.get("name"): step.get("run") for step in WORKFLOW["jobs"]["regenerate"]["steps"]}
CHOICES = {**stories.SMALL, "TARGETS": "cpu,gfx942", "FUNCTIONS": "copy", "BASE": "HEAD^"}
ENTRY = "instances:\n  - {{algorithm: elementwise/stream, fn: copy, type: [f32, f16], block: {}}}\n"


def digests(build):
    """Of what is generated and built, but for Ninja's notes and what holds this folder's path."""
    made = [path for path in (build / "generated").rglob("*")
            if path.is_file() and path.suffix != ".pch" and path.name not in ("rules.ninja", ".ninja_log", ".ninja_deps")]
    return {str(path.relative_to(build)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in [*made, build / "lib/libkiln.so", build / "bin/kiln"]}


class Workflow(stories.Case):
    def step(self, name, checkout, **environment):
        self.assertEqual(set(CHOICES), set(WORKFLOW["env"]))
        return self.shell(STEPS[name], cwd=checkout, GITHUB_STEP_SUMMARY=self.folder / "summary",
                          **{**CHOICES, **environment})

    def cache_counts(self, checkout):
        lines = self.call("ccache", "--print-stats", CCACHE_DIR=checkout / "build/ccache").stdout.splitlines()
        return {line.split()[0]: int(line.split()[1]) for line in lines}

    def test_it_builds_the_same_bytes_anywhere_and_shows_a_change(self):
        first = self.repository("kiln")
        for block in (384, 640):
            self.write("kiln/specs/mine.yaml", ENTRY.format(block))
            self.git(first, "add", ".")
            self.git(first, "commit", "-m", "Change a block")
        self.step("Build", first)
        self.assertTrue(list(first.glob("build/kiln-*.tar.gz")))
        self.assertEqual(self.step("Show what changed", first).stdout.splitlines(), [
            "+ elementwise_stream_copy_f32_b640_e16_v4\tgfx942\tmine.yaml:2:5",
            "- elementwise_stream_copy_f32_b384_e16_v4\tgfx942\tmine.yaml:2:5",
            "1 added, 1 removed"])
        self.assertIn("1 added", (self.folder / "summary").read_text())
        for base in ("0" * 40, "1" * 40):  # of a first push, and of a forced one
            self.assertRegex(self.step("Show what changed", first, BASE=base).stdout,
                             r"^There is no earlier revision to compare with.\n[1-9]\d* added, 0 removed\n$")

        self.prefix = first / "build"
        rows = self.installed("list")
        self.assertEqual({(row["target"], row["function"]) for row in rows}, {("cpu", "copy"), ("gfx942", "copy")})
        for row in rows:
            self.assertTrue(row["general"] or row["op"] == "elementwise" and " type=f32 " in row["parameters"], row)

        # Compiled afresh in another folder, and then from the first one's cache.
        self.git(self.folder, "clone", first, "else where/é")
        second = self.folder / "else where/é"
        self.step("Build", second, CCACHE_DISABLE="1", LC_ALL="POSIX", TZ="Asia/Tokyo")
        self.assertEqual(digests(first / "build"), digests(second / "build"))
        shutil.rmtree(second / "build")
        shutil.copytree(first / "build/ccache", second / "build/ccache")
        before = self.cache_counts(second)
        self.step("Build", second)
        after = self.cache_counts(second)
        self.assertGreater(after["direct_cache_hit"] - before["direct_cache_hit"], len(rows))
        self.assertEqual(digests(first / "build"), digests(second / "build"))
