"""Gradient-boosted trees, by XGBoost."""

import time
from typing import Any

import numpy as np
import torch
import xgboost
from numpy.typing import NDArray
from torch import Tensor, nn

from fourtop.config.recipes import ForestRecipe
from fourtop.training.checkpoints import History
from fourtop.training.loop import Task
from fourtop.training.trainer import Examples

Variables = NDArray[np.float32]


class Forest(nn.Module):
    """Holds the trees in XGBoost's own binary JSON, so that they are stored like a network."""

    trees: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("trees", torch.empty(0, dtype=torch.uint8))
        self._loaded: xgboost.Booster | None = None
        self.register_load_state_dict_pre_hook(Forest._make_room)  # type: ignore[no-untyped-call]

    def _make_room(self, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
        self.trees = torch.empty_like(state.get(f"{prefix}trees", self.trees))
        self._loaded = None

    def _booster(self) -> xgboost.Booster:
        if self._loaded is None:
            settings = {"nthread": torch.get_num_threads()}
            self._loaded = xgboost.Booster(settings, model_file=bytearray(self.trees.numpy()))
        return self._loaded

    def count_nodes(self) -> int:
        return sum(tree.count("\n") for tree in self._booster().get_dump())

    def logits(self, table: Variables) -> NDArray[np.floating]:
        return np.asarray(self._booster().inplace_predict(table, predict_type="margin"))

    def fit(self, examples: Examples[Variables], task: Task[ForestRecipe]) -> History:
        """A forest takes seconds to grow, so it has a checkpoint only when whole."""
        history, stored = task.checkpoint.load()
        if history.finished:
            self.load_state_dict(stored["kept"])
            return history
        start, recipe = time.perf_counter(), task.recipe
        training, validation = (
            xgboost.DMatrix(examples.inputs[r], examples.labels[r], weight=examples.weights[r])
            for r in (task.training, task.validation)
        )
        settings = {
            "objective": "binary:logistic",
            "max_depth": recipe.depth,
            "learning_rate": recipe.learning_rate,
            "colsample_bytree": recipe.variable_share,
            "reg_lambda": recipe.leaf_penalty,
            "subsample": recipe.event_share,
            "min_child_weight": recipe.leaf_weight_min,
            "seed": int(np.random.default_rng(task.seed).integers(2**31)),
            "nthread": torch.get_num_threads(),
        }
        record: dict[str, Any] = {}
        booster = xgboost.train(
            settings,
            training,
            recipe.epochs,
            evals=[(validation, "validation")],
            early_stopping_rounds=recipe.patience,
            evals_result=record,
            verbose_eval=False,
        )
        losses = record["validation"]["logloss"]
        kept = booster[: int(np.argmin(losses)) + 1].save_raw("ubj")
        self.trees, self._loaded = torch.frombuffer(kept, dtype=torch.uint8), None
        history = History(losses, time.perf_counter() - start, finished=True)
        task.checkpoint.save(history, {"kept": self.state_dict()})
        task.report(1)
        return history
