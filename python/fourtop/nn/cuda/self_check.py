"""Before a device's first result is used, it must reproduce the CPU's."""

from collections.abc import Iterable
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from fourtop.errors import DeviceError
from fourtop.nn import cpu
from fourtop.nn.cuda import conv
from fourtop.nn.cuda.launch import refuse_capture
from fourtop.nn.operands import Operands

# Room for TF32 products, which the user may have turned on. A broken kernel is off by far more.
_TOLERANCES = {torch.float64: 1e-8, torch.float32: 2e-2, torch.float16: 2e-2, torch.bfloat16: 1e-1}
_passed: set[tuple[torch.device, torch.dtype]] = set()


def require_agreement(
    found: Iterable[Tensor], wanted: Iterable[Tensor], dtype: torch.dtype
) -> None:
    for ours, theirs in zip(found, wanted, strict=True):
        error = (ours.cpu().double() - theirs.double()).norm() / theirs.double().norm()
        if not error <= _TOLERANCES[dtype]:
            raise DeviceError(
                f"the {dtype} kernels on {ours.device} differ from the CPU's by {error:.2g} of the "
                "result, so they cannot be trusted; use the CPU, and please report this"
            )


def check_once(like: Tensor) -> None:
    """Runs one layer, with dropout, forward and backward, in the type and place of `like`."""
    if (like.device, like.dtype) in _passed:
        return
    refuse_capture(like, "call the layer once")
    # Wider than a warp, with one edge that has more members than a warp has lanes.
    width, n_nodes, n_edges, n_slots = 40, 21, 13, 90
    source: dict[str, Any] = {"generator": torch.Generator().manual_seed(0), "device": "cpu"}
    index = torch.stack([torch.randint(n - 1, (n_slots,), **source) for n in (n_nodes, n_edges)])
    index[1, :40] = 3
    rows, square = [(n_nodes, width), (n_edges, width)], (width, width)
    shapes = *rows, *rows, square, square, (2 * width,), square, (width,), (width,)
    drawn = [(0.2 * torch.randn(shape, **source)).to(like.dtype) for shape in shapes]

    def run(backend: ModuleType, device: torch.device, dtype: torch.dtype) -> list[Tensor]:
        nodes_out, edges_out, nodes, edges, *weights = (x.to(device, dtype) for x in drawn)
        incidence = backend.incidence(index.to(device), n_nodes, n_edges)
        given = Operands._make(
            [nodes, edges, incidence, *weights, torch.tensor(5, device=device), 0.2]
        )
        *outputs, saved_rows, scalars = backend.forward(given)
        return [*outputs, *backend.backward(given, saved_rows, scalars, nodes_out, edges_out)]

    wanted = run(cpu, torch.device("cpu"), torch.float64)
    require_agreement(run(conv, like.device, like.dtype), wanted, like.dtype)
    _passed.add((like.device, like.dtype))
