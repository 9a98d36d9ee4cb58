# A release is a tag such as v1.2.3; any other commit is versioned by its date.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null || git log -1 --format='v0.0.0+%cd.%h' --date=format:%Y%m%d 2>/dev/null)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
# BENCH picks benchmarks by name. SHELL_REAPER is the script that they are compared with.
BENCH ?= .
SHELL_REAPER ?= ../shared/baseline/shell-reaper
FUZZTIME ?= 10s

.PHONY: build demo test race lint soak mutants fuzz bench dist

build:
	CGO_ENABLED=0 go build -ldflags '-s -w -X github.com/janitor/janitor/internal/cli.version=$(VERSION)' -o bin/janitor ./cmd/janitor

demo: build
	packaging/smoke.sh bin/janitor

test:
	CGO_ENABLED=0 go test -timeout 30m ./...

race:
	go test -race -timeout 40m ./...

lint:
	CGO_ENABLED=0 $(GOLANGCI_LINT) run ./...

soak:
	SOAK_CRASHES=1000 SOAK_MODELS=50 CGO_ENABLED=0 go test ./e2e -run '^(TestKill9|TestModel)$$' -count 1 -timeout 3h -v

mutants:
	MUTANTS=1 CGO_ENABLED=0 go test ./e2e -run '^TestMutants$$' -count 1 -timeout 1h -v

fuzz:
	@set -e; git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|^(.*)/[^/]*:func (Fuzz[A-Za-z0-9]*).*|\1 \2|' | \
	while read -r dir target; do \
		echo "$$dir $$target"; CGO_ENABLED=0 go test "./$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	done

bench: build
	SHELL_REAPER='$(abspath $(SHELL_REAPER))' CGO_ENABLED=0 go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 3h

dist:
	packaging/dist.sh '$(VERSION)'
