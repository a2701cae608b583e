"""The whole H-GNN on a GPU. Each trainer checks itself against the CPU when it is made."""

import functools
from typing import Any

import numpy as np
import torch

from benchmarks import harness, network
from benchmarks.conv import BATCH
from benchmarks.harness import OURS, Contender
from benchmarks.peers.captured import Captured, CapturedAndCompiled
from fourtop.selection.events import Events
from fourtop.training.device_trainer import DeviceTrainer

_PEERS = {"scatter": Captured, "scatter, compiled": CapturedAndCompiled}


def run(
    name: str, source: Events, rounds: int, device: str = "cuda", count: int = 1024 * BATCH
) -> dict[str, Any]:
    """`name` is "train", where every step is a CUDA graph, or "score"."""
    data, events = network.examples_of(source, count), np.arange(count)
    settings = network.new_model(data.inputs), data, BATCH, network.DECAY, network.CLIP, device

    def contender(trainer: DeviceTrainer) -> Contender:
        if name == "score":
            return Contender(functools.partial(trainer.logits, events), count)
        return Contender(
            lambda: trainer.epoch(events, network.RATE, np.random.default_rng(0)), count
        )

    kinds = {OURS: DeviceTrainer, **_PEERS}
    result = harness.compare(
        {key: contender(kind(*settings)) for key, kind in kinds.items()}, rounds
    )
    halved = contender(DeviceTrainer(*settings, dtype=torch.bfloat16))
    return result | {"ours_bfloat16": harness.rates({OURS: halved}, rounds)[OURS]}
