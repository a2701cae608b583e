"""The transformer block that ParT and SPANet share. Only the attention itself sees padding."""

import torch
from torch import Tensor, nn

from fourtop.nn.baselines.clouds import Cloud
from fourtop.nn.baselines.dropout import Dropout


class Block(nn.Module):
    """h ← LayerNorm(h + Attention(h)), then h ← LayerNorm(h + FFN(h))."""

    def __init__(self, width: int, heads: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.queries = nn.Linear(width, width)
        self.keys_and_values = nn.Linear(width, 2 * width)
        self.output = nn.Sequential(nn.Linear(width, width), Dropout(dropout))
        self.feed_forward = nn.Sequential(
            nn.Linear(width, hidden), nn.GELU(), Dropout(dropout), nn.Linear(hidden, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, objects: Tensor, cloud: Cloud, bias: Tensor | None = None) -> Tensor:
        """Self-attention among the rows of each event. `bias` is [event, head, i, j]."""
        attended = self._attend(cloud.padded(self.queries(objects)), objects, cloud, bias)
        return self._update(objects, attended[cloud.mask])

    def read(self, tokens: Tensor, objects: Tensor, cloud: Cloud) -> Tensor:
        """One token for each event attends to its objects."""
        attended = self._attend(self.queries(tokens)[:, None], objects, cloud, None)
        return self._update(tokens, attended[:, 0])

    def _attend(
        self, queries: Tensor, objects: Tensor, cloud: Cloud, bias: Tensor | None
    ) -> Tensor:
        keys, values = cloud.padded(self.keys_and_values(objects)).chunk(2, dim=2)
        q, k, v = (
            x.unflatten(2, (self.heads, -1)).transpose(1, 2) for x in (queries, keys, values)
        )
        absent = torch.where(cloud.mask, 0.0, -torch.inf).to(q.dtype)[:, None, None]
        scores = q @ k.mT * q.shape[3] ** -0.5 + (absent if bias is None else absent + bias)
        attended: Tensor = scores.softmax(3) @ v
        return attended.transpose(1, 2).flatten(2)

    def _update(self, rows: Tensor, attended: Tensor) -> Tensor:
        rows = self.norms[0](rows + self.output(attended))
        updated: Tensor = self.norms[1](rows + self.feed_forward(rows))
        return updated
