# Checks of the CUDA back end beyond `make test`. See docs/cuda.md.

.PHONY: cuda-check gpu-wheels gpu-check

# With no card: every kernel under NVRTC, and PyTorch's samples on the emulator.
cuda-check: $(call installed,test) build addon go-installed
	RUSHLIGHT_CONFORMANCE=full $(PYTEST) tests/cuda $(ARGS)

GPU_PYTHON := python3
# The GPU machine has Python 3.12 and PyTorch 2.11, and no network to install others.
GPU_PYTHON_VERSION := 3.12
GPU_WHEELS := build/gpu-wheels
GPU_BUILD := build/gpu
# What the build and the tests need beyond PyTorch, pytest-xdist, SciPy, Jinja2, PyYAML, CMake and
# Ninja, which the machine with the card must have.
GPU_PACKAGES := nlohmann-json importlib_resources cmeel-zlib cmeel scipy-openblas32 expecttest

gpu-wheels: $(call installed,build)
	rm -rf $(GPU_WHEELS)
	$(PYTHON) -m pip download --quiet --no-deps --only-binary :all: --dest $(GPU_WHEELS) \
	  --python-version $(GPU_PYTHON_VERSION) $(GPU_PACKAGES)

GPU_ENVIRONMENT = PYTHONPATH=$(abspath $(GPU_BUILD)/python):$(abspath $(GPU_BUILD)/packages) \
  BUILD=$(GPU_BUILD) RUSHLIGHT_TEST_CUDA=1 RUSHLIGHT_CACHE_DIR=$(abspath $(GPU_BUILD)/cache)
GPU_PYTEST = $(GPU_PYTHON) -m pytest -q --tb=short -p no:cacheprovider
GPU_TESTS := tests/cuda/device

# Needs no network. Time on a card is scarce, so a step that fails or overruns stops no later one.
# On SIGINT, pytest still reports the failures so far.
gpu-check:
	$(GPU_PYTHON) -m pip install --quiet --no-index --no-deps --upgrade \
	  --target $(GPU_BUILD)/packages $(GPU_WHEELS)/*.whl
	$(GPU_ENVIRONMENT) $(MAKE) build BUILD=$(GPU_BUILD) PYTHON=$(GPU_PYTHON) WERROR=OFF
	export $(GPU_ENVIRONMENT); failed=; \
	OMP_NUM_THREADS=1 timeout -s INT -k 15 200 $(GPU_PYTEST) -n $(BUILD_JOBS) --dist worksteal $(GPU_TESTS) $(ARGS) || failed="$$failed tests"; \
	RUSHLIGHT_CUDA_NO_CACHING=1 timeout 70 compute-sanitizer --error-exitcode 1 \
	  $(GPU_PYTEST) $(GPU_TESTS)/test_sizes.py -k 'not 32_bits' || failed="$$failed memcheck"; \
	timeout 50 compute-sanitizer --tool racecheck --error-exitcode 1 \
	  $(GPU_PYTEST) $(GPU_TESTS)/test_sizes.py -k 'attention or sorting or several' || failed="$$failed racecheck"; \
	timeout 120 $(GPU_PYTHON) -m benchmarks.cuda || failed="$$failed benchmark"; \
	test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }
