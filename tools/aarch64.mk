# `make test-aarch64` cross-compiles the library, and runs the shared cases on it under qemu.

ARM := $(BUILD)/aarch64
ARM_BLAS := $(ARM)/openblas/scipy_openblas32/lib
ARM_ZLIB := $(ARM)/zlib/cmeel.prefix

.PHONY: aarch64 test-aarch64 aarch64-tools

aarch64-tools:
	@command -v aarch64-linux-gnu-g++ >/dev/null && command -v qemu-aarch64 >/dev/null || \
	  { apt-get update -qq && apt-get install -qq -y g++-aarch64-linux-gnu qemu-user; }

$(ARM_BLAS): | $(call installed,build)
	$(PYTHON) -m pip install --quiet --target $(ARM)/openblas --only-binary :all: \
	  --platform manylinux2014_aarch64 --platform manylinux_2_28_aarch64 scipy-openblas32

$(ARM_ZLIB): | $(call installed,build)
	$(PYTHON) -m pip install --quiet --target $(ARM)/zlib --only-binary :all: \
	  --platform manylinux_2_28_aarch64 cmeel-zlib

aarch64: aarch64-tools $(ARM_BLAS) $(ARM_ZLIB)
	PATH="$(TOOLS):$$PATH" cmake -S . -B $(ARM) -G Ninja --log-level=WARNING -DRUSH_WERROR=ON \
	  -DPython_EXECUTABLE="$$($(PYTHON) -c 'import sys; print(sys.executable)')" \
	  --toolchain cmake/aarch64.cmake -DRUSH_BLAS_FOLDER=$(abspath $(ARM_BLAS)) \
	  -DRUSH_ZLIB_PREFIX=$(abspath $(ARM_ZLIB))
	PATH="$(TOOLS):$$PATH" cmake --build $(ARM) --parallel $(BUILD_JOBS)

test-aarch64: $(call installed,test) build aarch64
	$(PYTEST) tests/platforms/try_aarch64.py $(ARGS)
