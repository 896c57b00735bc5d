.DEFAULT_GOAL := help

VERSION ?= $(or $(shell git describe --tags --always --dirty 2>/dev/null),dev)
# TESTFLAGS=-race turns the race detector on. It needs a C compiler.
TESTFLAGS ?=

FUNCTIONS := receiver consumer dispatcher puller sweeper api
PLATFORMS := linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64
CLI_FLAGS = -trimpath -ldflags "-s -w -X main.version=$(VERSION)"
BUILD_FUNCTION := CGO_ENABLED=0 GOOS=linux GOARCH=$(or $(PAIDONCE_SAM_LOCAL_GOARCH),arm64) go build -tags lambda.norpc -trimpath -buildvcs=false -ldflags "-s -w"
# The CLI's archives carry these, since whoever unpacks one has no clone.
MANUAL := LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs $(wildcard examples/*/main.go examples/*/*.ts examples/*/package.json examples/*/tsconfig.json)
STORE_TESTS := ./shared/aws/dynamo/... ./tests/acceptance/...
DYNAMODB_LOCAL ?= http://127.0.0.1:8000

.PHONY: help test demo dev lint faults soak mutate bench bench-catchup scale install dist deploy \
	test-store dynamodb-local test-dynamodb-local dev-dynamodb-local sam-local-invoke sam-local-api clean

help: ## Print this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-20s %s\n", $$1, $$2 }' Makefile

demo: ## Play the acceptance cases against a local stack
	@go run ./cmd/paidonce demo

test: ## Run the tests
	go test $(TESTFLAGS) ./...

dev: ## Run a local stack, and write env.json for sam local; on Linux's Docker Engine, add BRIDGE=yes
	$(if $(filter-out yes no,$(BRIDGE)),$(error set BRIDGE=yes or BRIDGE=no))
	go run ./cmd/paidonce dev --env-file env.json $(if $(filter yes,$(BRIDGE)),--bridge)

lint: ## Run go vet and golangci-lint
	go vet ./...
	golangci-lint run ./...

# The test program runs by itself, so that its tally is the last line.
SIMULATE = dir=$$(mktemp -d) && trap 'rm -r "$$dir"' EXIT && go test -c -o "$$dir/faults" ./tests/faults && "$$dir/faults"

faults: ## Run the fault simulation; SEED=n replays one run
	@$(SIMULATE) $(if $(SEED),-test.run Random -seed $(SEED),-full -deliveries 10000)

soak: ## Run the fault simulation for a million deliveries, from a fresh seed or from SEED=n
	@$(SIMULATE) -test.run Random -full -deliveries $(or $(DELIVERIES),1000000) $(if $(SEED),-seed $(SEED),-fresh)

# The folders whose packages are mutated. The tests of all of them judge each mutant.
MUTATE_PACKAGES := shared/domain/store shared/domain/refusal shared/domain/credit shared/domain/coverage shared/domain/ledger shared/domain/personal shared/app/engine shared/app/erasure shared/handlers/dispatcher

mutate: ## Check that the unit tests kill 95% of mutants; ONLY="files or folders" runs some, WORKERS=n at once
	@nice go run ./tests/mutate -threshold 95 -only '$(ONLY)' $(if $(WORKERS),-workers $(WORKERS)) $(MUTATE_PACKAGES)

bench: ## Measure speed and cost
	go run ./tests/bench

bench-catchup: ## Measure catching up with 10,000 missed events
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m ./tests/catchup

scale: ## Reconcile and export 100,000 payments
	go run ./tests/scale

install: ## Install the paidonce command in Go's bin folder
	CGO_ENABLED=0 go install $(CLI_FLAGS) ./cmd/paidonce

dist: ## Build the CLI and function archives, with checksums, in dist/
	@command -v zip >/dev/null || { echo "make dist needs the zip command." >&2; exit 1; }
	rm -rf dist
	set -e; for p in $(PLATFORMS); do \
		name=paidonce_$(VERSION)_$$p; mkdir -p dist/$$name; tar -cf - $(MANUAL) | tar -xf - -C dist/$$name; \
		CGO_ENABLED=0 GOOS=$${p%_*} GOARCH=$${p#*_} go build $(CLI_FLAGS) -o dist/$$name/ ./cmd/paidonce; \
		case $$p in \
			windows_*) (cd dist/$$name && zip -qr ../$$name.zip *) ;; \
			*) (cd dist/$$name && tar -czf ../$$name.tar.gz *) ;; \
		esac; \
		rm -r dist/$$name; \
	done
	set -e; for f in $(FUNCTIONS); do \
		$(BUILD_FUNCTION) -o dist/bootstrap ./functions/$$f; \
		zip -qjm dist/paidonce-$${f}_$(VERSION)_lambda_arm64.zip dist/bootstrap; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) paidonce* > SHA256SUMS

