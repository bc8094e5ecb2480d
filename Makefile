# Everything here needs only Go. A linter or a generator that is not on PATH is built into .ci/tools.
tools := $(CURDIR)/.ci/tools
export PATH := $(tools):$(PATH)

linter_version := 2.12.2

# The packages in which goroutines share state, and whose tests need no whole server.
concurrent := ./internal/gate ./internal/work/... ./internal/storage/... ./internal/account/ledger ./internal/undo/snapshot

.PHONY: test race lint vet generate

test:
	go test -vet=off -timeout 20m ./...

race:
	scripts/race $(concurrent)

vet:
	go vet ./...

lint: vet
	command -v golangci-lint >/dev/null || \
		GOBIN="$(tools)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(linter_version)
	env golangci-lint run --allow-parallel-runners ./... # macOS's make looks for a plain command on its own PATH

generate:
	scripts/generate
