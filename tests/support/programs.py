"""Running the built programs, each test in a folder of its own."""
import atexit
import functools
import json
import os
import pathlib
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("KILN_BUILD", ROOT / "build"))
# Open MPI must run in a container, as root, on any number of cores.
OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_plm": "isolated",
            "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_btl_vader_single_copy_mechanism": "none"}


@functools.cache
def rigging():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-I", ROOT / "include",
                    ROOT / "tests/command/rigged.c", "-o", f"{folder.name}/rigged.so"], check=True)
    return folder.name


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def call(self, program, *arguments, status=0, cwd=None, stdin=None, **environment):
        done = subprocess.run([program, *map(str, arguments)], cwd=cwd or self.folder, input=stdin,
                              env={**os.environ, **environment}, capture_output=True, text=True,
                              errors="replace")
        self.assertEqual(done.returncode, status, f"{arguments}\n{done.stdout}{done.stderr}")
        return done

    def kiln(self, words, *more, **options):
        return self.call(BUILD / "bin/kiln", *words.split(), *more, **options)

    def kiln_json(self, words, *more, **options):
        lines = self.kiln(words, *more, "--json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def refused(self, words, cause, *more):
        self.assertIn(cause, self.kiln(words, *more, status=2).stderr)

    def rigged(self, times=None, **faults):
        """The environment in which instances take these times: see command/rigged.c."""
        script = " ".join(f"{name}={','.join(map(str, each))}" for name, each in (times or {}).items())
        return {"LD_PRELOAD": f"{rigging()}/rigged.so", "RIGGED_TIMES": script,
                "ASAN_OPTIONS": "protect_shadow_gap=0:verify_asan_link_order=0",
                **{f"RIGGED_{fault.upper()}": value for fault, value in faults.items()}}

    def ranked(self, problem):
        [answer] = self.kiln_json(f"explain {problem} --device cpu")
        return [row["name"] for row in answer["instances"] if row["supported"]]

    def generate(self, *arguments, **options):
        """Runs kiln-gen on Kiln's targets and functions, and on the folder `specs`."""
        for name in ("targets.yaml", "functions.yaml"):
            self.write(f"base/{name}", (ROOT / "specs" / name).read_bytes())
        return self.call(BUILD / "bin/kiln-gen", "--specs", "base", "--specs", "specs", *arguments,
                         **options)
