"""BatchNorm against NumPy, and its gradients against finite differences.

With --verify each f64 result must also agree with the verifier's reference, to a few ulps. So these
check that reference too.
"""
import numpy as np

from support import programs

EPS = 0.01


def forward(x, scale, bias, axes, statistics=None):
    mean, var = statistics or (x.mean(axes, keepdims=True), x.var(axes, keepdims=True))
    return np.expand_dims(scale, axes) * (x - mean) / np.sqrt(var + EPS) + np.expand_dims(bias, axes)


def gradient(loss, of):
    result = np.empty_like(of)
    for at in np.ndindex(of.shape):
        step = np.zeros_like(of)
        step[at] = 1e-5
        result[at] = (loss(of + step) - loss(of - step)) / 2e-5
    return result


class Batchnorm(programs.Case):
    def compute(self, words, outputs, **arrays):
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
        files = [f"{name.replace('fn_', 'fn.')}={name}.npy" for name in arrays]
        self.kiln(f"run {words} eps={EPS} --verify", *files, *(f"--out={name}=out_{name}.npy" for name in outputs))
        return [np.load(self.folder / f"out_{name}.npy") for name in outputs]

    def data(self, axes):
        random = np.random.default_rng(1)
        x, dy = 5 + 9 * random.standard_normal((3, 4, 5)), random.standard_normal((3, 4, 5))
        return x, dy, *random.uniform(0.5, 2, (2, *x.sum(axes).shape))

    def test_forward_and_both_running_variances(self):
        x, _, scale, bias = self.data((0, 2))
        for kind, freedom in (("unbiased", 1), ("biased", 0)):
            got = self.compute(f"batchnorm_fwd momentum=0.3 running_variance={kind} fn=relu",
                               ["y", "mean", "inv_std", "running_mean", "running_var"],
                               x=x, scale=scale, bias=bias, running_mean=bias, running_var=scale)
            wanted = (np.maximum(forward(x, scale, bias, (0, 2)), 0), x.mean((0, 2)), (x.var((0, 2)) + EPS) ** -0.5,
                      0.7 * bias + 0.3 * x.mean((0, 2)), 0.7 * scale + 0.3 * x.var((0, 2), ddof=freedom))
            for pair in zip(got, wanted):
                np.testing.assert_allclose(*pair, 1e-12, 1e-13)

    def test_gradients_match_finite_differences(self):
        for axes in ((0, 2), (1,), (0, 1, 2)):
            x, dy, scale, bias = map(np.array, self.data(axes))
            own = x.mean(axes, keepdims=True), x.var(axes, keepdims=True)
            for words, frozen, after, more in (
                ("stats=recompute", None, np.positive, {}),
                ("stats=saved fn=scale fn.alpha=3", None, lambda y: 3 * y, {}),
                ("stats=frozen", own, np.positive, {}),
                ("fn=relu_grad", None, lambda y: np.maximum(y, 0), {"fn_y": forward(x, scale, bias, axes)}),
            ):
                def loss(x=x, scale=scale, bias=bias):
                    return (dy * after(forward(x, scale, bias, axes, frozen))).sum()

                got = self.compute(f"batchnorm_bwd reduce={','.join(map(str, axes))} {words}", ["dx", "dscale", "dbias"],
                                   x=x, dy=dy, scale=scale, **more)
                wanted = (gradient(loss, x), gradient(lambda at: loss(scale=at), scale),
                          gradient(lambda at: loss(bias=at), bias))
                for pair in zip(got, wanted):
                    np.testing.assert_allclose(*pair, 1e-6, 1e-8, err_msg=words)

    def test_the_cpu_recomputes_dscale_whatever_the_mean(self):
        random = np.random.default_rng(2)
        x, dy = np.float32(random.normal(1e4, 0.5, (2, 4, 1024))), np.float32(random.normal(1, 1, (2, 4, 1024)))
        [dscale] = self.compute("batchnorm_bwd --device cpu", ["dscale"], x=x, dy=dy)
        wanted = (dy * forward(np.float64(x), np.ones(4), np.zeros(4), (0, 2))).sum((0, 2))
        np.testing.assert_allclose(dscale, wanted, 0, 1e-3)

    def test_merged_states_give_the_whole_batch_s_statistics(self):
        x = self.data((0, 2))[0]
        states = [self.compute("batchnorm_fwd step=stats", ["state"], x=part)[0] for part in (x[:0], x[:1], x[1:])]
        mean, inv_std, count = self.compute("batchnorm_fwd step=merge", ["mean", "inv_std", "count"], state=np.stack(states))
        np.testing.assert_allclose([mean, inv_std], [x.mean((0, 2)), (x.var((0, 2)) + EPS) ** -0.5], 1e-13)
        np.testing.assert_array_equal(count, [15] * 4)
