# `make build` puts the Go module in $(BUILD)/share/rushlight/go. Only checking it needs Go itself.

GO_PREFIX := $(abspath build/go-toolchain)
export PATH := $(PATH):$(GO_PREFIX)/bin

.PHONY: go-installed lint-go

lint-languages: lint-go
bench: go-installed

go-installed:
	@command -v go >/dev/null || micromamba create -q -y -p $(GO_PREFIX) -c conda-forge "go-nocgo>=1.26"

lint-go: build go-installed
	gofmt -d bindings/go examples/go tests/languages benchmarks | (! grep .)
	cd $(BUILD)/share/rushlight/go && CGO_ENABLED=1 CC=gcc go vet ./...
