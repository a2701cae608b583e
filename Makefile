SHELL := bash
RUN := source scripts/activate &&
# More compilers than this at once can exhaust a small machine's memory.
JOBS ?= $(shell n=$$(nproc); echo $$((n < 8 ? n : 8)))

SOURCES := CMakeLists.txt pyproject.toml $(shell find cpp macros python -not -path '*/__pycache__*')
CPP := $(shell find cpp macros tests benchmarks -name '*.[ch]pp' -o -name '*.[Ch]' -o -name '*.cu')

.PHONY: env example test bench lint format

env: .conda/.fourtop

.conda/.environment: environment.yml
	scripts/create-env .conda $<
	touch $@

.conda/.fourtop: .conda/.environment $(SOURCES)
	@echo "Building fourtop"
	$(RUN) CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) python -m pip install --quiet --root-user-action=ignore \
	  --no-build-isolation --no-deps -Cbuild-dir=build/cmake -Ccmake.define.FOURTOP_WERROR=ON .
	touch $@

example: env
	rm -rf build/example
	$(RUN) fourtop init build/example
	$(RUN) fourtop run build/example/analysis.toml --out out

test: env lint
	$(RUN) python -m pytest

# The peers that only the benchmarks need go in a layer over the environment, not into it.
build/peers/.installed: benchmarks/requirements.txt .conda/.environment
	$(RUN) python -m venv --clear --system-site-packages build/peers
	build/peers/bin/python -m pip install --quiet -r $<
	touch $@

bench: env build/peers/.installed
	$(RUN) build/peers/bin/python -m benchmarks $(BENCH)

lint: .conda/.environment
	$(RUN) ruff check && ruff format --check
	$(RUN) mypy
	@$(RUN) clang-format --dry-run --Werror $(CPP)

format: .conda/.environment
	@$(RUN) ruff format && clang-format -i $(CPP) && ruff check --fix
