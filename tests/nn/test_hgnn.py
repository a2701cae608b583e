import dataclasses

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from fourtop.nn import HGNN
from fourtop.nn.fused import FusedHGNN
from support import equations

GRAPHS = equations.random_hypergraphs(90)
EVENTS = np.random.default_rng(0).permutation(90)[:70]
LABELS = (np.arange(90) % 2).astype(np.float32)
WEIGHTS = np.linspace(0.5, 2, 90, dtype=np.float32)


def loss_of(logits, events=EVENTS):
    labels, weights = (torch.from_numpy(x[events]).to(logits) for x in (LABELS, WEIGHTS))
    return F.binary_cross_entropy_with_logits(logits, labels, weights)


def flat_gradient(loss, model):
    return torch.cat([g.t().flatten() for g in torch.autograd.grad(loss, list(model.parameters()))])


def test_the_parameter_count_is_that_of_the_equations():
    assert sum(parameter.numel() for parameter in HGNN().parameters()) == 55_489


def test_the_module_follows_the_equations():
    model = equations.randomise(HGNN(width=24, depth=2).double().eval())
    batch = GRAPHS.batch(EVENTS[:12])
    ours, theirs = model(*batch), equations.logits(model, batch)
    assert_close(ours, theirs)
    assert_close(flat_gradient(ours.sum(), model), flat_gradient(theirs.sum(), model))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-5), (torch.float64, 1e-11)])
@pytest.mark.parametrize(("width", "depth"), [(64, 3), (16, 1), (48, 2)])
def test_the_fused_network_follows_the_equations(instruction_set, dtype, tolerance, width, depth):
    model = equations.randomise(HGNN(width=width, depth=depth, dropout=0).to(dtype))
    fused, events = FusedHGNN(model), EVENTS[:36]
    logits = equations.logits(model, GRAPHS.batch(events))
    loss = loss_of(logits, events)
    close = {"rtol": tolerance, "atol": tolerance}
    assert_close(torch.from_numpy(fused.logits(GRAPHS, events)), logits.detach(), **close)
    assert fused.backward(GRAPHS, events, LABELS, WEIGHTS, 0) == pytest.approx(
        loss.item(), tolerance
    )
    assert_close(fused.parameters.grad, flat_gradient(loss, model), **close)


def test_the_fused_gradient_with_dropout_matches_finite_differences():
    fused = FusedHGNN(equations.randomise(HGNN(width=16, dropout=0.3).double()))
    losses = {fused.backward(GRAPHS, EVENTS, LABELS, WEIGHTS, seed) for seed in (2, 1)}
    assert len(losses) == 2
    gradient, start = fused.parameters.grad.clone(), fused.parameters.clone()
    for direction in torch.randn(5, len(start), dtype=torch.float64):
        sides = []
        for step in (1e-8, -1e-8):
            fused.parameters.copy_(start + step * direction)
            sides.append(fused.backward(GRAPHS, EVENTS, LABELS, WEIGHTS, 1))
        assert (sides[0] - sides[1]) / 2e-8 == pytest.approx(float(gradient @ direction), 1e-5)


def test_threads_and_neighbours_change_no_bit():
    fused, results = FusedHGNN(HGNN()), []
    for threads in (1, 2, 5):
        torch.set_num_threads(threads)
        loss = fused.backward(GRAPHS, EVENTS, LABELS, WEIGHTS, 3)
        results.append((loss, fused.parameters.grad.tolist()))
    assert results[0] == results[1] == results[2]
    alone = [fused.logits(GRAPHS, np.array([event]))[0] for event in EVENTS]
    assert fused.logits(GRAPHS, EVENTS).tolist() == alone


def test_events_with_thousands_of_edges():
    graphs = equations.random_hypergraphs(3, nodes=(60, 70), edges=(4000, 6000))
    model, events = equations.randomise(HGNN(dropout=0).double()), np.arange(3)
    fused, loss = FusedHGNN(model), loss_of(model(*graphs.batch(events)), events)
    assert fused.backward(graphs, events, LABELS[:3], WEIGHTS[:3], 0) == pytest.approx(loss.item())
    assert_close(fused.parameters.grad, flat_gradient(loss, model))


def test_the_order_of_nodes_does_not_matter():
    model, batch = HGNN().eval(), GRAPHS.batch(EVENTS)
    order = torch.randperm(len(batch.nodes))
    index = torch.stack([order.argsort()[batch.hyperedge_index[0]], batch.hyperedge_index[1]])
    assert_close(model(batch.nodes[order], batch.edges, index, batch.batch[order]), model(*batch))


def test_write_back_undoes_the_flattening():
    source, target = HGNN(), HGNN()
    fused = FusedHGNN(target)
    fused.parameters.copy_(FusedHGNN(source).parameters)
    fused.write_back()
    assert_close(target.state_dict(), source.state_dict(), rtol=0, atol=0)


def test_standardisation_uses_the_chosen_rows_and_spares_a_constant():
    rows = torch.cat([3 + 5 * torch.randn(70_000, 11), torch.full((70_000, 1), 0.3)], dim=1)
    chosen = rows[:, 0] > 3
    inputs = HGNN().node_inputs
    inputs.adapt(rows, chosen)
    assert_close(inputs(rows[chosen]).mean(0), torch.zeros(12))
    assert_close(inputs(rows[chosen]).std(0, correction=0)[:11], torch.ones(11))
    assert inputs.scale[11] == 1


def test_bad_indices_are_errors():
    fused = FusedHGNN(HGNN())
    with pytest.raises(IndexError, match="no event 90"):
        fused.logits(GRAPHS, np.array([90]))
    with pytest.raises(ValueError, match="names a node"):
        fused.logits(dataclasses.replace(GRAPHS, members=GRAPHS.members + 1), EVENTS)
