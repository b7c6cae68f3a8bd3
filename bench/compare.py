#!/usr/bin/env python3
"""Times workloads in Kiln and in its peer, side by side. docs/performance.md gives the method."""
import argparse
import itertools
import math
import pathlib
import random
import statistics
import sys

import attention
import builds
import eager
import peers
import platforms
import rows as row_ops
import scaled

BUILD = pathlib.Path(__file__).resolve().parents[1] / "build"
SAMPLES = 9
MOST_SETS = 64


def medians(timers, samples=SAMPLES):
    """Takes the timers in turn, and in a new order each round, so that neither a drift in the device's
    speed nor the heat that one leaves for the next favours any."""
    order, times = list(range(len(timers))), [[] for _ in timers]
    for turn in range(samples):
        random.Random(turn).shuffle(order)
        for index in order:
            times[index].append(timers[index]())
    return [statistics.median(each) for each in times]


class Trial:
    """One problem's data: enough sets of it that no run finds its own in the cache."""

    def __init__(self, kiln, platform, line):
        problem = kiln.registry.Problem(line)
        self.kiln, self.platform, self.problem, self.line = kiln, platform, problem, line
        self.bytes = sum(each.bytes for each in problem.inputs + problem.outputs)
        count = min(math.ceil(3 * kiln.device.cache_bytes / self.bytes), MOST_SETS)
        self.sets = [self.make_set() for _ in range(count)]
        self.turns = itertools.cycle(self.sets)
        if attention.serves(problem):
            attention.fill_lengths(problem, [tensors for tensors, _ in self.sets])
        scaled.align_groups(problem, [tensors for tensors, _ in self.sets])
        if problem.op == "attention_bwd":
            self.save_forward()

    def make_set(self):
        tensors = {}
        for each in self.problem.inputs + self.problem.outputs:
            shared = each.same_as >= 0 and self.problem.inputs[each.same_as].name
            if each.name not in tensors:
                tensors[each.name] = tensors[shared] if shared else self.platform.tensor(each)
        for place, each in enumerate(self.problem.inputs):
            values = self.problem.sample(place)
            if values is not None:
                self.platform.upload(tensors[each.name], values)
        for name in tensors.keys() & {"inv_std", "var"}:
            tensors[name][...] = abs(tensors[name]) + 0.5
        return tensors, self.addresses(self.problem, tensors)

    def addresses(self, problem, tensors):
        return [tuple(self.platform.address(tensors[each.name]) for each in described) for described in (problem.inputs, problem.outputs)]

    def save_forward(self):
        """Gives attention's backward pass the o and lse of its own inputs."""
        forward = self.kiln.registry.Problem(self.line.replace("attention_bwd", "attention_fwd"))
        run = self.runner(self.kiln.plans(forward, 1)[0])
        for tensors, _ in self.sets:
            run(tensors, self.addresses(forward, tensors))

    def runner(self, plan):
        size = max(plan.workspace_bytes, 1)
        workspace = self.platform.tensor(argparse.Namespace(type="i8", shape=[size], strides=[1], offset=0, span=size))
        return lambda _, args: plan.launch(*args, self.platform.address(workspace), self.platform.stream() or 0)

    def timer(self, run, expected_us):
        # A graph replays the same runs, so it must hold every set. On the CPU the turn goes on.
        multiple = 1 if self.kiln.device.level else len(self.sets)
        runs = math.ceil(self.platform.sample_us / expected_us / multiple) * multiple

        def work():
            for _ in range(runs):
                run(*next(self.turns))

        sample = self.platform.timer(work)
        return lambda: sample() / runs

    def check_agreement(self, run, peer):
        """A peer that solved another problem would make the comparison void."""
        (tensors, args), name = self.sets[0], self.problem.outputs[0].name

        def sample_of(tensor):
            flat = tensor.reshape(-1)
            return self.platform.to_host(flat[::len(flat) // 100003 + 1])

        run(tensors, args)
        ours = sample_of(tensors[name])
        if self.problem.outputs[0].same_as < 0:
            tensors[name][...] = 0
            theirs = sample_of((peer(tensors) or tensors)[name])
            if not abs(ours - theirs).max() <= 0.02 * abs(theirs).max():
                raise SystemExit(f"Kiln and its peer disagree on {self.problem.line}")


def flops_of(problem, tensors):
    if attention.serves(problem):
        return attention.flops_of(problem, tensors)
    shapes = {each.name: each.shape for each in problem.inputs + problem.outputs}
    if problem.op.startswith("conv"):
        return 2 * math.prod(shapes.get("y") or shapes["dy"]) * math.prod((shapes.get("w") or shapes["dw"])[1:])
    if problem.op == "grouped_gemm":
        return 2 * math.prod(shapes["d"][-2:]) * shapes["a"][-1]
    return 2 * math.prod(shapes["d"]) * shapes["a"][-1] if problem.op == "gemm" else 0


def ways_of(trial, options):
    if options.mma_sync:
        import mma_sync

        return mma_sync.peers_of(trial.problem)
    if attention.serves(trial.problem) and not options.against:
        return attention.peers_of(trial.problem, trial.platform.torch, [tensors for tensors, _ in trial.sets], options.sdpa)
    if row_ops.serves(trial.problem) and not options.against:
        torch, sets = getattr(trial.platform, "torch", None), [tensors for tensors, _ in trial.sets]
        return row_ops.peers_of(trial.problem, torch, sets, compiles=not options.eager) if torch else []
    if scaled.serves(trial.problem) and not options.against:
        return scaled.peers_of(trial.problem, trial.platform.torch, [tensors for tensors, _ in trial.sets])
    if options.eager:
        return eager.peers_of(trial.problem, trial.platform.torch)
    if not options.against:
        return peers.peers_of(trial.problem, trial.platform, options.build)
    run = trial.runner(builds.OtherPlan(options.build, options.against, options.device, trial.line))
    args_of = {id(tensors): args for tensors, args in trial.sets}
    return [lambda tensors: run(tensors, args_of[id(tensors)])]


def measure(kiln, platform, line, options, ceiling):
    trial = Trial(kiln, platform, line)
    problem, plans = trial.problem, kiln.plans(trial.problem, options.top, options.algorithm)
    # A general instance of these ops can take a thousand times as long as the pick.
    has_cliff = problem.op.startswith(("conv", "attention")) or scaled.serves(problem)
    plans = [plan for plan in plans if not has_cliff or plan.estimate_us <= 4 * plans[0].estimate_us]
    ways = ways_of(trial, options)
    for peer in [] if options.mma_sync and problem.op == "conv_fwd" else ways:
        trial.check_agreement(trial.runner(plans[0]), peer)
    ours = [trial.timer(trial.runner(plan), plan.estimate_us) for plan in plans]
    # The winner is timed afresh, since the least of many noisy times flatters it.
    first = medians(ours, SAMPLES if plans[0].estimate_us < platform.sample_us / 10 else 3)
    best = first.index(min(first))
    for plan, time in zip(plans, first) if options.verbose else ():
        print(f"  {time:9.1f} us, estimate {plan.estimate_us:9.1f}  {plan.instance}", file=sys.stderr)
    # A peer may prepare something for each set, which is not its run's time.
    for peer, (tensors, _) in itertools.product(ways if kiln.device.level and problem.op == "conv_fwd" else [], trial.sets):
        peer(tensors)
    theirs = [trial.timer(lambda tensors, _, peer=peer: peer(tensors), first[best]) for peer in ways]
    ceiling_bytes, ceiling_timers = ceiling
    times = medians([ours[best], ours[0]] + theirs + ceiling_timers)
    tuned, untuned = times[0] if best else times[1], times[1]
    for time in times[2:2 + len(theirs)] if options.verbose else ():
        print(f"  {time:9.1f} us, a peer", file=sys.stderr)
    peer_us = min(times[2:2 + len(theirs)], default=None)
    rate = ceiling_bytes / min(times[2 + len(theirs):])
    return {"op": problem.op, "tuned": tuned, "untuned": untuned, "peer": peer_us, "rate": rate,
            "ceiling": trial.bytes / rate, "flops": flops_of(problem, trial.sets[0][0])}


def ratios(rows, against, which):
    values = [row[against] / row[which] for row in rows if row[against]]
    return f"{statistics.geometric_mean(values):.2f} (worst {min(values):.2f})" if values else "-"


def lines_of(path):
    return list(filter(None, (text.split("#")[0].strip() for text in path.read_text().splitlines())))


def needs_torch(line):
    return line.startswith(("attention", "grouped_gemm")) or "_scale=" in line


def is_narrow_product(line):
    return line.startswith(("gemm", "conv")) and ("=bf16:" in line or "=i8:" in line)


def report(kiln, platform, path, options, ceiling):
    lines = lines_of(path)
    products = all(line.startswith(("gemm", "grouped_gemm", "conv", "attention")) and "block_table" not in line for line in lines)
    peer_name = "another build" if options.against else platform.peer
    if products and not options.against and not options.eager and not needs_torch(lines[0]):
        peer_name = peers.products_peer_name(lines[0].split()[0], platform, options.build)
    if options.mma_sync:
        peer_name = "a GEMM in Triton, by mma.sync"
    print(f"\n{path.name} on {kiln.device.model}, with {peer_name}\n")
    print(f"| Problem | Tuned µs | Untuned µs | Peer µs | Tuned {'TFLOP/s' if products else '÷ ceiling'} | Peer ÷ tuned |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for line in lines:
        row = measure(kiln, platform, line, options, ceiling)
        rows.append(row)
        rate = f"{row['flops'] / row['tuned'] / 1e6:.3g}" if products else f"{row['ceiling'] / row['tuned']:.2f}"
        peer = f"{row['peer']:.1f} | {rate} | {row['peer'] / row['tuned']:.2f}" if row["peer"] else f"- | {rate} | -"
        shown = line.removeprefix("elementwise ").removeprefix("gemm ")
        print(f"| `{shown}` | {row['tuned']:.1f} | {row['untuned']:.1f} | {peer} |", flush=True)
    print(f"\nThe ceiling was {statistics.median(row['rate'] for row in rows) / 1e3:.1f} GB/s.")
    ops = sorted({row["op"] for row in rows}, reverse=True)
    for op in ops + ["all"] * (len(ops) > 1):
        own = [row for row in rows if op in (row["op"], "all")]
        for which in ("tuned", "untuned"):
            share = "" if products else f"{ratios(own, 'ceiling', which)} of the ceiling, "
            print(f"{op}, {which}: {share}{ratios(own, 'peer', which)} × the peer")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="+", type=pathlib.Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--build", type=pathlib.Path, default=BUILD)
    parser.add_argument("--top", type=int, default=64, help="time only so many of the best-ranked instances")
    parser.add_argument("--verbose", action="store_true", help="show each instance's time")
    parser.add_argument("--algorithm", help="time only the instances of this algorithm")
    peer = parser.add_mutually_exclusive_group()
    peer.add_argument("--eager", action="store_true", help="the peer is eager PyTorch, with as many calls as it needs")
    peer.add_argument("--mma-sync", action="store_true", help="the peer is a GEMM of the same size in Triton, without wgmma")
    peer.add_argument("--sdpa", choices=attention.BACK_ENDS, help="attention's peer is this back end of SDPA alone")
    peer.add_argument("--against", type=pathlib.Path, metavar="BUILD", help="the peer is the pick of another build of Kiln")
    options = parser.parse_args()
    kiln = builds.Kiln(options.build, options.device)
    with_torch = options.eager or any(needs_torch(line) or is_narrow_product(line) for path in options.workloads for line in lines_of(path))
    platform = (platforms.TorchCpu if with_torch else platforms.Cpu)() if kiln.device.level else platforms.Gpu(kiln.device.name)
    moved, adds = platform.ceilings(options.build)
    ceiling = moved, [platform.timer(add) for add in adds]
    for path in options.workloads:
        report(kiln, platform, path, options, ceiling)


if __name__ == "__main__":
    builds.run(main)
