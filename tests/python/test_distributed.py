"""Two processes on gloo train as one process does on both their batches."""

import copy
import datetime

import torch
from torch import distributed, multiprocessing, nn

import kiln.torch

SHARES = [(5, 3), (8, 0)]


def model_and_data():
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3),
        nn.BatchNorm2d(4, momentum=None),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(36, 6),
        nn.BatchNorm1d(6, affine=False),
        nn.Linear(6, 2),
    )
    return model.double(), torch.randn(len(SHARES), 8, 3, 5, 5, dtype=torch.float64) + 3


def check(ours, theirs):
    torch.testing.assert_close([each.grad for each in ours.parameters()], [each.grad for each in theirs.parameters()], rtol=1e-9, atol=1e-9)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=1e-9, atol=1e-9)


def synchronised(rank):
    whole, batches = model_and_data()
    part = kiln.torch.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(whole))
    shared = nn.parallel.DistributedDataParallel(part)
    for batch, shares in zip(batches, SHARES):
        whole(batch).sin().sum().backward()
        (2 * shared(batch.split(shares)[rank]).sin().sum()).backward()
        check(part, whole)
    torch.testing.assert_close(part.eval()(batches[0]), whole.eval()(batches[0]))


class Wide(nn.Module):
    """Its gradients fill several buckets, so Dynamo splits its graph."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Flatten(), nn.Linear(75, 2048), nn.ReLU(), nn.Linear(2048, 96), nn.LayerNorm(96), nn.Linear(96, 2048)
        )

    def forward(self, x):
        return self.layers(x)


def compiled(rank):
    _, batches = model_and_data()
    whole = Wide().double()
    part = copy.deepcopy(whole)
    fast = torch.compile(nn.parallel.DistributedDataParallel(part, bucket_cap_mb=1), backend="kiln")
    whole(batches[0]).sin().sum().backward()
    with kiln.record() as problems:
        (2 * fast(batches[0].chunk(2)[rank]).sin().sum()).backward()
    check(part, whole)
    assert {"layernorm_bwd", "gemm"} <= {line.split()[0] for line in problems} and not kiln.torch.report().on_inductor


def as_rank(rank, store):
    distributed.init_process_group("gloo", f"file://{store}", datetime.timedelta(minutes=10), world_size=2, rank=rank)
    synchronised(rank)
    compiled(rank)
    distributed.destroy_process_group()


def test_two_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    multiprocessing.spawn(as_rank, (tmp_path / "store",), nprocs=2)


def test_one_process_alone_is_plain_batchnorm(device):
    theirs, batches = model_and_data()
    ours = kiln.torch.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(theirs.to(device)))
    for model in ours, theirs:
        model(batches[0].to(device)).sin().sum().backward()
    check(ours, theirs)
