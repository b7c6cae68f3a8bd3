"""For tests that follow the manual, outside the source tree."""
import json
import os
import re
import shutil
import subprocess

from support import programs

# The least that has a tuned instance, for tests that build Kiln again.
SMALL = {"TARGETS": "cpu", "LEVELS": "generic", "OPS": "elementwise", "TYPES": "f32", "FUNCTIONS": "scale"}


def block(page, language, text):
    """The one block of code in a page of the manual that has the text."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (programs.ROOT / "docs" / page).read_text(), re.M | re.S)
    [found] = [each for each in blocks if text in each]
    return found


class Case(programs.Case):
    def shell(self, script, **options):
        return self.call("bash", "-euo", "pipefail", "-c", script, **options)

    def install(self):
        """Installs the build, and moves the install."""
        self.call("cmake", "--install", programs.BUILD, "--prefix", "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")

    def installed(self, words, *more, **options):
        done = self.call(self.prefix / "bin/kiln", *words.split(), *more, "--json", **options)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def git(self, repository, *arguments):
        self.call("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments, cwd=repository)

    def repository(self, name):
        """The source as it is now, as the one commit of a new repository."""
        copy = self.folder / name
        shutil.copytree(programs.ROOT, copy, ignore=lambda folder, names: [
            name for name in names if name == "__pycache__"
            or folder == str(programs.ROOT) and re.match(r"build|\.(?!github)", name)])
        self.write(f"{name}/.gitignore", "/build/\n")
        self.git(copy, "init", "-b", "main")
        self.git(copy, "add", ".")
        self.git(copy, "commit", "-m", "Start")
        return copy

    def build(self, project, *options, target="all", **environment):
        self.call("cmake", "-S", ".", "-B", "build", "-G", "Ninja", *options, cwd=project, **environment)
        return self.call("cmake", "--build", "build", "--target", target, cwd=project, **environment)

    def bare(self, program, *arguments):
        """Runs a program with no environment, in a folder that is no home."""
        done = subprocess.run([program, *arguments], env={"HOME": os.devnull}, cwd="/", capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout


class PackCase(Case):
    """A copy of one of the example packs, beside an install that lies in HOME."""
    EXAMPLE = ""
    HOME = "home"

    def setUp(self):
        super().setUp()
        self.install()
        self.prefix = self.prefix.rename(self.folder / self.HOME)
        shutil.copytree(self.prefix / "share/doc/kiln/examples" / self.EXAMPLE, self.folder, dirs_exist_ok=True)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))

    def rebuild(self, *settings, **options):
        self.call("cmake", "-S", ".", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}", *settings)
        return self.call("cmake", "--build", "build", **options).stdout

    def refusal(self, *more):
        return self.call(self.prefix / "bin/kiln-gen", "--pack", "--specs=specs", "--algorithms=instances", "--dry-run",
                         *more, status=2).stderr
