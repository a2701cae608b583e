"""Each tagger's size and training by default, and with the analysis file's changes. No torch."""

from typing import Literal

from fourtop.config.plan import Plan
from fourtop.schema import Table, Tagger

HYPERGRAPH_NETWORKS: tuple[Tagger, ...] = ("hgnn", "hgnn-paper")
# The H-GNN's kernels work in vectors of 16, and a transformer splits its width among its heads.
WIDTH_STEPS: dict[Tagger, int] = {"hgnn": 16, "hgnn-paper": 16, "part": 8, "spanet": 4}


class Shape(Table):
    width: int
    depth: int
    dropout: float
    members: int = 1  # networks for each fold, whose logits are averaged


class Recipe(Shape):
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    gradient_clip: float | None
    patience: int | None  # None trains to the end, and keeps the mean of the last epochs
    averaged: float = 0.0  # their share
    schedule: Literal["cosine", "plateau"] = "cosine"
    device: Literal["cpu", "cuda"] = "cpu"

    @property
    def shape(self) -> Shape:
        return Shape(**self.model_dump(include=set(Shape.model_fields)))


def _as_in_the_paper(width: int, depth: int) -> Recipe:
    return Recipe(
        width=width,
        depth=depth,
        dropout=0.1,
        epochs=50,
        batch_size=256,
        learning_rate=3e-4,
        weight_decay=1e-4,
        gradient_clip=1.0,
        patience=5,
    )


DEFAULTS: dict[Tagger, Recipe] = {
    "hgnn": Recipe(
        width=32,
        depth=2,
        dropout=0.0,
        members=5,
        epochs=25,
        batch_size=128,
        learning_rate=3e-3,
        weight_decay=0.35,
        gradient_clip=1.0,
        patience=None,
        averaged=0.6,
    ),
    "hgnn-paper": _as_in_the_paper(64, 3),
    "part": _as_in_the_paper(128, 8),
    "spanet": _as_in_the_paper(64, 6),
    "edgeconv": Recipe(
        width=40,
        depth=2,
        dropout=0.0,
        epochs=100,
        batch_size=100,
        learning_rate=1e-3,
        weight_decay=0.0,
        gradient_clip=None,
        patience=10,
        schedule="plateau",
    ),
    # An epoch is a tree, dropout the share of the variables that it may not use, and the weight
    # decay XGBoost's λ. Width and batch size mean nothing here.
    "bdt": Recipe(
        width=0,
        depth=2,
        dropout=0.85,
        epochs=5000,
        batch_size=0,
        learning_rate=0.02,
        weight_decay=10.0,
        gradient_clip=None,
        patience=200,
    ),
}


def recipe_for(plan: Plan, tagger: Tagger) -> Recipe:
    """[network] is for the two H-GNNs, [training] for all networks; [tuning.NAME] comes last."""
    tables: list[Table] = [plan.network] if tagger in HYPERGRAPH_NETWORKS else []
    tables += [plan.training] if tagger != "bdt" else []
    tables += [plan.tuning[tagger]] if tagger in plan.tuning else []
    changes = {key: value for table in tables for key, value in table if value is not None}
    return DEFAULTS[tagger].model_copy(update=changes)
