"""Selected ttW events for an hour of one core: steered decays against the plain inclusive chain."""

import resource
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fourtop.config import Cuts, analysis_file
from fourtop.pipeline.stages import Pipeline
from fourtop.presets.detectors import detector_cards
from fourtop.selection.event_loop import count_events
from fourtop.simulation.chunk import ChunkOrder, generate_hard_events
from fourtop.simulation.programs import Generators, Workshop, workshop
from fourtop.simulation.recipe import make_recipe

_ANALYSIS = '[samples.ttW]\nrole = "background"\nprocess = "ttW"\nevents = 10\n'
_CHUNK = 2000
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


def run(folder: Path, threads: int, rounds: int) -> dict[str, Any]:
    """All three use one gridpack, whose integration is not counted."""
    folder = folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "ttW.toml").write_text(_ANALYSIS)
    file = analysis_file.load(folder / "ttW.toml", is_whole=False)
    Pipeline(file, folder, ["simulate"], threads).run()
    recipe, setup = make_recipe(file, "ttW"), folder / "samples" / "ttW" / "madgraph"
    generators = Generators.find(None, "benchmark")
    stock, *changes = (card.read_text() for card in detector_cards("cms", generators.stock_cards))

    def steered(shop: Workshop, seed: int, tree: Path) -> None:
        tree.write_bytes(
            ChunkOrder(recipe, generators, setup.parent, _CHUNK, seed).fill(shop.cancel)[0]
        )

    def plain(card: str) -> Callable[[Workshop, int, Path], None]:
        def chain(shop: Workshop, seed: int, tree: Path) -> None:
            generate_hard_events(shop, setup, _CHUNK, seed)
            (shop.folder / "card.tcl").write_text(f"{card}\nset RandomSeed {seed}\n")
            settings = f"{_PLAIN_PYTHIA}Random:seed = {seed}\nMain:numberOfEvents = {_CHUNK}\n"
            (shop.folder / "plain.cmnd").write_text(settings)
            shop.run("DelphesPythia8", ["DelphesPythia8", "card.tcl", "plain.cmnd", tree], [])

        return chain

    # The stock card selects like the trimmed one, so one chunk of it gives its cost.
    chains = {
        "fourtop": (steered, [1] * rounds),
        "plain, our card": (plain("\n".join([stock, *changes])), [6] * rounds),
        "plain, stock card": (plain(f"{stock}\nset FastJetFinder::ParameterR 0.4"), [1]),
    }
    seconds, events, selected = ({name: 0.0 for name in chains} for _ in range(3))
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
            for tree in trees:
                flow = count_events([tree], Cuts().selection())
                events[name] += flow.events
                selected[name] += sum(row.events for row in flow.regions.values())
                tree.unlink()

    ours, trimmed, whole = chains
    shares = {ours: selected[ours] / events[ours]}
    shares |= dict.fromkeys(
        (trimmed, whole), (selected[trimmed] + selected[whole]) / (events[trimmed] + events[whole])
    )
    rates = {
        name: shares[name] * events[name] / seconds[name] * _SECONDS_PER_HOUR for name in chains
    }
    rate = rates.pop(ours)
    return {
        "ours": rate,
        "peers": rates,
        "ratio": rate / max(rates.values()),
        "unit": "selected/h",
        "events": events,
        "selected": selected,
        "processor_seconds": seconds,
    }
