"""What differs between taggers: what they read, their model, and how it learns and scores."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from fourtop import _core
from fourtop.config import Cuts, Hypergraph, Tagger
from fourtop.config.recipes import Recipe, Shape
from fourtop.errors import DeviceError
from fourtop.nn import HGNN, Hypergraphs, columns
from fourtop.nn.baselines.clouds import Clouds
from fourtop.nn.baselines.edgeconv import EdgeConv
from fourtop.nn.baselines.part import ParticleTransformer
from fourtop.nn.baselines.spanet import SPANet
from fourtop.nn.fused import FusedHGNN
from fourtop.selection.events import Events
from fourtop.taggers.variables import variables
from fourtop.training import loop
from fourtop.training.checkpoints import History
from fourtop.training.cloud_trainer import CloudTrainer, cloud_logits
from fourtop.training.device_trainer import DeviceTrainer
from fourtop.training.trainer import Examples, Trainer

if TYPE_CHECKING:
    from fourtop.taggers.forest import Forest, Variables

Rows = NDArray[np.int64]
Baseline = ParticleTransformer | SPANet | EdgeConv

_STANDARDISING_EVENTS = 20_000


class Family(Protocol):
    def inputs(self, events: Events, cuts: Cuts, radii: Hypergraph) -> Any: ...

    def new_model(self, shape: Shape) -> nn.Module: ...

    def fit(self, model: Any, examples: Examples[Any], task: loop.Task) -> History: ...

    def logits(self, model: Any, inputs: Any, rows: Rows) -> NDArray[np.floating]: ...

    def count_parameters(self, model: Any) -> int: ...


class _Networks:
    def count_parameters(self, model: nn.Module) -> int:
        return sum(parameter.numel() for parameter in model.parameters())

    @staticmethod
    def _require_device(recipe: Recipe) -> None:
        if recipe.device == "cuda" and not torch.cuda.is_available():
            raise DeviceError('training.device: this torch sees no GPU; set it to "cpu"')


class HypergraphNetworks(_Networks):
    def __init__(self, invariant: bool, conditions: int = 0) -> None:
        """`conditions` are further features of every node."""
        self._invariant, self._conditions = invariant, conditions

    def inputs(self, events: Events, cuts: Cuts, radii: Hypergraph) -> Hypergraphs:
        return Hypergraphs.build(events, cuts.selection(), **dict(radii), invariant=self._invariant)

    def new_model(self, shape: Shape) -> HGNN:
        paper = _core.NODE_FEATURES, _core.EDGE_FEATURES
        nodes, edges = (len(columns.NODE), len(columns.EDGE)) if self._invariant else paper
        return HGNN(nodes + self._conditions, edges, shape.width, shape.depth, shape.dropout)

    def fit(self, model: HGNN, examples: Examples[Hypergraphs], task: loop.Task) -> History:
        graphs, recipe = examples.inputs, task.recipe
        self._require_device(recipe)
        trains = np.zeros(len(graphs), dtype=bool)
        trains[task.training] = True
        for inputs, features, offsets in (
            (model.node_inputs, graphs.node_features, graphs.node_offsets),
            (model.edge_inputs, graphs.edge_features, graphs.edge_offsets),
        ):
            chosen = trains.repeat(np.diff(offsets))
            inputs.adapt(torch.from_numpy(features), torch.from_numpy(chosen))
        kind = DeviceTrainer if recipe.device == "cuda" else Trainer
        clip = recipe.gradient_clip or np.inf
        trainer = kind(model, examples, recipe.batch_size, recipe.weight_decay, clip)
        return loop.fit(trainer, model, examples, task)

    def logits(self, model: HGNN, inputs: Hypergraphs, rows: Rows) -> NDArray[np.floating]:
        return FusedHGNN(model).logits(inputs, rows)


def _clouds(events: Events, cuts: Cuts) -> Clouds:
    selection = cuts.selection()
    graphs = Hypergraphs.build(events, selection, pair_radius=0, triplet_radius=0)
    return Clouds.of(graphs, _core.summarise(events, selection)["ht"])


class CloudNetworks(_Networks):
    def __init__(self, network: Callable[[int, int, float], Baseline]) -> None:
        self._network = network

    def inputs(self, events: Events, cuts: Cuts, radii: Hypergraph) -> Clouds:
        return _clouds(events, cuts)

    def new_model(self, shape: Shape) -> Baseline:
        return self._network(shape.width, shape.depth, shape.dropout)

    def fit(self, model: Baseline, examples: Examples[Clouds], task: loop.Task) -> History:
        self._require_device(task.recipe)
        some = task.training[:: 1 + len(task.training) // _STANDARDISING_EVENTS]
        model.adapt(examples.inputs.batch(some))
        return loop.fit(CloudTrainer(model, examples, task.recipe), model, examples, task)

    def logits(self, model: Baseline, inputs: Clouds, rows: Rows) -> NDArray[np.floating]:
        return cloud_logits(model, inputs, rows)


class Forests:
    def inputs(self, events: Events, cuts: Cuts, radii: Hypergraph) -> "Variables":
        graphs = HypergraphNetworks(invariant=True).inputs(events, cuts, radii)
        return np.column_stack(list(variables(_clouds(events, cuts), graphs).values()))

    def new_model(self, shape: Shape) -> "Forest":
        from fourtop.taggers.forest import Forest  # only this tagger needs XGBoost

        return Forest()

    def fit(self, model: "Forest", examples: "Examples[Variables]", task: loop.Task) -> History:
        return model.fit(examples, task)

    def logits(self, model: "Forest", inputs: "Variables", rows: Rows) -> NDArray[np.floating]:
        return model.logits(inputs[rows]) if len(rows) else np.empty(0)

    def count_parameters(self, model: "Forest") -> int:
        return model.count_nodes()


CONDITIONED = HypergraphNetworks(invariant=True, conditions=1)
FAMILIES: dict[Tagger, Family] = {
    "hgnn": HypergraphNetworks(invariant=True),
    "hgnn-paper": HypergraphNetworks(invariant=False),
    "part": CloudNetworks(ParticleTransformer),
    "spanet": CloudNetworks(SPANet),
    "edgeconv": CloudNetworks(EdgeConv),
    "bdt": Forests(),
}
