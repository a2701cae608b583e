# Only for compiling the GPU kernels on a machine that has no CUDA: make test-nvcc
name: fourtop-cuda
channels:
  - conda-forge
dependencies:
  - cuda-nvcc=13.0
  - gxx_linux-64=14
