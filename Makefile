# A release is a tag such as v1.2.3; any other commit is versioned by its date.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' 2>/dev/null || git log -1 --format='v0.0.0+%cd.%h' --date=format:%Y%m%d 2>/dev/null)
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
APIDIFF ?= go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
FREEZE ?= go run github.com/charmbracelet/freeze@v0.2.2
# The commit whose API, stores and speed later ones are held to.
RELEASED = f217337
# BENCH picks benchmarks by name.
BENCH ?= .
FUZZTIME ?= 10s
# MUTANTS=guards runs only the quick ones, of the code that deletes or kills.
MUTANTS ?= all
# The agents that make clients tests against. docs/agents.md names these versions.
CLIENTS = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
# What they start in those tests.
CLIENTS += pm2@7.0.4 playwright-core@1.66.1
CLIENTS_DIR ?= $(CURDIR)/bin/clients

.DELETE_ON_ERROR:
.PHONY: build demo picture manual test darwin race lint soak mutants fuzz clients bench apidiff samples dist

module = github.com/janitor/janitor
released = $(CURDIR)/bin/$(RELEASED)
# A command after this runs in a passing copy of the released tree.
in_released = mkdir -p '$(released)' && tree=$$(mktemp -d) && trap 'rm -rf "$${tree:?}"' EXIT && \
	git archive -o "$$tree/tar" $(RELEASED) && cd "$$tree" && tar -xf tar &&

build:
	CGO_ENABLED=0 go build -ldflags '-s -w -X $(module)/internal/cli.version=$(VERSION)' -o bin/janitor ./cmd/janitor

demo: build
	@packaging/demo/demo.sh bin/janitor

# The README's picture. freeze gives the command a terminal, and draws what it prints. The line of progress goes to stderr.
picture: build
	COLUMNS=80 $(FREEZE) --output docs/status.svg --font.family monospace --padding 20 --border.radius 8 \
		--execute "packaging/demo/demo.sh bin/janitor sh -c 'echo \$$ janitor status; janitor status 2>/dev/null'" </dev/null

# Writes the real output of their commands into the README and the task pages.
manual:
	REWRITE_MANUAL=1 CGO_ENABLED=0 go test ./e2e -run '^TestTheManualShowsRealOutput$$' -count 1

test:
	CGO_ENABLED=0 go test -timeout 30m ./...

# vet compiles the tests too. Linking those with code for macOS alone shows what vet does not.
darwin:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=amd64 go vet ./internal/sys/...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go test -exec true ./e2e ./internal/sys/...

race:
	go test -race -timeout 40m ./...

lint:
	CGO_ENABLED=0 $(GOLANGCI_LINT) run ./...

soak:
	SOAK_CRASHES=1000 SOAK_MODELS=50 CGO_ENABLED=0 go test ./e2e -run '^(TestKill9|TestKill9AmongTrees|TestModel|TestTheLadderOnRandomMachines|TestAKillOnAFullDiskLosesNothing)$$' -count 1 -timeout 3h -v
	SOAK_COMMITS=100 CGO_ENABLED=0 go test ./internal/scope -run '^TestCommitAndUndoSurviveMishaps$$' -count 1 -timeout 3h

mutants:
	MUTANTS=$(MUTANTS) CGO_ENABLED=0 go test ./e2e -run '^TestMutants$$' -count 1 -timeout 3h -v

fuzz:
	@set -e; git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|^(.*)/[^/]*:func (Fuzz[A-Za-z0-9]*).*|\1 \2|' | \
	while read -r dir target; do \
		echo "$$dir $$target"; CGO_ENABLED=0 go test "./$$dir" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	done

clients:
	npm install --prefix '$(CLIENTS_DIR)' --save-exact --no-audit --no-fund $(CLIENTS)
	CLIENTS_BIN='$(CLIENTS_DIR)/node_modules/.bin' CGO_ENABLED=0 go test ./clients -count 1 -timeout 45m -v

bench: build bin/$(RELEASED)/janitor
	RELEASED_JANITOR='$(released)/janitor' CGO_ENABLED=0 go test ./bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 3h

# apidiff itself exits with 0 whatever it finds.
apidiff: bin/$(RELEASED)/api
	@breaks=$$(CGO_ENABLED=0 $(APIDIFF) -m -incompatible '$(released)/api' $(module) 2>'$(released)/log') || { cat '$(released)/log' >&2; exit 1; }; \
	if [ -n "$$breaks" ]; then printf 'These break programs written for %s:\n%s\n' $(RELEASED) "$$breaks" >&2; exit 1; fi; \
	echo 'The API is compatible with $(RELEASED).'

samples: bin/$(RELEASED)/janitor
	RELEASED_JANITOR='$(released)/janitor' CGO_ENABLED=0 go test ./e2e -run '^TestRecordStores$$' -count 1

bin/$(RELEASED)/janitor:
	$(in_released) CGO_ENABLED=0 go build -ldflags '-s -w' -o '$(released)/janitor' ./cmd/janitor

bin/$(RELEASED)/api:
	$(in_released) CGO_ENABLED=0 $(APIDIFF) -m -w '$(released)/api' $(module)

# A snapshot needs no network and no token. release.yml publishes it.
dist:
	@command -v goreleaser >/dev/null || { echo 'make dist needs GoReleaser 2.11 or later: https://goreleaser.com/install' >&2; exit 1; }
	umask 022 && VERSION='$(VERSION)' MAINTAINER="$$(git log -1 --format='%cn <%ce>')" goreleaser release --snapshot --clean
