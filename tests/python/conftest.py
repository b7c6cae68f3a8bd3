import os
import pathlib

import pytest

import kiln

ROOT = pathlib.Path(__file__).resolve().parents[2]


@pytest.fixture
def build():
    return pathlib.Path(os.environ.get("KILN_BUILD", ROOT / "build"))


@pytest.fixture
def gpu():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available() or kiln.registry.targets() == ["cpu"]:
        pytest.skip("there is no GPU, or Kiln was not built for it")
    torch.backends.cudnn.conv.fp32_precision = "ieee"
    return "cuda"


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    pytest.importorskip("torch").manual_seed(0)
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(autouse=True)
def default_settings():
    yield
    kiln.configure()
