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

lint:
	golangci-lint run ./...
	go vet -tags live ./...

bench:
	go test -p 1 -run '^$$' -bench . -timeout 1h ./...

dist:
	host/scripts/dist.sh

# Needs buf, protoc-gen-go and protoc-gen-go-grpc.
generate:
	go generate ./...
