PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
# The latest tag and the distance from it, or else the commit.
export VERSION := $(shell git describe --tags --match 'v*' --always --dirty 2>/dev/null)
IMAGE := dm-gateway
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X github.com/dm-gateway/gateway/internal/cli.version=$$VERSION"
WITH_PYTHON := GATEWAY_PYTHON=$$(scripts/find-python) && export GATEWAY_PYTHON

.PHONY: build run test crash lint dist image bench

build:
	$(BUILD) -o bin/gateway ./cmd/gateway

# Plain YAML and the uniform API need no Python, so the gateway starts even if none is found.
run: build
	@$(WITH_PYTHON); exec bin/gateway serve --sandbox $(ARGS)

test:
	@$(WITH_PYTHON) && go test -timeout=20m ./...

# The long forms: 200 kills of the real binary, then three replicas that deploy 200 deployments and watch 1,000.
crash:
	GATEWAY_TEST_KILLS=200 go test ./e2e -count=1 -timeout=30m -run=TestCrash
	GATEWAY_TEST_DEPLOYMENTS=200 go test ./e2e -count=1 -timeout=30m -run=TestReplicasConverge -v
	GATEWAY_TEST_WATCHED=1000 go test ./e2e -count=1 -timeout=30m -run=TestReplicasShare -v

lint:
	go vet ./...
	golangci-lint run
	ruff check
	ruff format --check
	mypy
	shellcheck .ci/run scripts/*
	scripts/lint-workflows

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/$$platform/gateway ./cmd/gateway; \
	  cp LICENSE NOTICE dist/$$platform; \
	  tar -czf dist/gateway-$$platform.tar.gz -C dist/$$platform gateway LICENSE NOTICE; \
	  rm -r dist/$$platform; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

image:
	docker build --build-arg VERSION --tag $(IMAGE) .

bench: build
	@$(WITH_PYTHON) && go run ./bench $(ARGS)
