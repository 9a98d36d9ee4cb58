VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null)
LDFLAGS := -s -w -X github.com/janitor/janitor/internal/cli.version=$(VERSION)
# BENCH picks benchmarks by name. SHELL_REAPER is the script that they are compared with.
BENCH ?= .
SHELL_REAPER ?= ../shared/baseline/shell-reaper

.PHONY: build test bench

build:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/janitor ./cmd/janitor

test:
	go test ./...

bench: build
	SHELL_REAPER='$(abspath $(SHELL_REAPER))' CGO_ENABLED=0 go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h
