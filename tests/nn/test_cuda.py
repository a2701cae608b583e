"""What is particular to the CUDA kernels. Each test runs their source on the host, and on a GPU."""

import copy

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from fourtop import _core
from fourtop.errors import DeviceError
from fourtop.nn import HGNN, Incidence, cpu
from fourtop.nn.cuda import batches, conv, launch, self_check
from fourtop.nn.cuda.batches import DeviceBatch, DeviceGraphs
from fourtop.nn.operands import Operands
from fourtop.training.device_trainer import DeviceTrainer
from fourtop.training.trainer import Examples, Trainer
from support import equations
from support.layers import problem

GRAPHS = equations.random_hypergraphs(20, nodes=(1, 7), edges=(0, 8))
EXAMPLES = Examples(GRAPHS, (np.arange(20) % 2).astype("f4"), np.linspace(0.5, 2, 20, dtype="f4"))
EVERY = np.arange(20)


def test_the_incidence_and_the_dropout_are_those_of_the_cpu(warps):
    layer, nodes, edges, index = problem(warps, 20)
    packed = conv.incidence(index, 23, 17)
    assert torch.equal(packed.cpu(), cpu.incidence(index.cpu(), 23, 17))
    tensors = [x.detach() for x in (nodes, edges, packed, *layer.parameters(), torch.tensor(11))]
    wanted = cpu.forward(Operands(*(x.cpu() for x in tensors), 0.4))
    assert_close(conv.forward(Operands(*tensors, 0.4))[:2], wanted[:2], check_device=False)


def test_a_cut_batch_is_the_batch_of_its_events_and_then_padding(warps):
    graphs = DeviceGraphs(GRAPHS, torch.device(warps))
    events = np.array([7, 0, 19, 3, 3, 12, 5])
    plans, needed = graphs.plan(events, 5)
    batch = DeviceBatch(graphs, 5, needed)
    for plan, rows in zip(plans, (events[:5], events[5:]), strict=True):
        batch.plan.copy_(plan)
        batch.cut()
        wanted = GRAPHS.batch(rows).to(warps)
        for found, features in ((batch.nodes, wanted.nodes), (batch.edges, wanted.edges)):
            assert torch.equal(found[: len(features)], features)
            assert not found[len(features) :].any()
        (n, e, capacity), used = batch.capacity, wanted.hyperedge_index.shape[1]
        ours = batch.incidence.packed.split([e + 1, capacity, n + 1, capacity, capacity])
        theirs = Incidence.of(wanted.hyperedge_index, n, e).packed.split(
            [e + 1, used, n + 1, used, used]
        )
        assert all(torch.equal(a[: len(b)], b) for a, b in zip(ours, theirs, strict=True))
    with pytest.raises(IndexError):
        graphs.plan(np.array([20]), 5)


def train(kind, model, batch_size, schedule, **options):
    model, rng = copy.deepcopy(model), np.random.default_rng(0)
    trainer = kind(model, EXAMPLES, batch_size, 0.1, 0.5, **options)
    # Seeded anew, since the two kinds draw different numbers for dropout.
    losses = [trainer.epoch(events, rate, copy.deepcopy(rng)) for events, rate in schedule]
    trainer.write_back()
    return losses, trainer.logits(EVERY), model.state_dict()


def test_training_follows_the_cpu(warps, monkeypatch):
    monkeypatch.setattr(batches, "_ROUNDING", 1)  # so that the second epoch outgrows the buffers
    model = equations.randomise(HGNN(width=16, depth=2, dropout=0))
    schedule = [(EVERY[:2], 1e-2), (EVERY, 1e-2), (EVERY, 3e-3)]
    wanted = train(Trainer, model, 8, schedule)
    found = train(DeviceTrainer, model, 8, schedule, device=warps)
    assert_close(found[:2], wanted[:2], rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_training_with_dropout_repeats_to_the_bit_and_learns(warps, dtype):
    model, schedule = HGNN(width=16, depth=1), [(EVERY, 2e-2)] * 4
    first, second = (
        train(DeviceTrainer, model, 10, schedule, device=warps, dtype=dtype) for _ in range(2)
    )
    assert_close(first, second, rtol=0, atol=0)
    assert first[0][-1] < 0.95 * first[0][0]


@pytest.mark.parametrize(
    ("module", "broken"), [(conv, "gather"), (conv, "vector_gradients"), (batches, "pool_backward")]
)
def test_a_device_that_differs_from_the_cpu_is_stopped(warps, monkeypatch, module, broken):
    def faulty(kernel, rows, sizes, buffers, *more):
        launch.launch(kernel, rows, sizes, buffers, *more)
        if kernel == broken:
            name = {"gather": "messages", "vector_gradients": "parts", "pool_backward": "d_nodes"}[
                kernel
            ]
            buffers[name].mul_(1.1)

    monkeypatch.setattr(module, "launch", faulty)
    monkeypatch.setattr(self_check, "_passed", set())
    with pytest.raises(DeviceError, match="differ from the CPU's"):
        DeviceTrainer(HGNN(width=16, depth=1), EXAMPLES, 8, 0, 1, device=warps)


@pytest.mark.skipif(_core.launch_on_device is None, reason="built without nvcc")
def test_a_launch_that_cuda_refuses_is_an_error():
    buffers = dict.fromkeys(["starts", "nodes", "pooled"])
    with pytest.raises(RuntimeError, match="CUDA could not launch pool"):
        _core.launch_on_device("pool", "float32", {"n_events": 1, "width": 1}, buffers, 0, 999, 0)
