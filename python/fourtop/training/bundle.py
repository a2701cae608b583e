"""A trained tagger: its fold models, and all that is needed to apply them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from fourtop import formats
from fourtop.config import Cuts, Hypergraph, Network, Split, Table
from fourtop.errors import DataError
from fourtop.nn import HGNN, Hypergraphs
from fourtop.nn.fused import FusedHGNN
from fourtop.selection.events import Events
from fourtop.training import folds


class Design(Table):
    selection: Cuts
    hypergraph: Hypergraph
    network: Network
    split: Split

    def hypergraphs(self, events: Events) -> Hypergraphs:
        return Hypergraphs.build(events, self.selection.selection(), **dict(self.hypergraph))

    def new_model(self) -> HGNN:
        return HGNN(**dict(self.network))


def scores_of(model: HGNN, graphs: Hypergraphs, rows: NDArray[np.int64]) -> NDArray[np.float64]:
    """In double precision, since float32 rounds the best scores to 1."""
    logits = FusedHGNN(model).logits(graphs, rows).astype(np.float64)
    return np.exp(-np.logaddexp(0, -logits))


@dataclass(frozen=True)
class Bundle:
    design: Design
    models: list[HGNN]

    def score(self, events: Events) -> NDArray[np.float64]:
        """Each event's score, from the model that never saw it; NaN if there is no such model."""
        graphs = self.design.hypergraphs(events)
        fold = folds.fold_of(events.keys, self.design.split)
        scores = np.full(len(events), np.nan)
        for index, model in enumerate(self.models):
            rows = np.flatnonzero(fold == index)
            scores[rows] = scores_of(model, graphs, rows)
        return scores

    def save(self, path: Path) -> None:
        metadata = {"fourtop": formats.dumps("model", {"design": self.design.model_dump()})}
        tensors = torch.nn.ModuleList(self.models).state_dict()
        path.write_bytes(safetensors.torch.save(tensors, metadata))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Reads numbers and JSON only: nothing in the file is run."""
        try:
            with safe_open(path, framework="pt") as file:
                text = (file.metadata() or {}).get("fourtop", "")
            design = Design.model_validate(formats.loads("model", text, Path(path)).get("design"))
            with torch.random.fork_rng(devices=[]):
                models = [
                    design.new_model().eval() for _ in range(folds.count_models(design.split))
                ]
            torch.nn.ModuleList(models).load_state_dict(safetensors.torch.load_file(path))
        except (SafetensorError, ValidationError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise DataError(f"{path}: not a whole fourtop model ({cause})") from None
        return cls(design, models)
