"""Launches a kernel where its tensors are."""

from collections.abc import Mapping

import torch
from torch import Tensor

from fourtop import _core
from fourtop.errors import DeviceError


def launch(
    kernel: str,
    rows: Tensor,
    sizes: Mapping[str, int],
    buffers: Mapping[str, Tensor | None],
    dropout: float = 0.0,
) -> None:
    """`rows` sets the type and the device. On a GPU, the kernel goes on torch's current stream."""
    dtype = str(rows.dtype).removeprefix("torch.")
    if not rows.is_cuda:
        _core.launch_on_host(kernel, dtype, dict(sizes), dict(buffers), dropout, 0, 0)
    elif _core.launch_on_device is None:
        raise DeviceError("fourtop was built without CUDA; install it again with nvcc on the PATH")
    else:
        with torch.cuda.device(rows.device):
            where = rows.device.index, torch.cuda.current_stream().cuda_stream
            _core.launch_on_device(kernel, dtype, dict(sizes), dict(buffers), dropout, *where)


def refuse_capture(tensor: Tensor, advice: str) -> None:
    """For checks that wait for the device, which a CUDA graph cannot do."""
    if tensor.is_cuda and torch.cuda.is_current_stream_capturing():
        raise DeviceError(f"{advice} before capturing a CUDA graph")
