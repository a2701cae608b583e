"""A trained tagger: its fold models, and all that is needed to apply them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from torch import nn

from fourtop import _core
from fourtop.config import Cuts, Hypergraph, Plan, Split, Table, Tagger
from fourtop.config.recipes import Shape
from fourtop.errors import DataError
from fourtop.selection.events import Events
from fourtop.storage import formats
from fourtop.taggers.families import CONDITIONED, FAMILIES, Family, Rows
from fourtop.training.folds import Folds, count_models


class Design(Table):
    tagger: Tagger
    selection: Cuts
    hypergraph: Hypergraph
    network: Shape
    split: Split
    reads_mass: bool = False  # of the scalar that it looks for

    @classmethod
    def of(cls, plan: Plan, tagger: Tagger, shape: Shape, by_region: bool = False) -> Self:
        return cls(
            tagger=tagger,
            selection=plan.selection.without_bins(),
            hypergraph=plan.hypergraph,
            network=shape,
            split=plan.split.model_copy(update={"by_region": by_region}),
        )

    @property
    def channels(self) -> list[str]:
        """The signal regions, if each has its own models."""
        return self.selection.signal_regions if self.split.by_region else []

    @property
    def n_folds(self) -> int:
        return count_models(self.split) * max(len(self.channels), 1)

    def folds(self, events: Events) -> Folds:
        channels = np.zeros(len(events), np.int32)
        if self.channels:
            channels = _core.summarise(events, self.selection.selection())["signal_region"]
        return Folds(events.keys, self.split, channels)

    @property
    def family(self) -> Family:
        return FAMILIES[self.tagger]

    def inputs(self, events: Events, mass: ArrayLike | None = None) -> Any:
        """`Hypergraphs` for an H-GNN, `Clouds` for the other networks, and a table for the BDT.

        `mass`, in GeV, is for a model that reads one: the same for all events, or one for each.
        """
        if self.reads_mass != (mass is not None):
            raise DataError(f"this model {'needs a' if self.reads_mass else 'reads no'} mass")
        inputs = self.family.inputs(events, self.selection, self.hypergraph)
        if mass is None:
            return inputs
        each = np.broadcast_to(np.log(mass), len(events)).astype(np.float32)
        column = each.repeat(np.diff(inputs.node_offsets))
        return replace(inputs, node_features=np.column_stack([inputs.node_features, column]))

    def new_model(self, seed: int = 0) -> nn.Module:
        family = CONDITIONED if self.reads_mass else self.family
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return family.new_model(self.network)

    def logits(self, members: list[nn.Module], inputs: Any, rows: Rows) -> NDArray[np.float64]:
        each = [self.family.logits(model, inputs, rows) for model in members]
        return np.asarray(np.mean(each, axis=0, dtype=np.float64))

    def scores(self, members: list[nn.Module], inputs: Any, rows: Rows) -> NDArray[np.float64]:
        """In double precision, since float32 rounds the best scores to 1."""
        return np.exp(-np.logaddexp(0, -self.logits(members, inputs, rows)))


@dataclass(frozen=True)
class Bundle:
    design: Design
    models: list[nn.Module]  # the members of the first fold, then those of the next

    def members(self, fold: int) -> list[nn.Module]:
        count = self.design.network.members
        return self.models[fold * count : (fold + 1) * count]

    def score(
        self, events: Events, unseen: bool = False, mass: float | None = None
    ) -> NDArray[np.float64]:
        """Each event's score, from the models that never saw it.

        A holdout has none for the events outside its test set, which get NaN unless you vouch
        with `unseen` that it was not trained on them.
        """
        inputs, fold = self.design.inputs(events, mass), self.design.folds(events).scoring(unseen)
        scores = np.full(len(events), np.nan)
        for index in range(self.design.n_folds):
            rows = np.flatnonzero(fold == index)
            scores[rows] = self.design.scores(self.members(index), inputs, rows)
        return scores

    def save(self, path: Path) -> None:
        metadata = {"fourtop": formats.dumps("model", {"design": self.design.model_dump()})}
        path.write_bytes(safetensors.torch.save(nn.ModuleList(self.models).state_dict(), metadata))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Reads numbers and JSON only: nothing in the file is run."""
        if not Path(path).is_file():
            raise DataError(f"{path}: no such file; a run keeps its models in models/")
        try:
            with safe_open(path, framework="pt") as file:
                text = (file.metadata() or {}).get("fourtop", "")
            design = Design.model_validate(formats.loads("model", text, Path(path)).get("design"))
            count = design.n_folds * design.network.members
            models = [design.new_model().eval() for _ in range(count)]
            nn.ModuleList(models).load_state_dict(safetensors.torch.load_file(path))
        except (SafetensorError, ValidationError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise DataError(f"{path}: not a whole fourtop model ({cause})") from None
        return cls(design, models)
