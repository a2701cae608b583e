"""A trained tagger: its fold models, and all that is needed to apply them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from torch import nn

from fourtop import formats
from fourtop.config import Cuts, Hypergraph, Plan, Split, Table, Tagger
from fourtop.errors import DataError
from fourtop.selection.events import Events
from fourtop.training import folds
from fourtop.training.families import FAMILIES, Family, Rows
from fourtop.training.recipes import Shape


class Design(Table):
    tagger: Tagger
    selection: Cuts
    hypergraph: Hypergraph
    network: Shape
    split: Split

    @classmethod
    def of(cls, plan: Plan, tagger: Tagger, shape: Shape) -> Self:
        shared = {table: getattr(plan, table) for table in ("selection", "hypergraph", "split")}
        return cls(tagger=tagger, network=shape, **shared)

    @property
    def family(self) -> Family:
        return FAMILIES[self.tagger]

    def inputs(self, events: Events) -> Any:
        """`Hypergraphs` for an H-GNN, `Clouds` for the other networks, and a table for the BDT."""
        return self.family.inputs(events, self.selection, self.hypergraph)

    def new_model(self, seed: int = 0) -> nn.Module:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return self.family.new_model(self.network)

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

    def score(self, events: Events, unseen: bool = False) -> NDArray[np.float64]:
        """Each event's score, from the models that never saw it.

        A holdout has none for the events outside its test set, which get NaN unless you vouch
        with `unseen` that it was not trained on them.
        """
        inputs, split = self.design.inputs(events), self.design.split
        fold = folds.fold_of(events.keys, split, unseen)
        scores = np.full(len(events), np.nan)
        for index in range(folds.count_models(split)):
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
            count = folds.count_models(design.split) * design.network.members
            models = [design.new_model().eval() for _ in range(count)]
            nn.ModuleList(models).load_state_dict(safetensors.torch.load_file(path))
        except (SafetensorError, ValidationError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise DataError(f"{path}: not a whole fourtop model ({cause})") from None
        return cls(design, models)