# SAM keeps a parameter that is left out, and takes an empty value only in quotes of its own.
RESTORED := $(if $(filter command line,$(origin RESTORED_TABLE)),'RestoredTable="$(RESTORED_TABLE)"')

deploy: ## Build and deploy: MODE=test|live, and the first time ALERT_EMAIL=address
	$(if $(filter test live,$(MODE)),,$(error set MODE=test or MODE=live))
	sh scripts/deploy.sh $(MODE) $(if $(ALERT_EMAIL),"AlertEmail=$(ALERT_EMAIL)") $(RESTORED) $(PARAMETERS)

test-store: ## Run the store and acceptance tests on the emulator that AWS_ENDPOINT_URL names
	go test -count=1 $(TESTFLAGS) $(STORE_TESTS)

dynamodb-local: ## Run DynamoDB Local in Docker
	docker run --rm -p 127.0.0.1:8000:8000 amazon/dynamodb-local -jar DynamoDBLocal.jar -inMemory -sharedDb

test-dynamodb-local: ## Run the store and acceptance tests on DynamoDB Local
	AWS_ENDPOINT_URL_DYNAMODB=$(DYNAMODB_LOCAL) $(MAKE) test-store

dev-dynamodb-local: ## Run a local stack on DynamoDB Local
	AWS_ENDPOINT_URL_DYNAMODB=$(DYNAMODB_LOCAL) $(MAKE) dev

# Containers get made-up credentials. Under Docker Desktop they know this machine's loopback as host.docker.internal.
FUNCTION ?= ReceiverFunction
EVENT ?= events/receiver.json
SAM_LOCAL := env -u AWS_PROFILE -u AWS_SESSION_TOKEN AWS_ACCESS_KEY_ID=paidonce AWS_SECRET_ACCESS_KEY=paidonce sam local
SAM_LOCAL_BUILD := .aws-sam/local
SAM_LOCAL_FILES := .aws-sam/env.json $(SAM_LOCAL_BUILD)/native.yaml
SAM_LOCAL_FLAGS := --region us-east-1 --env-vars .aws-sam/env.json --template $(SAM_LOCAL_BUILD)/native.yaml
NATIVE_GOARCH = $(shell go env GOHOSTARCH)

.PHONY: $(SAM_LOCAL_FILES)
.aws-sam/env.json:
	@test -f env.json || { echo "There is no env.json: run make dev in another terminal first." >&2; exit 1; }
	@if test -d /sys/class/net/docker0 && grep -q 'AWS_ENDPOINT_URL_SQS.*//127\.' env.json; then \
		echo "Docker Engine's containers cannot reach this stack: start it with make dev BRIDGE=yes." >&2; fi
	mkdir -p $(@D)
	sed '/AWS_ENDPOINT_URL/s/127\.0\.0\.1/host.docker.internal/' env.json > $@

# This build is for this machine's processor. It has a folder of its own, so that sam deploy never finds it.
$(SAM_LOCAL_BUILD)/native.yaml:
	PAIDONCE_SAM_LOCAL_GOARCH=$(NATIVE_GOARCH) sam build --build-dir $(@D)
	sed 's/- arm64$$/- $(subst amd64,x86_64,$(NATIVE_GOARCH))/' $(@D)/template.yaml > $@

sam-local-invoke: $(SAM_LOCAL_FILES) ## Run FUNCTION on EVENT under sam local, against make dev
	$(SAM_LOCAL) invoke $(FUNCTION) --event $(EVENT) $(SAM_LOCAL_FLAGS)

sam-local-api: $(SAM_LOCAL_FILES) ## Serve the receiver and the API under sam local, against make dev
	$(SAM_LOCAL) start-api $(SAM_LOCAL_FLAGS)

clean: ## Remove what was built
	rm -rf dist .aws-sam env.json

# sam build runs build-<LogicalId> for each function, and sets ARTIFACTS_DIR.
build-ReceiverFunction: SOURCE := receiver
build-ConsumerFunction: SOURCE := consumer
build-DispatcherFunction: SOURCE := dispatcher
build-PullerFunction: SOURCE := puller
build-SweeperFunction: SOURCE := sweeper
build-ApiFunction: SOURCE := api
build-%Function:
	$(BUILD_FUNCTION) -o "$(ARTIFACTS_DIR)/bootstrap" ./functions/$(SOURCE)
