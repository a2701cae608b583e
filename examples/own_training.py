"""The H-GNN in your own training loop. Run it in the folder of a finished `fourtop select`."""

from pathlib import Path

import numpy as np
import torch

from fourtop.nn import HGNN, Hypergraphs
from fourtop.selection.events import Events
from fourtop.selection.events_file import EventsFile

signal, background = (
    EventsFile(Path(f"out/events/{name}.root")).selected() for name in ("tttt", "ttZ")
)
events = Events.concatenate([signal, background])
graphs = Hypergraphs.build(events)
labels = torch.cat([torch.ones(len(signal)), torch.zeros(len(background))])
is_test = events.keys % 5 == 0  # an event's key survives merging and renaming its file
training, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)

torch.manual_seed(0)
model, seen = HGNN(width=32, depth=2), graphs.batch(training)
model.node_inputs.adapt(seen.nodes)
model.edge_inputs.adapt(seen.edges)
optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)
rng = np.random.default_rng(0)

for epoch in range(1, 6):
    model.train()
    for rows in np.array_split(rng.permutation(training), len(training) // 128):
        logits = model(*graphs.batch(rows))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    with torch.no_grad():
        logits, is_signal = model.eval()(*graphs.batch(test)), labels[test] == 1
    auc = (logits[is_signal, None] > logits[~is_signal]).float().mean()
    print(f"epoch {epoch}: AUC {auc:.3f}")
