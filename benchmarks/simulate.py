"""Effective ttW events in the tail that decides a fit, for an hour of one core.

Ours are (Σw)²/Σw². The peers' events have equal weights, and only one in 5,000 is in the tail, so
counting those would take hours. Their share is taken from our weights, which estimate that very
share; the events that they did put there stand beside it, as `counted`.
"""

import resource
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourtop import _core
from fourtop.config import Cuts, analysis_file
from fourtop.pipeline.stages import Pipeline
from fourtop.presets.detectors import detector_cards
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from fourtop.simulation.chunk import ChunkOrder, generate_hard_events
from fourtop.simulation.programs import Generators, Workshop, workshop
from fourtop.simulation.recipe import make_recipe

_ANALYSIS = '[samples.ttW]\nrole = "background"\nprocess = "ttW"\nevents = 10\n'
_CHUNK = 2000
_TAIL = 12  # of N_j + 2 N_b
_PLAIN_PYTHIA = """\
Beams:frameType = 4
Beams:LHEF = events.lhe
JetMatching:merge = off
JetMatching:setMad = off
Random:setSeed = on
"""
_SECONDS_PER_HOUR = 3600


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _tail_weights(tree: Path) -> NDArray[np.float64]:
    """Deletes the tree."""
    selected = tree.with_suffix(".selected.root")
    write_events([tree], Cuts(), selected)
    file = EventsFile(selected)
    summary = _core.summarise(file.events(), Cuts().selection())
    is_in_tail = (summary["region"] >= 0) & (summary["n_jets"] + 2 * summary["n_b_jets"] >= _TAIL)
    weights: NDArray[np.float64] = file.column("weight")[is_in_tail].astype(np.float64)
    tree.unlink()
    selected.unlink()
    return weights


def run(folder: Path, threads: int, rounds: int) -> dict[str, Any]:
    """All use one gridpack, whose integration is not counted."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ttW.toml").write_text(_ANALYSIS)
    file = analysis_file.load(folder / "ttW.toml", is_whole=False)
    Pipeline(file, folder, ["simulate"], threads).run()
    recipe, setup = make_recipe(file, "ttW"), folder / "samples" / "ttW" / "madgraph"
    generators = Generators.find(None, "benchmark")
    stock, *changes = (card.read_text() for card in detector_cards("cms", generators.stock_cards))

    def steered(is_weighted: bool) -> Callable[[Workshop, int, Path], None]:
        chosen = replace(recipe, shower=replace(recipe.shower, is_weighted=is_weighted))

        def chain(shop: Workshop, seed: int, tree: Path) -> None:
            order = ChunkOrder(chosen, generators, setup.parent, _CHUNK, seed)
            tree.write_bytes(order.fill(shop.cancel)[0])

        return chain

    def plain(card: str) -> Callable[[Workshop, int, Path], None]:
        def chain(shop: Workshop, seed: int, tree: Path) -> None:
            generate_hard_events(shop, setup, _CHUNK, seed)
            (shop.folder / "card.tcl").write_text(f"{card}\nset RandomSeed {seed}\n")
            settings = f"{_PLAIN_PYTHIA}Random:seed = {seed}\nMain:numberOfEvents = {_CHUNK}\n"
            (shop.folder / "plain.cmnd").write_text(settings)
            shop.run("DelphesPythia8", ["DelphesPythia8", "card.tcl", "plain.cmnd", tree], [])

        return chain

    # The peers only show their cost, for which few chunks are enough.
    chains = {
        "fourtop": (steered(True), [6] * rounds),
        "fourtop, plain sampling": (steered(False), [2]),
        "plain, our card": (plain("\n".join([stock, *changes])), [2] * rounds),
        "plain, stock card": (plain(f"{stock}\nset FastJetFinder::ParameterR 0.4"), [1]),
    }
    seconds, events = ({name: 0.0 for name in chains} for _ in range(2))
    tails = {name: np.zeros(0) for name in chains}
    seeds = map(recipe.seed, range(1, 10_000))

    def make(chain: Callable[[Workshop, int, Path], None], seed: int) -> Path:
        tree = folder / f"{seed}.root"
        tree.unlink(missing_ok=True)
        with workshop("benchmark", folder / "failed.log", threading.Event()) as shop:
            chain(shop, seed, tree)
        return tree

    for turn in range(rounds):
        for name, (chain, chunks) in chains.items():
            count = sum(chunks[turn : turn + 1])
            start = _processor_seconds()
            with ThreadPoolExecutor(threads) as pool:
                trees = list(pool.map(make, [chain] * count, [next(seeds) for _ in range(count)]))
            seconds[name] += _processor_seconds() - start
            events[name] += count * _CHUNK
            tails[name] = np.concatenate([tails[name], *map(_tail_weights, trees)])

    ours, unweighted, *peers = chains
    weights = tails[ours]
    share = float(weights.sum()) / events[ours]
    # Steering alone gives every ttW event the same weight: the chance of its decays.
    shares: dict[str, float] = dict.fromkeys(peers, share) | {
        ours: float(weights.sum() ** 2 / (weights @ weights)) / events[ours],
        unweighted: share / float(tails[unweighted].mean()),
    }
    rates = {
        name: shares[name] * events[name] / seconds[name] * _SECONDS_PER_HOUR for name in chains
    }
    ratio = rates[ours] / max(rates[name] for name in peers)
    # The ratio goes as Σw/Σw², and each event moves it by its part in both.
    error = np.linalg.norm(weights / weights.sum() - weights**2 / (weights @ weights))
    return {
        "ours": rates[ours],
        "peers": {name: rates[name] for name in peers},
        "ratio": ratio,
        "ratio_error": ratio * error,
        "with_plain_sampling": rates[unweighted],
        "unit": "effective/h",
        "events": events,
        "counted": {name: len(found) for name, found in tails.items()},
        "expected": {name: shares[name] * events[name] for name in (unweighted, *peers)},
        "processor_seconds": seconds,
    }
