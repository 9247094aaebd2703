# Each target does its own set-up, in .venv. Give PYTHON to use an environment of your own instead.
#
#   make build OPS=mine.yaml BUILD=build/mine     add your own ops, in a folder of their own
#   make bench ARGS="--filter reduction"          pass arguments to the script or to pytest

BUILD := build
OPS :=
ARGS :=
WERROR := ON
BUILD_JOBS ?= $(shell nproc)
PYTHON := .venv/bin/python

# Lets copies of the tree share one compiler cache.
export CCACHE_BASEDIR ?= $(CURDIR)

# Named by content, so that only a change to the dependencies installs them again.
DEPENDENCIES := $(firstword $(shell sed -n '/^.dependency-groups/,/^.tool/p' pyproject.toml | cksum))
# Another Python's version, and the dependency group to install there.
python_environment = build/toolchains/python-$(1)/installed-$(DEPENDENCIES)-$(2)
ifeq ($(origin PYTHON),file)
installed = .venv/installed-$(DEPENDENCIES)-$(1)
endif

TOOLS = $(shell $(PYTHON) -c "import sysconfig; print(sysconfig.get_path('scripts'))")
# These two variables would tie the peers' OpenBLAS to a slower kernel.
BENCH = env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(RUN) -m
RUN = PYTHONPATH=$(abspath $(BUILD))/python $(PYTHON)
# PyTorch's idle threads would otherwise spin, and slow the other test processes.
PYTEST = OMP_WAIT_POLICY=passive BUILD=$(BUILD) $(PYTHON) -m pytest -q -n $(BUILD_JOBS)
NATIVE_SOURCES = $(shell find runtime bindings examples tests benchmarks -name node_modules -prune \
  -o \( -name '*.c' -o -name '*.cpp' -o -name '*.h' \) ! -name rushlight.h -print)

.NOTPARALLEL:
.PHONY: build generate demo demo-pytorch test lint format conformance clean
.PHONY: languages lint-languages bench bench-training bench-models

build: $(call installed,build)
	PATH="$(TOOLS):$$PATH" cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DRUSH_WERROR=$(WERROR) \
	  -DPython_EXECUTABLE="$$($(PYTHON) -c 'import sys; print(sys.executable)')" \
	  -DRUSH_OPS="$(subst $() ,;,$(abspath $(OPS)))"
	PATH="$(TOOLS):$$PATH" cmake --build $(BUILD) --parallel $(BUILD_JOBS)

# Also refreshes the generated files that the source tree keeps.
generate: $(call installed,build)
	$(PYTHON) -m codegen

demo: $(call installed,demo) build
	$(RUN) examples/digits.py $(ARGS)

demo-pytorch: $(call installed,test)
	sed 's/^import rushlight as torch$$/import torch/' examples/digits.py | $(PYTHON) - $(ARGS)

test: $(call installed,test) lint $(call python_environment,3.12,build)
	$(PYTEST) $(ARGS)

lint: $(call installed,test) build lint-languages
	$(PYTHON) -m codegen --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	@$(TOOLS)/clang-format --dry-run --Werror $(NATIVE_SOURCES)
	MYPYPATH=$(BUILD)/python $(PYTHON) -m mypy -p rushlight
	MYPYPATH=$(BUILD)/python $(PYTHON) -m mypy $(wildcard codegen benchmarks tools examples/*.py)

format: $(call installed,test)
	$(PYTHON) -m ruff check --fix-only
	$(PYTHON) -m ruff format
	@$(TOOLS)/clang-format -i $(NATIVE_SOURCES)

conformance: $(call installed,test) build
	RUSHLIGHT_CONFORMANCE=full $(PYTEST) tests/conformance tests/export $(ARGS)

bench: $(call installed,bench) build
	$(BENCH) benchmarks $(ARGS)

bench-training: $(call installed,test) build
	$(BENCH) benchmarks.training $(ARGS)

bench-models: $(call installed,bench) build $(call python_environment,3.14,onnxruntime)
	$(BENCH) benchmarks.serving $(ARGS)

clean:
	rm -rf $(BUILD) out

.venv/bin/python:
	python3 -m venv .venv

.venv/installed-%: | .venv/bin/python
	.venv/bin/python -m pip install --quiet --group $(lastword $(subst -, ,$*))
	touch $@

$(call python_environment,3.12,build) $(call python_environment,3.14,onnxruntime):
	test -x $(@D)/bin/python || \
	  micromamba create -q -y -p $(abspath $(@D)) -c conda-forge $(subst -,=,$(notdir $(@D))) pip
	$(@D)/bin/python -m pip install --quiet --group $(lastword $(subst -, ,$@))
	touch $@

include $(wildcard tools/*.mk)
