"""The networks that correct planners' estimates, and their training. runtime/model.c evaluates them."""
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Indices = NDArray[np.intp]
UNITS = 32, 16, 1

# Estimates that differ by this many doublings swap places about one time in four.
TEMPERATURE = 0.05
WEIGHT_DECAY = 0.05
BATCH_PROBLEMS = 192


def rough_log2(traits: Array) -> Array:
    return ((traits + np.float32(0.125)).view(np.int32) - (127 << 23)).astype(np.float32) * np.float32(2**-23)


class Network:
    """Of the algorithms that have the same traits. `rows` are its candidates' places among all."""

    def __init__(self, traits: Array, rows: Indices, random: np.random.Generator) -> None:
        scales = rough_log2(traits)
        self.rows, self.ranges = rows, np.round([scales.min(0), scales.max(0)], 2)
        least, most = self.ranges
        self.inputs = np.where(most > least, (2 * scales.clip(least, most) - least - most) / np.maximum(most - least, 1e-9), 0).astype(np.float32)
        # It starts as no correction at all.
        shapes = zip((traits.shape[1], *UNITS), UNITS)
        self.layers = [(random.normal(size=(1 + ins, outs)) * (outs > 1) / ins**0.5).astype(np.float32) for ins, outs in shapes]
        self.moments = [np.zeros((2, *layer.shape), np.float32) for layer in self.layers]
        self.seen: list[Array] = []

    def forward(self, inputs: Array) -> Array:
        """`inputs` has a column for each candidate."""
        self.seen = [inputs]
        for layer in self.layers[:-1]:
            units = layer[1:].T @ self.seen[-1]
            units += layer[:1].T
            self.seen.append(np.maximum(units, 0, out=units))
        return self.layers[-1][1:, 0] @ self.seen[-1] + self.layers[-1][0]

    def learn(self, slopes: Array, rate: float, step: int) -> None:
        """One step of AdamW, from the loss's slope at each of the last outputs."""
        slopes = slopes[None]
        for layer, seen, (mean, square) in reversed(list(zip(self.layers, self.seen, self.moments))):
            gradient = np.vstack([slopes.sum(1), seen @ slopes.T])
            if layer is not self.layers[0]:
                slopes = layer[1:] @ slopes if len(slopes) > 1 else layer[1:] * slopes
                slopes *= seen > 0
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer[1:] *= 1 - rate * WEIGHT_DECAY
            layer -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


@dataclass
class Timings:
    """Every candidate of every problem, in doublings of a microsecond."""

    problem: Indices
    planned: Array
    behind: Array  # its time over its problem's best
    time: Array
    trust: Array


class Batch:
    """The problems of one step of training, with all that does not change from step to step."""

    def __init__(self, timings: Timings, chosen: NDArray[np.bool_], networks: list[Network]) -> None:
        self.starts = np.flatnonzero(np.diff(timings.problem[chosen], prepend=-1))
        self.sizes = np.diff(self.starts, append=chosen.sum())
        self.planned, self.time, behind = timings.planned[chosen], timings.time[chosen], timings.behind[chosen]
        self.weight = timings.trust[chosen] * (0.15 + 4**-behind)
        self.weight /= self.each(self.weight)
        self.loss = np.minimum(behind + 2 * behind**2, 3)
        places = np.cumsum(chosen) - 1
        self.parts = [(each, places[each.rows[mine]], np.ascontiguousarray(each.inputs[mine].T))
                      for each in networks for mine in [chosen[each.rows]] if mine.any()]

    def each(self, values: Array, how: np.ufunc = np.add) -> Array:
        """Reduces over each problem, and gives every candidate its problem's result."""
        return np.repeat(how.reduceat(values, self.starts), self.sizes)

    def slopes(self, estimates: Array) -> Array:
        """The loss is the error of the estimates, above all within a problem and near its lead, and
        the time that a pick by them would lose."""
        error, weight = estimates - self.time, self.weight
        within = weight * (error - self.each(weight * error)).clip(-0.1, 0.1)
        # The floor keeps out subnormals, which are slow.
        odds = np.exp(np.maximum((self.each(estimates, np.minimum) - estimates) / TEMPERATURE, -20))
        odds /= self.each(odds)
        regret = odds * (self.each(odds * self.loss) - self.loss) / TEMPERATURE
        return within - weight * self.each(within) + 0.15 * weight * error.clip(-0.2, 0.2) + 0.004 * regret


def train(networks: list[Network], timings: Timings, steps: int, random: np.random.Generator) -> None:
    """Each step takes a batch of problems, of which each network sees its own algorithms."""
    problems = timings.problem[-1] + 1
    count = max(problems // BATCH_PROBLEMS, 1)
    owners = (random.permutation(problems) % count)[timings.problem]
    batches = [Batch(timings, owners == index, networks) for index in range(count)]
    order = np.concatenate([random.permutation(count) for _ in range(steps // count + 1)])
    for step in range(1, steps + 1):
        batch = batches[order[step - 1]]
        estimates = batch.planned.copy()
        for network, places, inputs in batch.parts:
            estimates[places] += network.forward(inputs)
        slopes, rate = batch.slopes(estimates), 0.01 * min(step / 100, 1 - step / (steps + 1))
        for network, places, _ in batch.parts:
            network.learn(slopes[places], rate, step)
