# Everything here needs only Go. A linter or a generator that is not on PATH is built into .ci/tools.
tools := $(CURDIR)/.ci/tools
export PATH := $(tools):$(PATH)

linter_version := 2.12.2

# The packages in which goroutines share state, and whose tests need no whole server.
concurrent := ./internal/gate ./internal/work/... ./internal/storage/... ./internal/account/ledger ./internal/undo/snapshot

.PHONY: test race lint vet generate generators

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

generate: generators
	scripts/generate

# sqlc is large, and runs for a second, so it is built without optimisation.
generators:
	command -v templ >/dev/null || GOBIN="$(tools)" go install github.com/a-h/templ/cmd/templ@v0.3.1118
	command -v sqlc >/dev/null || \
		CGO_ENABLED=0 GOBIN="$(tools)" go install -gcflags='all=-N -l -dwarf=false' github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1
