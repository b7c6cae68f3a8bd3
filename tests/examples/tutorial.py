"""examples/tutorial.c against NumPy."""
# ctest: needs=cpu labels=conv_fwd,batchnorm_fwd,gemm
import numpy as np

from support import programs


def made_up(period, *shape):
    return (np.arange(np.prod(shape)) % period / period - 0.5).reshape(shape)


class Tutorial(programs.Case):
    def test_its_scores(self):
        padded = np.pad(made_up(31, 4, 3, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(2, 3))
        maps = np.einsum("nchwrs,kcrs->nkhw", windows, made_up(23, 16, 3, 3, 3))
        mean, variance = maps.mean((0, 2, 3), keepdims=True), maps.var((0, 2, 3), keepdims=True)
        hidden = (maps - mean) / np.sqrt(variance + 1e-3) * made_up(7, 16, 1, 1) + made_up(5, 16, 1, 1)
        expected = np.maximum(hidden, 0).reshape(4, -1) @ made_up(19, 1024, 5) + made_up(3, 5)

        lines = self.call(programs.BUILD / "bin/example_tutorial").stdout.splitlines()
        scores = [[float(word) for word in line.split()[1:]] for line in lines if line.startswith("scores")]
        np.testing.assert_allclose(scores, expected, atol=1e-4)
