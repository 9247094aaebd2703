# The npm package, the Pyodide wheel, and the pages that show them. The package is put together in
# $(BUILD)/js, so that ops from OPS reach it without touching the source tree.

JS := $(BUILD)/js
JS_GENERATED := $(BUILD)/generated
JS_TOOLS := bindings/js/node_modules
JS_INSTALLED := $(JS_TOOLS)/.package-lock.json
ADDON := $(JS)/native/$(shell node -p 'process.platform + "-" + process.arch' 2>/dev/null)

.PHONY: addon wasm npm pyodide site page lint-javascript format-javascript chromium
.PHONY: wasm-project js-peers bench-languages

languages: addon
lint-languages: lint-javascript
format: format-javascript
test: npm site chromium
bench: addon wasm js-peers

# ---- The package, with its addon ----

addon: $(ADDON)/rushlight.node $(JS)/dist/index.js
	cp -u --remove-destination $(BUILD)/lib/*.so* $(ADDON)

$(JS_INSTALLED): bindings/js/package-lock.json
	cd bindings/js && npm ci --silent

# The build refreshes these, and leaves their times alone if nothing changed.
JS_GENERATED_SOURCES := $(patsubst %,$(JS_GENERATED)/js/%.ts,ops functions layers optimizers)
$(JS_GENERATED_SOURCES) $(addprefix $(JS_GENERATED)/,js/ops.c include/rushlight.h): build ;

ADDON_FLAGS := -std=c11 -fPIC -fvisibility=hidden -fno-plt -Wall -Wextra -Werror \
  -Ibindings/js/native -I$(JS_GENERATED)/include -isystem $(JS_TOOLS)/node-api-headers/include

# These functions only pass arguments along, so optimizing them harder gains nothing.
$(JS)/ops.o: $(JS_GENERATED)/js/ops.c $(JS_GENERATED)/include/rushlight.h \
    $(wildcard bindings/js/native/*.h)
	mkdir -p $(@D)
	$(CC) $(ADDON_FLAGS) -Og -c $< -o $@

$(ADDON)/rushlight.node: $(JS)/ops.o $(filter-out %/wasm.c,$(wildcard bindings/js/native/*.c)) \
    $(JS_INSTALLED)
	mkdir -p $(@D)
	$(CC) $(ADDON_FLAGS) -O2 -shared $(filter %.c %.o,$^) -L$(BUILD)/lib -lrushlight \
	  -Wl,-rpath,'$$ORIGIN' -o $@

$(JS)/dist/index.js: $(JS_GENERATED_SOURCES) $(wildcard bindings/js/src/*.ts) $(JS_INSTALLED) \
    $(addprefix bindings/js/,package.json tsconfig.json bundle.mjs) docs/javascript.md
	rm -rf $(JS)/src $(@D) && mkdir -p $(JS)/src
	cp $(filter %.ts,$^) $(JS)/src
	cp bindings/js/package.json bindings/js/tsconfig.json $(JS)
	cp docs/javascript.md $(JS)/README.md
	$(JS_TOOLS)/.bin/tsc --project $(JS) --typeRoots $(JS_TOOLS)/@types
	node bindings/js/bundle.mjs node $(JS)

# ---- WebAssembly ----

# Pyodide loads only modules from the Emscripten that it was built with, and has this Python.
EMSCRIPTEN := $(abspath build/toolchains/emscripten)
EMSCRIPTEN_PACKAGES := emscripten=4.0.9 python=3.13 eigen=5 wheel
EMSCRIPTEN_INSTALLED := $(EMSCRIPTEN)/installed-$(firstword $(shell echo $(EMSCRIPTEN_PACKAGES) | cksum))
# The toolchain's own Binaryen is too old for it.
WASM_ENVIRONMENT = PATH="$(TOOLS):$(EMSCRIPTEN)/bin:$$PATH" \
  CCACHE_SLOPPINESS=pch_defines,time_macros PYTHON=$(EMSCRIPTEN)/bin/python EM_BINARYEN_ROOT=$(abspath $(JS_TOOLS))/binaryen
WASM := $(BUILD)/wasm

$(EMSCRIPTEN_INSTALLED):
	rm -rf $(EMSCRIPTEN)
	micromamba create -q -y -p $(EMSCRIPTEN) -c conda-forge $(EMSCRIPTEN_PACKAGES)
	touch $@

wasm-project: build $(EMSCRIPTEN_INSTALLED) $(JS_INSTALLED)
	$(WASM_ENVIRONMENT) emcmake cmake -S runtime/wasm -B $(WASM) -G Ninja --log-level=WARNING \
	  -DRUSH_GENERATED=$(abspath $(JS_GENERATED)) -DRUSH_PYTHON_HEADERS=$(abspath $(WASM))/include \
	  -DRUSH_EIGEN_HEADERS=$(EMSCRIPTEN)/include/eigen3 -DRUSH_ZLIB_SOURCE=$(ZLIB_SOURCE) \
	  -DRUSH_JSON_HEADERS="$$($(PYTHON) -c 'import nlohmann_json as j; print(j.get_include())')"

$(WASM)/rushlight.wasm: wasm-project
	$(WASM_ENVIRONMENT) cmake --build $(WASM) --parallel $(BUILD_JOBS) --target rushlight

$(JS)/dist/browser.mjs: $(WASM)/rushlight.wasm $(JS)/dist/index.js
	cp $< $(@D)
	node bindings/js/bundle.mjs browser $(JS)

wasm: $(JS)/dist/browser.mjs

npm: addon wasm
	$(PYTHON) tools/licences.py $(JS)/LICENSE --openblas --wasm $(EMSCRIPTEN) --zlib $(ZLIB_SOURCE)
	cd $(JS) && npm pack --silent --pack-destination ..

# ---- Pyodide ----

PYODIDE_TOOL := $(EMSCRIPTEN)/bin/python tools/pyodide_wheel.py

$(WASM)/include/pyconfig.h: $(EMSCRIPTEN_INSTALLED) $(JS_INSTALLED)
	$(PYODIDE_TOOL) headers $(JS_TOOLS)/pyodide $(@D)

pyodide: wasm-project $(WASM)/include/pyconfig.h
	$(WASM_ENVIRONMENT) cmake --build $(WASM) --parallel $(BUILD_JOBS) --target _C
	$(PYTHON) tools/licences.py $(WASM)/LICENSE --wasm $(EMSCRIPTEN) --zlib $(ZLIB_SOURCE)
	$(PYODIDE_TOOL) wheel $(BUILD)/python/rushlight $(WASM)/_C.so $(WASM)/LICENSE $(BUILD)

# ---- The pages ----

$(BUILD)/site/digits.json: examples/browser/write_digits.py $(call installed,demo)
	mkdir -p $(@D)
	$(PYTHON) $< $@

$(BUILD)/site/wheels/.micropip: $(call installed,build)
	$(PYTHON) -m pip download --quiet --no-deps --python-version 3.13 --dest $(@D) "micropip~=0.11.0"
	touch $@

# A directory that any web server can serve.
site: wasm pyodide $(BUILD)/site/digits.json $(BUILD)/site/wheels/.micropip
	cp $(filter-out %.py,$(wildcard examples/browser/*.*)) $(BUILD)/site
	cp $(JS)/dist/browser.mjs $(BUILD)/site/rushlight.js
	cp $(WASM)/LICENSE $(BUILD)/site/LICENSE.txt
	cp -Tr $(JS_TOOLS)/pyodide $(BUILD)/site/pyodide
	rm -f $(BUILD)/site/wheels/rushlight-* && cp $(BUILD)/rushlight-*wasm32.whl $(BUILD)/site/wheels
	cd $(BUILD)/site/wheels && ls *.whl > ../wheels.txt

PORT := 8000
page: site
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory $(BUILD)/site $(PORT)

# ---- Checks ----

PRETTIER := $(JS_TOOLS)/.bin/prettier --log-level warn --config bindings/js/.prettierrc.json
JS_FORMATTED := bindings/js/src bindings/js/bundle.mjs $(wildcard examples/node examples/browser \
  tests/javascript tests/languages/runners/*.js benchmarks/js/*.js benchmarks/steps/*.js)

lint-javascript: addon
	$(PRETTIER) --check $(JS_FORMATTED)

format-javascript: $(JS_INSTALLED)
	$(PRETTIER) --write $(JS_FORMATTED)

chromium:
	@command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq -y chromium; }

bench-languages: $(call installed,test) addon go-installed
	$(RUN) -m benchmarks.training_languages $(ARGS)

js-peers: benchmarks/js/node_modules/.package-lock.json

# js-pytorch's install script builds a GPU library, which the benchmark does not use.
benchmarks/js/node_modules/.package-lock.json: benchmarks/js/package-lock.json
	cd benchmarks/js && npm ci --silent --ignore-scripts
