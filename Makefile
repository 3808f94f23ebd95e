BIN := $(CURDIR)/bin

.PHONY: build run test test-live lint bench dist generate

build:
	GOBIN="$(BIN)" go install -ldflags='-s -w' ./...

run: build
	host/scripts/run.sh "$(BIN)"

test:
	go test -race ./...

test-live:
	host/scripts/test-live.sh

# The linter's cache names files by their full path, so checkouts must not share it.
lint:
	GOLANGCI_LINT_CACHE="$(BIN)/.lint-cache" golangci-lint run ./...
	go vet -tags live ./...

bench:
	go test -p 1 -run '^$$' -bench . -timeout 1h ./...

dist:
	host/scripts/dist.sh

# Needs buf, protoc-gen-go and protoc-gen-go-grpc.
generate:
	go generate ./...
