SHELL := bash
RUN := source scripts/activate &&
# More compilers than this at once can exhaust a small machine's memory.
JOBS ?= $(shell n=$$(nproc); echo $$((n < 8 ? n : 8)))

PIP_INSTALL := -m pip install --quiet --root-user-action=ignore
INSTALL := CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) python3 $(PIP_INSTALL) . --no-deps --no-build-isolation
STRICT := -Ccmake.define.FOURTOP_WERROR=ON
# Builds share an object if they have the same flags, and their folders lie directly in build/.
CACHED := -Ccmake.define.FOURTOP_CCACHE="$(CURDIR)/build/ccache"
# Installs into build/$(1)/site, apart from the environment's own copy.
install_apart = rm -rf build/$(1)/site && $(INSTALL) -Cbuild-dir=build/$(1) --target build/$(1)/site
NO_ROOT := -Ccmake.define.CMAKE_DISABLE_FIND_PACKAGE_ROOT=ON

# Tests share the cores, so a thread that spins while it waits takes time from another test.
test test-%: export OMP_WAIT_POLICY := passive
test test-%: export OPENBLAS_THREAD_TIMEOUT := 4
PYTEST := python -m pytest

SOURCES := CMakeLists.txt pyproject.toml $(shell find cmake cpp macros python -not -path '*/__pycache__*')
CPP := $(shell find cpp macros tests benchmarks examples -name '*.[ch]pp' -o -name '*.[Ch]' -o -name '*.cu')

.PHONY: env generators tools example test test-example test-generators test-operation test-installs test-readers \
  test-sanitizers test-nvcc gpu bench lint format

env: .conda/.fourtop generators

generators: .conda/bin/mg5_aMC .conda/bin/lhapdf-config

# MadGraph needs only its library, and it has no build for our Python.
.conda/bin/lhapdf-config: | .conda/.environment
	scripts/install-alone .conda lhapdf 6.5.6 py315

# What single suites need. Each of them also sets up its own.
tools: .tools/cuda/.environment .tools/browser/.environment .tools/smefit/.environment

# Only NLO runs need MadGraph's dependencies, which do not always solve. Its settings name them.
# Its bytecode is for another Python. It runs with -O, and would be compiled at every start.
.conda/bin/mg5_aMC: | .conda/.environment
	rm -rf .tools/madgraph
	scripts/install-alone .tools/madgraph mg5amcnlo 3.5.7 py311
	echo "auto_update = 0" >.tools/madgraph/MG5_aMC/input/mg5_configuration.txt
	.conda/bin/python -W ignore -m compileall -q -o 0 -o 1 \
	  $(addprefix .tools/madgraph/MG5_aMC/,madgraph aloha models)
	ln -sf ../../.tools/madgraph/bin/mg5_aMC $@

# This build of Delphes is for our release of ROOT. It also asks for ROOT's C++23 variant, which
# does not solve with Python 3.14; the C++20 variant gives the same events.
.conda/.programs: environment.yml
	scripts/create-env .conda $<
	scripts/install-alone .conda delphes 3.5.1 hc0382c4_1
	touch $@

.conda/.environment: requirements.txt .conda/.programs
	$(RUN) python $(PIP_INSTALL) -r $<
	touch $@

.conda/.fourtop: .conda/.environment $(SOURCES)
	@echo "Building fourtop"
	$(RUN) $(INSTALL) $(STRICT) $(CACHED) -Cbuild-dir=build/cmake -Ccmake.define.FOURTOP_CUDA=OFF
	touch $@

example: env
	rm -rf build/example
	$(RUN) fourtop init build/example
	$(RUN) fourtop run build/example/analysis.toml --out out

test: env lint
	$(RUN) $(PYTEST) --numprocesses 2 --dist loadfile

test-example: env
	$(RUN) $(PYTEST) -m example tests/test_example.py

