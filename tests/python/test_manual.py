"""The examples in the manual run as they are written."""

import re
import subprocess
import sys

import pytest

from conftest import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/pytorch.md"])
def test_a_pages_examples(page, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    subprocess.run([sys.executable, "-B", "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_the_example_of_a_cuda_graph(gpu):
    done = subprocess.run([sys.executable, "-B", ROOT / "examples/torch_graph.py"], capture_output=True, text=True, check=True)
    assert done.stdout == "3 replays agree with PyTorch\n"
