# `make install PREFIX=FOLDER` installs the C library and the Go module. pip installs the Python package.

PREFIX := /usr/local

.PHONY: install

install: build
	PATH="$(TOOLS):$$PATH" cmake --install $(BUILD) --prefix "$(PREFIX)"
