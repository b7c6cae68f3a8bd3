"""pip builds a wheel from a git URL, and it works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from conftest import ROOT

# The least that has a tuned instance.
SMALL = {"KILN_TARGETS": "cpu", "KILN_LEVELS": "generic", "KILN_OPS": "elementwise", "KILN_TYPES": "f32", "KILN_FUNCTIONS": "scale;relu"}
PIP = sys.executable, "-m", "pip", "--disable-pip-version-check"


def call(*words, cwd="/", **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    copy = tmp_path_factory.mktemp("source") / "kiln"
    shutil.copytree(
        ROOT, copy, ignore=lambda folder, names: [name for name in names if folder == str(ROOT) and name.startswith(("build", "."))]
    )
    for words in ["init"], ["add", "."], ["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start"]:
        call("git", *words, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    call(*PIP, "wheel", "--no-build-isolation", "--no-deps", "--no-index", f"git+file://{repository}", cwd=folder, **SMALL)
    [made] = folder.glob("*.whl")
    return made


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """The folder of a new environment's programs."""
    home = tmp_path_factory.mktemp("an environment")
    call(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", home)
    call(home / "bin/python", *PIP[1:], "install", "--no-index", wheel)
    return home / "bin"


def test_it_is_for_every_python_and_has_the_library_once(wheel):
    assert wheel.name.startswith("kiln_kernels-") and "-cp311-abi3-" in wheel.name
    names = zipfile.ZipFile(wheel).namelist()
    assert [name for name in names if "libkiln.so" in name] == ["kiln/lib/libkiln.so.0"]
    assert {"kiln/py.typed", "kiln/_core.pyi"} <= set(names)


def test_it_runs_with_its_own_libraries(scripts):
    printed = call(
        scripts / "python",
        "-c",
        """
import kiln, numpy
print(kiln.elementwise("scale", numpy.float32([1, 2]), alpha=3).tolist(), kiln.registry.targets())
print(*{line.split(None, 5)[5] for line in open("/proc/self/maps") if "libkiln" in line or "libyaml" in line}, sep="", end="")""",
    )
    result, *libraries = printed.splitlines()
    assert result == "[3.0, 6.0] ['cpu']"
    assert len(libraries) == 2 and all(path.startswith(str(scripts.parent)) for path in libraries)


def test_the_command_comes_with_it(scripts):
    rows = [json.loads(line) for line in call(scripts / "kiln", "list", "--json").splitlines()]
    assert {row["function"] for row in rows} == {"copy", "scale", "relu"}


def test_torch_compile_finds_it_by_name_and_does_without_what_was_not_built(scripts):
    printed = call(
        scripts / "python",
        "-c",
        """
import torch
model, x = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.LayerNorm(4)), torch.randn(3, 4)
with torch.no_grad():
    torch.testing.assert_close(torch.compile(model, backend="kiln")(x), model(x))
import kiln.torch
print(kiln.torch.report())""",
    )
    assert (
        "linear, on Inductor: epilogue=bias: unknown function" in printed.replace("fn=", "epilogue=") and "layer_norm, on Kiln" in printed
    )


def test_a_pack_builds_against_it(scripts, tmp_path):
    prefix = call(scripts / "python", "-c", "import kiln; print(kiln.PREFIX)").strip()
    call("cmake", "-S", f"{prefix}/share/doc/kiln/examples/op_pack", "-B", tmp_path, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", tmp_path)
    script = "import kiln, numpy; kiln.load_pack('cumsum.so'); print(kiln.run('cumsum', x=numpy.float32([1, 2, 3]), axis=0).tolist())"
    assert call(scripts / "python", "-c", script, cwd=tmp_path) == "[1.0, 3.0, 6.0]\n"