test-generators: env
	$(RUN) $(PYTEST) -m generators tests/simulation

test-operation: env
	$(RUN) $(PYTEST) -m operation tests/operation

test-installs: env
	$(RUN) $(PYTEST) -m installs tests/test_installs.py

.tools/browser/.environment: environment-browser.yml
	scripts/create-env .tools/browser $<
	touch $@

# What only the benchmarks or one suite need goes in a layer over the environment, not into it.
add_layer = $(RUN) python -m venv --clear --system-site-packages $(@D) && \
  $(@D)/bin/python $(PIP_INSTALL) -r $< && touch $@

build/readers/.installed: tests/readers/requirements.txt .conda/.environment
	$(add_layer)

# SMEFiT's sampler comes as source, and most of the set-up would go into optimising that.
.tools/smefit/.environment: environment-smefit.yml tests/readers/smefit-requirements.txt | .conda/.programs
	scripts/create-env $(@D) $<
	$(RUN) CFLAGS=-O0 CPPFLAGS= $(@D)/bin/python $(PIP_INSTALL) -r $(word 2,$^)
	touch $@

test-readers: env .tools/browser/.environment build/readers/.installed .tools/smefit/.environment
	$(RUN) build/readers/bin/$(PYTEST) -m readers tests/readers

# libstdc++ is preloaded too, or ASan cannot follow an exception. Python never frees everything.
test-sanitizers: .conda/.environment
	$(RUN) $(call install_apart,sanitizers) -Cinstall.strip=false \
	  -Ccmake.define.FOURTOP_SANITIZE=ON -Ccmake.define.FOURTOP_CUDA=OFF
	$(RUN) PYTHONPATH=build/sanitizers/site ASAN_OPTIONS=detect_leaks=0 \
	  LD_PRELOAD="$$CONDA_PREFIX/lib/libasan.so $$CONDA_PREFIX/lib/libstdc++.so" \
	  $(PYTEST) --capture=sys tests/nn tests/selection tests/inference/test_likelihood.py \
	  -m "not starts_programs"

.tools/cuda/.environment: environment-cuda.yml
	scripts/create-env .tools/cuda $<
	touch $@

# Compiles the GPU kernels, and tests the build that a node without ROOT gets. Needs no GPU.
test-nvcc: .conda/.environment .tools/cuda/.environment
	$(RUN) export CUDACXX=$(CURDIR)/.tools/cuda/bin/nvcc CUDAHOSTCXX=$$(type -P $$CXX) \
	  CUDAFLAGS=-Werror=all-warnings && $(call install_apart,nvcc) $(STRICT) $(CACHED) $(NO_ROOT)
	$(RUN) export PYTHONPATH=build/nvcc/site && \
	  python -c "from fourtop import _core; assert _core.launch_on_device" && \
	  $(PYTEST) tests/nn/test_cuda.py

# On a GPU node: uses the python3, torch and nvcc on the PATH, and needs neither conda nor ROOT.
# That Python is often the one of a CUDA image, and may be as old as 3.12.
gpu:
	python3 -c "import torch; assert torch.cuda.is_available(), 'this torch sees no GPU'"
	$(call install_apart,gpu) $(NO_ROOT) --ignore-requires-python
	PYTHONPATH=build/gpu/site python3 -m pytest tests/nn
	PYTHONPATH=build/gpu/site python3 -m benchmarks --gpu --out build/bench-gpu.json $(BENCH)

build/peers/.installed: benchmarks/requirements.txt .conda/.environment
	$(add_layer)

bench: env build/peers/.installed
	$(RUN) build/peers/bin/python -m benchmarks $(BENCH)

lint: .conda/.environment
	$(RUN) ruff check && ruff format --check
	$(RUN) mypy
	@$(RUN) clang-format --dry-run --Werror $(CPP)

format: .conda/.environment
	@$(RUN) ruff format && clang-format -i $(CPP) && ruff check --fix
