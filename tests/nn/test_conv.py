import copy
import functools

import pytest
import torch
from torch.testing import assert_close

from fourtop.nn import HypergraphConv, Incidence, operators
from support import equations
from support.layers import outputs_and_gradients, problem

TOLERANCES = {torch.float32: 2e-5, torch.float64: 1e-11, torch.bfloat16: 4e-2, torch.float16: 3e-3}


def assert_follows_the_equations(layer, *inputs, tolerance):
    ours = outputs_and_gradients(layer, layer, *inputs)
    exact, (nodes, edges, index) = copy.deepcopy(layer).double(), inputs
    literal = functools.partial(equations.convolve, exact)
    theirs = outputs_and_gradients(literal, exact, nodes.double(), edges.double(), index)
    for a, b in zip(ours, theirs, strict=True):
        scale = max(1, b.detach().abs().max()) if b.numel() else 1
        assert_close(a.double(), b, rtol=0, atol=tolerance * float(scale))


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("width", [1, 7, 16, 48, 50, 64, 130])
def test_it_follows_the_equations(back_end, dtype, width):
    assert_follows_the_equations(
        *problem(back_end, width, dtype=dtype), tolerance=TOLERANCES[dtype]
    )


@pytest.mark.parametrize(
    "sizes",
    [(5, 0, 0), (5, 3, 0), (0, 0, 0), (0, 2, 0), (1, 1, 1), (300, 2, 700), (1100, 150, 900)],
)
def test_odd_shapes(back_end, sizes):
    assert_follows_the_equations(*problem(back_end, 16, *sizes), tolerance=1e-11)


@pytest.mark.parametrize("bridged", [False, True])
def test_a_batch_of_separate_graphs(bridged):
    batch = equations.random_hypergraphs(160, edges=(0, 9)).batch(torch.arange(160).numpy())
    index = batch.hyperedge_index
    if bridged:
        index = torch.cat([index, torch.tensor([[0, 500], [60, 200]])], dim=1)
    layer, nodes, edges, _ = problem("cpu", 16, len(batch.nodes) + 2, len(batch.edges) + 3)
    assert_follows_the_equations(layer, nodes, edges, index, tolerance=1e-11)


def test_strided_inputs_and_int32_indices(back_end):
    layer, nodes, edges, index = problem(back_end, 16)
    strided = (
        nodes.t().contiguous().t(),
        edges.repeat(1, 2)[:, :16],
        index.int().t().contiguous().t(),
    )
    assert_follows_the_equations(layer, *strided, tolerance=1e-11)


def test_large_scores_do_not_overflow(back_end):
    layer, nodes, edges, index = problem(back_end, 16, dtype=torch.float32)
    inputs = 1e3 * nodes, 1e3 * edges, index
    assert_close(layer(*inputs), equations.convolve(layer, *inputs), rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("dropout", [0.0, 0.3])
def test_gradcheck(back_end, dropout):
    layer, nodes, edges, index = problem(back_end, 5, 6, 4, 11)
    packed, seed = Incidence.of(index, 6, 4).packed, torch.tensor(7, device=back_end)

    def function(nodes, edges, *weights):
        return operators.convolve(nodes, edges, packed, *weights, seed, dropout)[:2]

    assert torch.autograd.gradcheck(function, (nodes, edges, *layer.parameters()), fast_mode=True)


@pytest.mark.parametrize("separate", [False, True])
def test_runs_and_threads_change_no_bit(native, separate):
    inputs = problem(native, 64, 5000, 9000, 25000, torch.float32, dropout=0.1)
    if separate:
        nodes, edges = inputs[3]
        nodes.copy_(edges // 18 * 10 + nodes % 10)
    results = []
    for threads in (1, 2, 3):
        torch.set_num_threads(threads)
        torch.manual_seed(0)
        results.append(outputs_and_gradients(inputs[0], *inputs))
    assert_close(results[0], results[1], rtol=0, atol=0)
    assert_close(results[0], results[2], rtol=0, atol=0)


def test_dropout_drops_its_share_and_rescales_the_rest(instruction_set):
    n = 400
    layer = HypergraphConv(64, dropout=0.25)
    torch.nn.init.eye_(layer.update_weight)
    # So small that LayerNorm's epsilon rules, and it only shifts and scales.
    inputs = torch.zeros(n, 64), torch.full((n, 64), 2e-5), torch.arange(n).expand(2, n)
    first, second = (layer(*inputs)[0].detach() for _ in range(2))
    kept = first > 0
    assert kept.float().mean() == pytest.approx(0.75, abs=0.01)
    assert (kept & (second > 0)).float().mean() == pytest.approx(0.75**2, abs=0.012)
    assert (kept[:, 1:] & kept[:, :-1]).float().mean() == pytest.approx(0.75**2, abs=0.012)
    assert (kept[1:] & kept[:-1]).float().mean() == pytest.approx(0.75**2, abs=0.012)
    assert_close(
        first.amax(1) - first.amin(1), torch.full((n,), 1e-5 / 0.75 / 1e-5**0.5), rtol=1e-3, atol=0
    )
    assert layer.eval()(*inputs)[0].abs().max() < 1e-7


@pytest.mark.parametrize(("row", "value"), [(0, 23), (0, -1), (1, 17), (1, -5), (0, 2**32 + 1)])
def test_an_index_out_of_range_is_an_error(back_end, row, value):
    layer, nodes, edges, index = problem(back_end, 16)
    index[row, 3] = value
    with pytest.raises(IndexError, match=f"names {['node', 'edge'][row]} {value},"):
        layer(nodes, edges, index)


def test_wrong_shapes_and_types_are_errors(back_end):
    layer, nodes, edges, index = problem(back_end, 16)
    with pytest.raises(ValueError, match=r"edges must have shape \(17, 16\)"):
        layer(nodes, edges[:, :8], index)
    with pytest.raises(ValueError, match=r"must be \(2, n\)"):
        layer(nodes, edges, index.t())
    with pytest.raises(TypeError, match="int64"):
        layer(nodes, edges, index.float())
    with pytest.raises(TypeError, match="float type"):
        layer(nodes.long(), edges.long(), index)
    incidence = Incidence.of(index, 23, 17)
    with pytest.raises(ValueError, match="other numbers"):
        layer(nodes[:20], edges, incidence)


def test_the_cpu_does_not_follow_an_altered_incidence():
    layer, nodes, edges, index = problem("cpu", 16)
    incidence = Incidence.of(index, 23, 17)
    incidence.packed[20] = 10**6
    with pytest.raises(IndexError):
        layer(nodes, edges, incidence)
