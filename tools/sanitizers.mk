# The tests under Clang's sanitizers, and the fuzzer. Each sanitizer has a build folder of its own.
#
#   make sanitize                       AddressSanitizer, with leaks and undefined behaviour
#   make sanitize-threads               ThreadSanitizer
#   make fuzz FUZZ=graph SECONDS=60     libFuzzer; by default each parser for ten minutes

CLANG := clang-19
FUZZ := zip pickle safetensors shards graph
SECONDS := 600

SANITIZED_TESTS := $(addprefix tests/,robustness registry ops python io export nn) \
  tests/languages/test_abi.py
THREADED_TESTS := tests/robustness/test_threads.py tests/languages/test_abi.py \
  tests/export/test_running.py tests/python/test_autograd.py tests/ops tests/nn/test_kernels.py \
  -k thread

sanitizer_library = $(shell $(CLANG) -print-file-name=libclang_rt.$(1)-$(shell uname -m).so)
address_LIBRARY = $(call sanitizer_library,asan)
thread_LIBRARY = $(call sanitizer_library,tsan)

# Leaks are looked for by tests/robustness/leaks.py, since Python has some of its own at exit.
ADDRESS_OPTIONS := allocator_may_return_null=1:quarantine_size_mb=32
export UBSAN_OPTIONS := print_stacktrace=1:halt_on_error=1

.PHONY: sanitize sanitize-threads fuzz clang address-build thread-build

clang:
	@command -v $(CLANG) >/dev/null || { apt-get update -qq && apt-get install -qq -y \
	  $(CLANG) $(subst clang,libclang-rt,$(CLANG))-dev $(subst clang,llvm,$(CLANG)); }

address-build thread-build: %-build: $(call installed,test) clang
	CC=$(CLANG) CXX=$(subst clang,clang++,$(CLANG)) PATH="$(TOOLS):$$PATH" \
	  cmake -S . -B $(BUILD)/$* -G Ninja --log-level=WARNING \
	  -DPython_EXECUTABLE="$$($(PYTHON) -c 'import sys; print(sys.executable)')" \
	  -DCMAKE_PROJECT_INCLUDE=cmake/sanitizers.cmake -DRUSH_SANITIZER=$* \
	  -DRUSH_SANITIZER_LIBRARY=$($*_LIBRARY)
	PATH="$(TOOLS):$$PATH" cmake --build $(BUILD)/$* --parallel $(BUILD_JOBS)

# A sanitizer must find the C++ library already loaded, to follow its exceptions. With `--capture=sys`
# its report outlives the process.
sanitized_pytest = BUILD=$(BUILD)/$(1) LD_PRELOAD="$($(1)_LIBRARY) libstdc++.so.6" \
  $(PYTHON) -m pytest -q --capture=sys

sanitize: address-build
	ASAN_OPTIONS=$(ADDRESS_OPTIONS):leak_check_at_exit=0 PYTHONMALLOC=malloc \
	  $(call sanitized_pytest,address) -n $(BUILD_JOBS) -p robustness.leaks \
	  $(or $(ARGS),$(SANITIZED_TESTS))

sanitize-threads: thread-build
	TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1 \
	  $(call sanitized_pytest,thread) $(or $(ARGS),$(THREADED_TESTS))

# The corpus is kept from run to run, and an input that shows a fault is saved beside it.
fuzz: address-build
	PYTHONPATH=tests $(PYTHON) -m fuzzing.seeds $(BUILD)/corpus
	set -e; for parser in $(FUZZ); do \
	  ASAN_OPTIONS=$(ADDRESS_OPTIONS):max_allocation_size_mb=64 RUSHLIGHT_FUZZ=$$parser \
	  $(BUILD)/address/lib/fuzzer \
	    -max_total_time=$(SECONDS) -timeout=10 -artifact_prefix=$(BUILD)/corpus/$$parser- \
	    $(BUILD)/corpus/$$parser; \
	done
