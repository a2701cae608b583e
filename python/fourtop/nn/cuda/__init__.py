"""The CUDA back end. Given tensors on the CPU, it runs the same kernels there, slowly."""
