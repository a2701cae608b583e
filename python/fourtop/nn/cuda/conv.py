"""The convolution on a GPU: our kernels around torch's matrix products."""

import torch
from torch import Tensor

from fourtop.nn import cpu
from fourtop.nn.cuda.launch import launch, refuse_capture
from fourtop.nn.operands import SAVED_ROWS, Operands

_ROWS_PER_PART, _MAX_PARTS = 8, 4096


def incidence(hyperedge_index: Tensor, n_nodes: int, n_edges: int) -> Tensor:
    """The same integers as the CPU's."""
    refuse_capture(hyperedge_index, "check the indices with Incidence.of")
    nodes, edges = hyperedge_index.long()
    for what, indices, count in (("node", nodes, n_nodes), ("edge", edges, n_edges)):
        if len(outside := indices[(indices < 0) | (indices >= count)]):
            raise IndexError(
                f"hyperedge_index names {what} {int(outside[0])}, but there are {count} {what}s"
            )

    def starts(ordered: Tensor, count: int) -> Tensor:
        return torch.searchsorted(
            ordered.contiguous(), torch.arange(count + 1, device=ordered.device)
        )

    slot_edges, pairs = edges.sort(stable=True)
    slot_nodes = nodes[pairs]
    by_node, node_slots = slot_nodes.sort(stable=True)
    of_edges = starts(slot_edges, n_edges), slot_nodes
    return torch.cat(
        [*of_edges, starts(by_node, n_nodes), node_slots, slot_edges[node_slots]]
    ).int()


def _row_dtype(given: Operands) -> torch.dtype:
    return torch.bfloat16 if given.nodes.dtype == torch.bfloat16 else given.sum_dtype


def new_saved(given: Operands) -> tuple[Tensor, Tensor]:
    n_nodes, width = given.nodes.shape
    return (
        given.nodes.new_empty(SAVED_ROWS, n_nodes, width, dtype=_row_dtype(given)),
        given.nodes.new_empty(n_nodes + sum(given.sizes) + width, dtype=given.sum_dtype),
    )


class _Pass:
    """The operands in the kernels' types, and the launches that share them."""

    def __init__(self, given: Operands, rows: Tensor, scalars: Tensor) -> None:
        self.nodes, self.edges, self.node_weight, self.update_weight = (
            x.to(rows.dtype).contiguous()
            for x in (given.nodes, given.edges, given.node_weight, given.update_weight)
        )
        self.edge_weight, self.attention, scale, shift = (
            x.to(scalars.dtype).contiguous()
            for x in (given.edge_weight, given.attention, given.norm_scale, given.norm_shift)
        )
        self.values, self.messages, self.slopes, normed = rows.unbind()
        self._dropout, width = given.dropout, rows.shape[2]
        self.sizes = dict(zip(("n_nodes", "n_edges", "n_slots"), given.sizes, strict=True))
        self.sizes |= {"width": width, "mask_stride": cpu.stride(width)}
        self._buffers = {
            "incidence": given.incidence.contiguous(),
            "seed": None if given.seed is None else given.seed.to(rows.device, torch.int64),
            "scalars": scalars,
            "nodes": self.nodes,
            "edges": self.edges,
            "edge_weight": self.edge_weight,
            "attention": self.attention,
            "norm_scale": scale,
            "norm_shift": shift,
            "values": self.values,
            "messages": self.messages,
            "slopes": self.slopes,
            "normed": normed,
        }

    def run(self, kernel: str, **more: Tensor | None) -> None:
        """Buffers that are named once stay known to the later kernels."""
        self._buffers |= more
        launch(kernel, self.nodes, self.sizes, self._buffers, self._dropout)


def forward(given: Operands) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    rows, scalars = new_saved(given)
    with torch.autocast(rows.device.type, enabled=False):
        work = _Pass(given, rows, scalars)
        nodes, edges = torch.empty_like(work.nodes), torch.empty_like(work.edges)
        torch.mm(work.nodes, work.node_weight.t(), out=work.values)
        work.run("project")
        work.run("attend", edges_out=edges)
        work.run("gather")
        torch.mm(work.messages, work.update_weight.t(), out=work.slopes)
        work.run("normalise", nodes_out=nodes)
    return nodes.to(given.nodes.dtype), edges.to(given.nodes.dtype), rows, scalars


def backward(
    given: Operands, rows: Tensor, scalars: Tensor, nodes_out: Tensor, edges_out: Tensor | None
) -> list[Tensor]:
    n_nodes, n_edges, n_slots = given.sizes
    width = rows.shape[2]
    with torch.autocast(rows.device.type, enabled=False):
        work = _Pass(given, rows, scalars)
        nodes, inner, values = (torch.empty_like(work.nodes) for _ in range(3))
        edges = torch.empty_like(work.edges)
        nodes_out = nodes_out.to(rows.dtype).contiguous()
        work.run("normalise_backward", d_nodes_out=nodes_out, d_nodes=nodes, d_inner=inner)
        work.run(
            "attend_backward",
            d_edges_out=None if edges_out is None else edges_out.to(rows.dtype).contiguous(),
            d_messages=inner @ work.update_weight,
            d_edges=edges,
            d_slot_scores=scalars.new_empty(n_slots),
            d_edge_scores=scalars.new_empty(n_edges),
        )
        work.run("project_backward", d_values=values, d_node_scores=scalars.new_empty(n_nodes))
        n_parts = work.sizes["n_parts"] = min(
            max(n_nodes, n_edges) // _ROWS_PER_PART + 1, _MAX_PARTS
        )
        parts = scalars.new_empty(n_parts, 4, width)
        work.run("vector_gradients", parts=parts)
        edge_query, node_query, scale, shift = parts.sum(0)
        gradients = (
            nodes.addmm_(values, work.node_weight),
            edges,
            values.t() @ work.nodes,
            torch.outer(work.attention[:width], edge_query),
            torch.cat([work.edge_weight @ edge_query, node_query]),
            inner.t() @ work.messages,
            scale.clone(),  # an operator's outputs may not share memory
            shift.clone(),
        )
    return [x.to(like.dtype) for x, like in zip(gradients, given.differentiable, strict=True)]
