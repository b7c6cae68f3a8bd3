"""The networks that correct planners' estimates, and their training. runtime/model.c evaluates them."""
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
UNITS = 32, 16, 1

# Estimates that differ by this many doublings swap places about one time in four.
TEMPERATURE = 0.05
WEIGHT_DECAY = 0.05


def rough_log2(traits: Array) -> Array:
    return ((traits + np.float32(0.125)).view(np.int32) - (127 << 23)).astype(np.float32) * np.float32(2**-23)


class Network:
    """Of the algorithms that have the same traits. `rows` are its entrants' places among all."""

    def __init__(self, traits: Array, rows: NDArray[np.intp], random: np.random.Generator) -> None:
        scales = rough_log2(traits)
        self.rows, self.ranges = rows, np.round([scales.min(0), scales.max(0)], 2)
        least, most = self.ranges
        self.inputs = np.where(most > least, (2 * scales.clip(least, most) - least - most) / np.maximum(most - least, 1e-9), 0)
        # It starts as no correction at all.
        shapes = zip((traits.shape[1], *UNITS), UNITS)
        self.layers = [(random.normal(size=(1 + ins, outs)) * (outs > 1) / ins**0.5).astype(np.float32) for ins, outs in shapes]
        self.moments = [np.zeros((2, *layer.shape), np.float32) for layer in self.layers]
        self.seen: list[Array] = []

    def forward(self, chosen: NDArray[np.bool_]) -> Array:
        self.seen = [self.inputs[chosen].astype(np.float32)]
        for layer in self.layers[:-1]:
            self.seen.append(np.maximum(self.seen[-1] @ layer[1:] + layer[0], 0))
        return (self.seen[-1] @ self.layers[-1][1:] + self.layers[-1][0])[:, 0]

    def learn(self, slopes: Array, rate: float, step: int) -> None:
        """One step of AdamW, from the loss's slope at each of the last outputs."""
        slopes = slopes[:, None]
        for layer, seen, (mean, square) in reversed(list(zip(self.layers, self.seen, self.moments))):
            gradient = np.vstack([slopes.sum(0), seen.T @ slopes])
            slopes = slopes @ layer[1:].T * (seen > 0)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer[1:] *= 1 - rate * WEIGHT_DECAY
            layer -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)


@dataclass
class Field:
    """Every entrant of every contest, in doublings of a microsecond."""

    contest: NDArray[np.intp]
    planned: Array
    behind: Array  # its time over its contest's best
    time: Array
    trust: Array


def slopes_of(field: Field, chosen: NDArray[np.bool_], estimates: Array) -> Array:
    """The loss is the error of the estimates, above all within a contest and near its lead, and the
    time that a pick by them would lose."""
    starts = np.flatnonzero(np.diff(field.contest[chosen], prepend=-1))
    sizes = np.diff(starts, append=len(estimates))

    def each(values: Array, how: np.ufunc = np.add) -> Array:
        return np.repeat(how.reduceat(values, starts), sizes)

    behind, error = field.behind[chosen], estimates - field.time[chosen]
    weight = field.trust[chosen] * (0.15 + 4**-behind)
    weight /= each(weight)
    within = weight * (error - each(weight * error)).clip(-0.1, 0.1)
    odds = np.exp((each(estimates, np.minimum) - estimates) / TEMPERATURE)
    odds /= each(odds)
    loss = np.minimum(behind + 2 * behind**2, 3)
    regret = odds * (each(odds * loss) - loss) / TEMPERATURE
    return (within - weight * each(within) + 0.15 * weight * error.clip(-0.2, 0.2) + 0.004 * regret).astype(np.float32)


def train(networks: list[Network], field: Field, steps: int, random: np.random.Generator) -> None:
    """Each step takes a few hundred contests, of which each network sees its own algorithms."""
    contests = field.contest[-1] + 1
    for step in range(1, steps + 1):
        chosen = (random.random(contests) < 256 / contests)[field.contest]
        estimates, slopes = field.planned.copy(), np.zeros_like(field.planned)
        for network in networks:
            mine = chosen[network.rows]
            estimates[network.rows[mine]] += network.forward(mine)
        slopes[chosen] = slopes_of(field, chosen, estimates[chosen])
        rate = 0.01 * min(step / 100, 1 - step / (steps + 1))
        for network in networks:
            network.learn(slopes[network.rows[chosen[network.rows]]], rate, step)
